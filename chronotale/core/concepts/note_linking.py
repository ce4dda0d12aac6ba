"""Links the events of one note, with what the note itself says of its abbreviations."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.concept import Chronicity, Domain, domain_of
from chronotale.core.concepts.linking import Senses, senses
from chronotale.core.concepts.normalising import key_of
from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.concepts.vocabulary import concept_by_key
from chronotale.core.mentions import EventMention, Tagging
from chronotale.core.records import EventKind

_DEFINED = re.compile(r"\(([A-Za-z]?[A-Z][A-Za-z]*[A-Z]\d?)s?\)")
_SHORT_FORM = re.compile(r"(?<![\w(])(\w+?)s?\b")
_INITIALS = re.compile(r"\b[A-Z]{2,4}\b")
_ROLE = re.compile(r"(?i)\s+(?:allerg(?:y|ies)|intolerance|(?:hyper)?sensitivity|prophylaxis|ppx|therapy)$")
_WORD = re.compile(r"[^\W\d_]+")
_CONTEXT = 120  # characters on each side
_SHORTEST_SURE_NAME = 5  # shorter ones are often abbreviations or common words


def linked(text: str, events: Sequence[EventMention]) -> list[EventMention]:
    """The events, each with its concept where one is sure."""
    long_forms = defined_abbreviations(text)
    found = [senses_of(event, long_forms) for event in events]
    named = {concept.id for each in found if len(each) == 1 for concept in each}
    concepts = (
        chosen_sense(each, named, text[max(0, event.start - _CONTEXT) : event.end + _CONTEXT])
        for event, each in zip(events, found, strict=True)
    )
    return [
        replace(event, concept=concept.id) if concept else event
        for event, concept in zip(events, concepts, strict=True)
    ]


def open_senses(tagging: Tagging) -> set[str]:
    """The concepts that the abbreviations which a note leaves open could mean."""
    return {sense.id for event in tagging.events for sense in _open_senses(event)}


def linked_by_record(tagging: Tagging, named: Collection[str]) -> Tagging:
    """Gives each such abbreviation its sense, where the rest of the record names just one."""

    def settled(event: EventMention) -> EventMention:
        fitting = [sense for sense in _open_senses(event) if sense.id in named]
        return replace(event, concept=fitting[0].id) if len(fitting) == 1 else event

    return replace(tagging, events=tuple(map(settled, tagging.events)))


def _open_senses(event: EventMention) -> Senses:
    is_short = len(event.text) < _SHORTEST_SURE_NAME or _INITIALS.search(event.text)
    is_open = is_short and not (event.concept or event.corrected)
    return found if is_open and len(found := senses_of(event)) > 1 else Senses()


def senses_of(event: EventMention, long_forms: Mapping[str, str] | None = None) -> Senses:
    """A condition is linked by its whole label, since "ST depression" is no depression."""
    if not (domain := domain_of(event.kind, event.assertion)):
        return Senses()
    names = [event.label or event.text, *([event.text] if domain is Domain.DRUG else [])]
    if domain is Domain.DRUG:
        names.append(without_role(event.text))
    if long_forms:
        names = [_SHORT_FORM.sub(lambda word: long_forms.get(word[1], word[0]), name) for name in names]
    found = next(filter(None, (senses(name, domain) for name in names)), Senses())
    return found or (_only_drug_in(event.text) if event.kind is EventKind.MEDICATION else found)


def _only_drug_in(name: str) -> Senses:
    """As in "nystatin swish" or "Lantus insulin". A name with a condition in it is no drug's."""
    words = [word for word in _WORD.findall(name) if len(word) >= _SHORTEST_SURE_NAME]
    if any(concept_by_key(key_of(word), Domain.CONDITION) for word in words):
        return Senses()
    named = {drug for word in words if (drug := concept_by_key(key_of(word), Domain.DRUG))}
    narrowest = [drug for drug in named if drug.broader and all(other.covers(drug) for other in named)]
    return Senses(narrowest if len(narrowest) == 1 and not narrowest[0].is_a_class else ())


def without_role(name: str) -> str:
    """The drug of "penicillin allergy" or "cipro prophylaxis"."""
    return _ROLE.sub("", name)


def kind_by_vocabulary(name: str, kind: EventKind, *, among_drugs: bool = False) -> EventKind:
    """The encoder's kind, unless the name is only that of a drug, or only that of a coded disease."""
    if len(name) < _SHORTEST_SURE_NAME or kind is EventKind.ENCOUNTER:
        return kind
    drug, condition = (concept_by_key(key_of(name), domain) for domain in (Domain.DRUG, Domain.CONDITION))
    if kind is EventKind.PROCEDURE and not drug:  # "warfarin therapy"
        given = concept_by_key(key_of(without_role(name)), Domain.DRUG)
        drug = given if given and given.broader and not given.is_a_class else None
    if kind is EventKind.TEST:  # a drug's level is a test, but a regimen has none
        drug = drug or (next(iter(senses(name, Domain.DRUG)), None) if among_drugs else None)
        is_given = drug and drug.broader and (among_drugs or "+" in drug.id)
        return EventKind.MEDICATION if is_given else kind
    # A class or a brand tells a drug from "oxygen" or "thyroid". "Cocaine" is a problem.
    is_drug = drug and (drug.broader or key_of(drug.name) != key_of(name)) and not is_sensitive(name)
    if is_drug and not condition:
        return EventKind.MEDICATION
    is_disease = condition and condition.icd10 and condition.chronicity is not Chronicity.FINDING
    is_sure = condition if kind is EventKind.MEDICATION else is_disease
    return EventKind.PROBLEM if is_sure and not drug else kind


def defined_abbreviations(text: str) -> dict[str, str]:
    """Those that stand in brackets after their long form, found by Schwartz and Hearst's method."""
    found = {}
    for defined in _DEFINED.finditer(text):
        short = defined[1]
        before = re.split(r"[.,;:()\n]", text[max(0, defined.start() - _CONTEXT) : defined.start()])[-1]
        words = before.split()[-min(len(short) + 5, 2 * len(short)) :]
        letters = re.compile(".*".join(short), re.IGNORECASE)
        candidates = (" ".join(words[start:]) for start in reversed(range(len(words))))
        if long := next(filter(letters.match, candidates), None):
            found[short] = long
    return found
