"""Allergies with their reactions, and the statement that there are none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.lookup import concepts_named
from chronotale.core.concepts.note_linking import without_role
from chronotale.core.concepts.qualified import qualified
from chronotale.core.mentions import DrugChange, EventMention, Span
from chronotale.core.records import Assertion, CodedEvent, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Allergy, Entry, Evidence
from chronotale.core.summary.notes import SegmentedNote
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline import event_concept, mention_concept, name_of

_TOLD_WITHIN = 250  # characters
_PENICILLINS = "CLASS:penicillin"  # the one class that is tested and cleared as a whole


class Said(Enum):
    ALLERGIC = auto()
    REMOVED = auto()
    NONE_KNOWN = auto()


@dataclass(frozen=True, slots=True)
class AllergyStatement:
    said: Said
    evidence: Evidence
    key: str = ""
    label: str = ""
    concept: Concept | None = None
    reaction: str = ""


def allergy_statements(note: SegmentedNote) -> Iterator[AllergyStatement]:
    named = []
    for mention in note.events(EventKind.MEDICATION, EventKind.PROBLEM, EventKind.PROCEDURE):
        if _is_removed(note, mention):
            yield _statement(Said.REMOVED, note, mention)
        elif _is_allergen(note, mention):
            named.append(mention.span)
            yield _statement(Said.ALLERGIC, note, mention)
        elif _is_a_drug_taken(mention) and (reaction := _usual_reaction(note, mention.span)):
            yield replace(_statement(Said.ALLERGIC, note, mention), reaction=reaction["reaction"])
    yield from _new_entries(note)
    yield from _struck_entries(note)
    for found in cue("allergies.none_known").finditer(note.text):
        if not cue("allergies.other").match(note.after(span := Span(*found.span()))):
            yield AllergyStatement(Said.NONE_KNOWN, note.evidence(span))
    for section in note.sections(SectionKind.ALLERGIES):
        for sentence in note.sentences(section)[:1]:
            if cue("allergies.none").match(note.quote(sentence)):
                yield AllergyStatement(Said.NONE_KNOWN, note.evidence(sentence))
    yield from _other_allergens(note, named)


def _is_a_drug_taken(mention: EventMention) -> bool:
    return mention.kind is EventKind.MEDICATION and mention.assertion.happened


def _usual_reaction(note: SegmentedNote, span: Span) -> re.Match[str] | None:
    """As in "sulfa gives her hives"."""
    return cue("allergies.reacts_after").match(note.after(span)) or cue("allergies.reacts_before").search(
        note.before(span)
    )


def _other_allergens(note: SegmentedNote, named: list[Span]) -> Iterator[AllergyStatement]:
    """Foods, latex and the like are no events, so the encoder passes over them."""
    for found in cue("allergies.no_drug").finditer(note.text):
        span = Span(*found.span())
        before = note.before(span).rpartition(" but ")[2]
        is_told = (
            note.section(span).kind is SectionKind.ALLERGIES
            or cue("allergies.allergic_to").search(before)
            or cue("allergies.entered").match(note.after(span).lstrip())
            or _usual_reaction(note, span)
        )
        if is_told and not (any(map(span.overlaps, named)) or cue("allergies.denied").search(before)):
            reaction, key = (
                _usual_reaction(note, span) or cue("allergies.reaction").match(note.after(span)),
                qualified(found[0], None, None).key,
            )
            yield AllergyStatement(
                Said.ALLERGIC,
                note.evidence(span),
                key,
                found[0],
                None,
                reaction["reaction"] if reaction else "",
            )


def _new_entries(note: SegmentedNote) -> Iterator[AllergyStatement]:
    """A note tells what a drug did, and then that it "is now recorded as an allergy"."""
    for found in cue("allergies.entered").finditer(note.text):
        before = note.before(span := Span(*found.span()))
        refers_back = cue("allergies.refers_back").search(before + found[0])
        start = _start_of_telling(note, span.start) if refers_back else note.sentence(span).start
        drugs = [each for each in note.events_in(Span(start, span.end)) if each.kind is EventKind.MEDICATION]
        if (
            drugs
            and drugs[-1].change is not DrugChange.STARTED
            and not cue("allergies.not_entered").search(before)
        ):
            yield _statement(Said.ALLERGIC, note, drugs[-1])


def _start_of_telling(note: SegmentedNote, end: int) -> int:
    return max(note.text.rfind("\n\n", 0, end), end - _TOLD_WITHIN, 0)


def _struck_entries(note: SegmentedNote) -> Iterator[AllergyStatement]:
    """A note tells how an allergy was tested or reviewed, and then says that it was taken off the list."""
    for found in cue("allergies.struck").finditer(note.text):
        sentence = note.sentence(span := Span(*found.span()))
        is_of_the_list = cue("allergies.of_the_list").search(note.quote(sentence))
        if is_of_the_list and not cue("allergies.not_struck").search(note.before(span)):
            yield from _what_was_struck(note, span)


def _what_was_struck(note: SegmentedNote, verb: Span) -> Iterator[AllergyStatement]:
    """The nearest drug in the verb's clause. If that names nothing, the last drug told of as an entry."""
    clause = Span(verb.start - len(note.clause_before(verb)), verb.end + len(note.after(verb).split(";")[0]))
    named = [each.span for each in note.events_in(clause) if each.kind is not EventKind.PROCEDURE]
    named = [span for span in named if not cue("allergies.no_allergen").fullmatch(note.quote(span))]
    names_one = named or cue("allergies.no_drug").search(note.quote(clause))
    start = clause.start if names_one else _start_of_telling(note, verb.start)
    named += [
        Span(*each.span("name")) for each in cue("allergies.entry").finditer(note.text, start, clause.end)
    ]
    for span in sorted(named, key=lambda span: abs(span.start - verb.start)):
        stands = cue("allergies.stands").match(note.after(span))
        if not stands and (concept := next(iter(senses(without_role(note.quote(span)), Domain.DRUG)), None)):
            yield AllergyStatement(Said.REMOVED, note.evidence(span), concept.id)
            return


