"""Checks the encoder's events against the vocabulary, which knows names that the encoder never saw."""

import re
from collections.abc import Iterable
from dataclasses import replace

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.note_linking import kind_by_vocabulary
from chronotale.core.mentions import EventGuess, Span
from chronotale.core.records import EventKind
from chronotale.core.text.sections import DRUG_LISTS, SectionKind, Segmentation

# As RxNorm writes a combination: "amoxicillin 250 mg / clavulanate 125 mg"
_BETWEEN_INGREDIENTS = re.compile(r"(?i)(?: [\d.]+ (?:mg|mcg|unt|meq)(?:/\w+)?)? / ")


def checked_by_vocabulary(guesses: Iterable[EventGuess], note: Segmentation) -> list[EventGuess]:
    kept: list[EventGuess] = []
    for each in sorted(guesses, key=lambda guess: guess.span):
        name, section = note.text[slice(*each.span)], note.section_at(each.span.start).kind
        guess = replace(each, kind=kind_by_vocabulary(name, each.kind, among_drugs=section in DRUG_LISTS))
        if guess.kind is not EventKind.MEDICATION:
            kept.append(guess)
        elif kept and _is_one_drug(kept[-1], guess, note.text):
            kept[-1] = replace(kept[-1], span=Span(kept[-1].span.start, guess.span.end))
        elif section is not SectionKind.SOCIAL_HISTORY or senses(name, Domain.DRUG):  # not an insurer
            kept.append(guess)
    return kept


def _is_one_drug(first: EventGuess, second: EventGuess, text: str) -> bool:
    is_joined = _BETWEEN_INGREDIENTS.fullmatch(text, first.span.end, second.span.start)
    if not (is_joined and first.kind is EventKind.MEDICATION):
        return False
    return any("+" in each.id for each in senses(text[first.span.start : second.span.end], Domain.DRUG))
