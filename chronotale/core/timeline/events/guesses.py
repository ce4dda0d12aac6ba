"""Checks the encoder's events against the vocabulary, which knows names that the encoder never saw."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.normalising import key_of
from chronotale.core.concepts.note_linking import kind_by_vocabulary
from chronotale.core.concepts.terms import is_sensitive, word_list
from chronotale.core.concepts.vocabulary import concept_by_key
from chronotale.core.mentions import EventGuess, Span
from chronotale.core.records import EventKind
from chronotale.core.text.sections import DRUG_LISTS, SectionKind, Segmentation

# As RxNorm writes a combination: "amoxicillin 250 mg / clavulanate 125 mg"
_BETWEEN_INGREDIENTS = re.compile(r"(?i)(?: [\d.]+ (?:mg|mcg|unt|meq)(?:/\w+)?)? / ")
# In a US problem list, "(HCC)" marks a billing category, and no hepatocellular carcinoma.
_RISK_CATEGORY = re.compile(r"(?<!noma )\((?:CMS[/-])?HCC\)$")
_DRUG_WITHIN = re.compile(r"(?i)(?:d/?c|hold|stop) (?P<ordered>\w+)|(?P<remarked>\w+) - .+")
_A_STATUS = re.compile(r"(?i)(?:stop(?:ped)?|ceased?|hold|continue|new)(?: - .+)?")  # a table's last column
_ELECTROLYTES = (
    "potassium",
    "sodium",
    "magnesium",
    "calcium",
    "phosphate",
    "bicarbonate",
)  # measured, or given
_A_BARE_NUMBER = re.compile(r" \d+(?:\.\d+)?(?:[,;)]|\.(?!\d)|$| \()")
_LONG_WORD = re.compile(r"(?<![\w-])[A-Za-z]{5,}(?![\w-])")
_SHORTEST_SURE_INGREDIENT = 7  # letters
_BEFORE_A_BRAND = re.compile(r"\b(?:the|his|her|on|uses|using|takes?|taking|hold(?:ing)?|start|stop) $")
_BY_NAME = 0.5  # the confidence of an event that only the vocabulary found
_AFTER_A_NAME = re.compile(r"/| - | (?=[A-Z]\d\d|BMI)")
_SEMANTIC_TAG = re.compile(
    r"\((?:disorder|finding|situation|procedure|regime/therapy|person|event)\)"
)  # SNOMED's
_NUMBERED_NAME = re.compile(r"(?:[A-Z][a-zé]{1,20}\d{2,3} ?)+")  # as Synthea names its people


def checked_by_vocabulary(guesses: Iterable[EventGuess], note: Segmentation) -> list[EventGuess]:
    kept: list[EventGuess] = []
    parts = sorted((part for each in guesses for part in _parts(each, note.text)), key=lambda part: part.span)
    tests = {note.text[slice(*each.span)].lower() for each in parts if each.kind is EventKind.TEST}
    for each in parts:
        name, section = note.text[slice(*each.span)], note.section_at(each.span.start).kind
        is_a_result = name.lower() in tests and _is_an_analyte(name)
        is_a_result |= name.lower() in _ELECTROLYTES and bool(_A_BARE_NUMBER.match(note.text, each.span.end))
        kind = EventKind.TEST if is_a_result else each.kind
        guess = replace(each, kind=kind_by_vocabulary(name, kind, among_drugs=section in DRUG_LISTS))
        if guess.kind is not EventKind.MEDICATION:
            kept.append(guess)
        elif kept and _is_one_drug(kept[-1], guess, note.text):
            kept[-1] = replace(kept[-1], span=Span(kept[-1].span.start, guess.span.end))
        elif section is not SectionKind.SOCIAL_HISTORY or senses(name, Domain.DRUG):  # not an insurer
            kept.append(guess)
    return kept


def missed_drugs(guesses: Sequence[EventGuess], note: Segmentation) -> Iterator[EventGuess]:
    """Drugs that the encoder passed over. Many brands are also words or names, so they need a context."""
    marked = sorted(each.span for each in guesses)
    for word in _LONG_WORD.finditer(note.text):
        span, name = Span(*word.span()), word[0].lower()
        before = bisect_left(marked, (span.end,))
        if (before and marked[before - 1].overlaps(span)) or not (drug := _drug_named(name)):
            continue
        is_an_ingredient = drug.name.lower() == name and len(name) >= _SHORTEST_SURE_INGREDIENT
        if is_an_ingredient or (name != word[0] and not drug.is_a_class and _stands_as_a_drug(note, span)):
            yield EventGuess(span, EventKind.MEDICATION, _BY_NAME, 0.0)


@lru_cache(maxsize=1 << 16)
def _drug_named(word: str) -> Concept | None:
    drug = concept_by_key(key_of(word), Domain.DRUG)
    is_also_measured = word in (*_ELECTROLYTES, "glucose", "ethanol") or is_sensitive(word)
    return drug if drug and drug.broader and not is_also_measured else None


def _stands_as_a_drug(note: Segmentation, span: Span) -> bool:
    section = note.section_at(span.start)
    if section.kind in (*DRUG_LISTS, SectionKind.ALLERGIES):
        return span.start >= section.body
    is_a_name = note.text[span.start : span.end] != note.text[span.start : span.end].upper()
    return is_a_name and bool(_BEFORE_A_BRAND.search(note.text, max(0, span.start - 12), span.start))


def _parts(guess: EventGuess, text: str) -> list[EventGuess]:
    """The two illnesses of "CAD/HLD", and the one of "T2DM - SSI" or "gout M10.9"."""
    name, start = text[slice(*guess.span)], guess.span.start
    if _RISK_CATEGORY.search(text, max(0, start - 15), guess.span.end + 1) and len(name) <= len("CMS/HCC"):
        return []
    if _SEMANTIC_TAG.fullmatch(text, start - 1, guess.span.end + 1) or _SEMANTIC_TAG.fullmatch(name):
        return []
    if _A_STATUS.fullmatch(name) and not senses(name.rpartition(" - ")[2], Domain.DRUG):
        return []
    if _NUMBERED_NAME.fullmatch(name) and not senses(name, Domain.CONDITION):
        return []
    if (drug := _DRUG_WITHIN.fullmatch(name)) and senses(drug[str(drug.lastgroup)], Domain.DRUG):
        span = Span(*(start + at for at in drug.span(str(drug.lastgroup))))
        return [replace(guess, span=span, kind=EventKind.MEDICATION)]
    allergen, _, reaction = name.rpartition(" ")
    if reaction.istitle() and reaction.lower() in word_list("reactions") and senses(allergen, Domain.DRUG):
        return [  # two columns of a table of allergies
            replace(guess, span=Span(start, start + len(allergen)), kind=EventKind.MEDICATION),
            replace(guess, span=Span(guess.span.end - len(reaction), guess.span.end), kind=EventKind.PROBLEM),
        ]
    if name.endswith(" #"):  # a count of tablets follows
        return [replace(guess, span=Span(start, guess.span.end - 2))]
    if guess.kind is not EventKind.PROBLEM or not (cut := _AFTER_A_NAME.search(name)):
        return [guess]
    first, second = name[: cut.start()], name[cut.end() :]
    if senses(name, Domain.CONDITION) or not senses(first, Domain.CONDITION):
        return [guess]
    head = replace(guess, span=Span(start, start + cut.start()))
    if senses(second, Domain.CONDITION):
        return [head, replace(guess, span=Span(start + cut.end(), guess.span.end))]
    return [guess] if cut[0] == "/" else [head]


def _is_an_analyte(name: str) -> bool:
    """The vocabulary has "creatinine" among its substances, but in no class of drug."""
    return any(each.id.startswith("DRUG:") and not each.broader for each in senses(name, Domain.DRUG))


def _is_one_drug(first: EventGuess, second: EventGuess, text: str) -> bool:
    is_joined = _BETWEEN_INGREDIENTS.fullmatch(text, first.span.end, second.span.start)
    if not (is_joined and first.kind is EventKind.MEDICATION):
        return False
    return any("+" in each.id for each in senses(text[first.span.start : second.span.end], Domain.DRUG))