def _is_allergen(note: SegmentedNote, mention: EventMention) -> bool:
    if mention.assertion is not Assertion.ALLERGY or cue("allergies.no_allergen").fullmatch(mention.text):
        return False
    if note.section(mention).heading.lower() == "alerts" and not mention.corrected:  # also of falls and MRSA
        return bool(mention.concept and _reaction(note, mention))
    if mention.concept or mention.corrected or cue("allergies.no_drug").search(mention.text):
        return True
    if cue("allergies.told").search(note.before(mention)):
        return False
    return not any(each.domain is Domain.CONDITION for each in concepts_named(mention.text))  # a reaction


def _is_removed(note: SegmentedNote, mention: EventMention) -> bool:
    if not (
        mention.kind is EventKind.MEDICATION or mention.concept or mention.assertion is Assertion.ALLERGY
    ):
        return False
    before, after = note.before(mention), note.after(mention)
    is_an_entry = (
        mention.assertion is Assertion.ALLERGY or note.section(mention).kind is SectionKind.ALLERGIES
    )
    is_ended = cue("allergies.removed_after").match(after) or cue("allergies.removed_before").search(before)
    # A patch is "removed" and a drug "cleared" too.
    return bool(is_ended and (is_an_entry or cue("allergies.about").search(before + mention.text + after)))


def _statement(said: Said, note: SegmentedNote, mention: EventMention) -> AllergyStatement:
    name = without_role(mention.text)
    meant = mention_concept(replace(mention, label=name))
    key = meant.concept.id if meant.concept else meant.key
    return AllergyStatement(said, note.evidence(mention), key, name, meant.concept, _reaction(note, mention))


def _reaction(note: SegmentedNote, mention: EventMention) -> str:
    reactions = []
    for each in note.events_in(Span(mention.end, note.sentence(mention).end)):
        if cue("allergies.no_allergen").fullmatch(each.text):
            continue
        if each.assertion is Assertion.ALLERGY and each.concept != mention.concept:
            break
        if each.kind is EventKind.PROBLEM and each.assertion.happened:
            reactions.append(each.label.lower())
    return ", ".join(reactions)


def coded_allergies(events: Sequence[CodedEvent], now: datetime) -> Iterator[AllergyStatement]:
    for event in events:
        if event.kind is EventKind.TEST or (event.kind is EventKind.MEDICATION and event.assertion.happened):
            continue
        name, evidence = name_of(event.code), Evidence(event.known or datetime.min, coded=event)
        if cue("allergies.none_known").search(name):
            yield AllergyStatement(Said.NONE_KNOWN, evidence)
        elif event.assertion is Assertion.ALLERGY:
            meant = event_concept(event)
            key = meant.concept.id if meant.concept else meant.key
            yield (
                said := AllergyStatement(Said.ALLERGIC, evidence, key, name, meant.concept, event.text or "")
            )
            if event.end and event.end.known <= now:
                yield replace(said, said=Said.REMOVED, evidence=Evidence(event.end.known, coded=event))


def _members(key: str, allergies: Iterable[Allergy]) -> Iterator[str]:
    """Whoever is not allergic to penicillins is not allergic to amoxicillin."""
    if key == _PENICILLINS:
        yield from (each.key for each in allergies if each.concept and key in each.concept.broader)


def allergy_list(statements: Iterable[AllergyStatement]) -> tuple[list[Allergy], Entry | None]:
    """A later "no known allergies" removes none, since it is so often a template's default."""
    allergies: dict[str, Allergy] = {}
    removed: set[str] = set()
    none_known = None
    for each in sorted(statements, key=lambda each: (each.evidence.time, each.said is Said.REMOVED)):
        old = allergies.get(each.key)
        if each.said is Said.NONE_KNOWN:
            none_known = each.evidence
        elif each.said is Said.REMOVED:
            gone = {each.key, *_members(each.key, allergies.values())}
            removed |= gone
            allergies = {key: allergy for key, allergy in allergies.items() if key not in gone}
        elif each.key not in removed or each.evidence.coded:  # a note's list may be copied
            allergies[each.key] = Allergy(
                key=each.key,
                label=old.label if old else each.label,
                status="active",
                concept=each.concept,
                evidence=(*(old.evidence[:1] if old else ()), each.evidence),
                reaction=each.reaction or (old.reaction if old else ""),
            )
    for member in list(allergies.values()):  # "penicillin" takes in penicillin G, but not ampicillin
        its_classes = (allergies.get(id_) for id_ in (member.concept.broader if member.concept else ()))
        for wider in filter(None, its_classes):
            if member.label.lower().split()[0] == wider.label.lower().rstrip("s"):
                allergies[wider.key] = replace(wider, reaction=wider.reaction or member.reaction)
                allergies.pop(member.key, None)
    if none_known and not allergies:
        return [], Entry(key="none", label="No known allergies", status="", evidence=(none_known,))
    flag = ("A later note says that there are no known allergies.",)
    return [
        replace(each, flags=flag) if none_known and none_known.time > each.evidence[-1].time else each
        for each in allergies.values()
    ], None
