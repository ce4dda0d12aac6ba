"""What a note or a code says of each problem."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from chronotale.core.concepts.concept import Chronicity, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.qualified import QualifiedConcept, qualified
from chronotale.core.concepts.terms import is_no_event, take_terms
from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Span
from chronotale.core.records import Assertion, CodedEvent, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Evidence
from chronotale.core.summary.notes import SegmentedNote, stated_time
from chronotale.core.text.sections import DRUG_LISTS, PAST_HISTORIES, Section, SectionKind, StayPhase
from chronotale.core.timeline import event_concept, mention_concept, name_of

_K = SectionKind
_ASSESSMENTS = (_K.DIAGNOSES, _K.ASSESSMENT_PLAN)
_NARRATIVES = (
    _K.OPENING,
    _K.CHIEF_COMPLAINT,
    _K.PRESENT_ILLNESS,
    _K.HOSPITAL_COURSE,
    _K.DISPOSITION,
    _K.OTHER,
)


class Finding(Enum):
    DIAGNOSED = auto()  # in an assessment, or on a bill
    OPEN = auto()  # on a coded problem list, with no end
    LISTED = auto()  # in a list or a history that may be copied from an older note
    PAST = auto()
    RESOLVED = auto()
    RULED_OUT = auto()


@dataclass(frozen=True, slots=True)
class ProblemStatement:
    said: QualifiedConcept
    label: str
    finding: Finding
    evidence: Evidence
    when: Interval | None = None


def problem_statements(note: SegmentedNote) -> list[ProblemStatement]:
    found = []
    for mention in note.events(EventKind.PROBLEM):
        said, label = mention_concept(mention), mention.label or mention.text
        if not mention.corrected and _is_no_problem(note, mention, said):
            continue
        if finding := _finding(note, mention, said):
            found.append(ProblemStatement(said, label, finding, note.evidence(mention), stated_time(mention)))
    return [*found, *_transplants(note)]


def _transplants(note: SegmentedNote) -> Iterator[ProblemStatement]:
    """The one operation that a patient goes on having."""
    for mention in note.events(EventKind.PROCEDURE):
        named, section = cue("problems.transplant").search(mention.label), note.section(mention)
        is_a_diagnosis = section.kind in (*_ASSESSMENTS, *PAST_HISTORIES)
        if (
            named
            and is_a_diagnosis
            and mention.assertion.happened
            and _heads_its_item(note, mention, section)
        ):
            concept = next(iter(senses(f"{named[0]} status", Domain.CONDITION)), None)
            said = replace(qualified(named[0], concept, Domain.CONDITION), chronicity=Chronicity.LASTING)
            yield ProblemStatement(said, mention.label, Finding.LISTED, note.evidence(mention))


def _is_no_problem(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> bool:
    label = mention.label or mention.text
    if cue("problems.none").search(label) or cue("problems.modifier").match(note.text, mention.end):
        return True
    if note.is_reported_as_done(mention):
        return True
    earlier = note.events_in(Span(note.sentence(mention).start, mention.start))
    follows_one = any(each.kind is EventKind.PROBLEM for each in earlier)
    if follows_one and cue("problems.adjective").fullmatch(label):  # "Bipolar disorder, manic"
        return True
    if not (said.concept or said.chronicity):
        is_its_site = follows_one and take_terms(label.lower().split()[-1:], "sites")[0]
        if is_its_site or cue("problems.initials").fullmatch(label):
            return True
    return is_no_event(label) and not (said.concept and " " in label)


def _heads_its_item(note: SegmentedNote, mention: EventMention, section: Section) -> bool:
    """Whether it opens a line or a numbered item, or is one of a list of diagnoses."""
    sentence = note.sentence(mention)
    lead = note.before(mention).removesuffix(_modifiers(mention))
    if section.kind in (_K.DIAGNOSES, *PAST_HISTORIES):
        return bool(cue("problems.item_start").fullmatch(re.split(r"[,;]|\band\b", lead)[-1]))
    earlier = note.events_in(Span(sentence.start, mention.start))
    if earlier and earlier[-1].kind is EventKind.PROBLEM and _lasts_and_follows(note, earlier[-1], mention):
        return _heads_its_item(note, earlier[-1], section)
    above = note.text[max(section.body, sentence.start - 12) : sentence.start]
    opens_a_line = "\n" in above[len(above.rstrip()) :] or not above.strip() or _is_numbered(note, mention)
    return bool(opens_a_line and cue("problems.item_start").fullmatch(lead))


def _lasts_and_follows(note: SegmentedNote, first: EventMention, second: EventMention) -> bool:
    """As in "7. Gout, hyperlipidemia"."""
    is_beside = note.text[first.end : second.start].strip() in (",", "/", "and", ", and")
    return is_beside and mention_concept(second).chronicity is Chronicity.LASTING


def _is_numbered(note: SegmentedNote, mention: EventMention) -> bool:
    return bool(cue("problems.numbered").match(note.text, note.sentence(mention).start))


def _finding(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> Finding | None:
    section, before, after = note.section(mention), note.before(mention), note.after(mention)
    is_known = bool(
        said.concept or said.chronicity or section.kind is _K.DIAGNOSES or _is_numbered(note, mention)
    )
    heads_its_item = is_known and _heads_its_item(note, mention, section)
    is_a_bare_list = section.kind in _NARRATIVES and _is_numbered(note, mention) and heads_its_item
    is_assessed = section.kind in _ASSESSMENTS or (is_a_bare_list and not note.sections(*_ASSESSMENTS))
    is_assessed |= bool(cue("problems.diagnosis_is").search(before))
    if mention.negated:
        is_ruled_out = cue("problems.ruled_out").search(before + after)
        return Finding.RULED_OUT if is_ruled_out else None
    is_working = mention.assertion is Assertion.POSSIBLE and cue("problems.working").search(before)
    if not (mention.assertion.happened or (is_working and is_assessed)):
        return None
    if cue("problems.not_had").search(before) or (
        said.is_vague and not (heads_its_item and _is_numbered(note, mention))
    ):
        return None
    is_disease = said.chronicity in (Chronicity.LASTING, Chronicity.PASSING)
    is_replaced = cue("problems.replaced").search(before)
    if mention.resolved or is_replaced or cue("problems.ended_heading").search(section.heading):
        return Finding.RESOLVED
    is_over = cue("problems.over_before").search(before) or cue("problems.over_after").match(after)
    if is_assessed and not _is_superseded(note, section):
        if not (heads_its_item or _is_diagnosed(section, before, said)):
            if not _is_established(mention, said, before):
                return None
            return Finding.PAST if is_over else Finding.LISTED
        is_history = mention.assertion is Assertion.HISTORICAL and said.chronicity is not Chronicity.LASTING
        return Finding.PAST if is_over or is_history else Finding.DIAGNOSED
    if section.kind in PAST_HISTORIES:
        lasts = said.chronicity is Chronicity.LASTING or cue("problems.lasting").search(mention.label)
        if section.kind is _K.PROBLEM_LIST and is_disease and cue("problems.had").search(before):
            return Finding.PAST
        if section.kind is _K.PROBLEM_LIST and not is_over and (heads_its_item or is_disease):
            return Finding.LISTED
        if _is_a_habit(said):
            return None
        if lasts and not is_over:
            return Finding.LISTED
        return Finding.PAST if is_disease or heads_its_item else None
    if section.kind in (*_NARRATIVES, *_ASSESSMENTS, *DRUG_LISTS):
        if _is_established(mention, said, before):
            return Finding.PAST if is_over else Finding.LISTED
        if said.chronicity is Chronicity.PASSING and cue("problems.diagnosed").search(before):
            is_today = not note.sections(*_ASSESSMENTS) and mention.assertion is Assertion.PRESENT
            return Finding.DIAGNOSED if is_today and not is_over else Finding.PAST
    return Finding.LISTED if mention.corrected and is_disease else None


def _modifiers(mention: EventMention) -> str:
    """The words of its label that stand before its span."""
    return mention.label.partition(mention.text)[0] if mention.text in mention.label else ""


def _is_superseded(note: SegmentedNote, section: Section) -> bool:
    """The diagnoses on admission are, where there are final ones."""
    return section.stage is StayPhase.ADMISSION and any(
        each.stage is not StayPhase.ADMISSION for each in note.sections(_K.DIAGNOSES)
    )


def _is_diagnosed(section: Section, before: str, said: QualifiedConcept) -> bool:
    if said.chronicity not in (Chronicity.LASTING, Chronicity.PASSING):
        return False
    return section.kind is _K.DIAGNOSES or bool(cue("problems.diagnosed").search(before))


def _is_established(mention: EventMention, said: QualifiedConcept, before: str) -> bool:
    """Whether prose tells of a lasting illness as the patient's own."""
    if said.chronicity is not Chronicity.LASTING or not said.concept or _is_a_habit(said):
        return False
    return mention.assertion is Assertion.HISTORICAL or bool(cue("problems.established").search(before))


def _is_a_habit(said: QualifiedConcept) -> bool:
    """Smoking is a problem only where an assessment makes it one."""
    return bool(said.concept and said.concept.icd10.startswith(("F17", "Z72")))


def coded_statements(events: Sequence[CodedEvent], now: datetime) -> Iterator[ProblemStatement]:
    for event in events:
        if event.kind is not EventKind.PROBLEM:
            continue
        said, name = event_concept(event), name_of(event.code)
        if not (finding := _coded_finding(event, said, name)):
            continue
        when = event.time.interval if event.time and not event.billing else None
        yield ProblemStatement(said, name, finding, Evidence(event.known or datetime.min, coded=event), when)
        if event.end and event.end.known <= now:
            yield ProblemStatement(said, name, Finding.RESOLVED, Evidence(event.end.known, coded=event))


def _coded_finding(event: CodedEvent, said: QualifiedConcept, name: str) -> Finding | None:
    """Symptoms and circumstances have codes too, and are no problems."""
    code, is_icd = event.code.code, event.code.system.startswith("ICD")
    is_circumstance = cue("problems.icd9_other" if event.code.system == "ICD9CM" else "problems.icd10_other")
    if event.assertion is Assertion.HISTORICAL:
        return Finding.PAST if said.concept else None
    if not event.assertion.happened or cue("problems.none").search(name):
        return None
    if is_icd and is_circumstance.match(code) and not event.principal:
        return None
    if (
        not is_icd
        and cue("problems.coded_finding").search(name)
        and said.chronicity is not Chronicity.LASTING
    ):
        return None
    return Finding.DIAGNOSED if event.billing else Finding.OPEN
