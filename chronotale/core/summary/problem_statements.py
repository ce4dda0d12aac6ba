"""What a note or a code says of each problem."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from chronotale.core.concepts.concept import Chronicity, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.normalising import key_words
from chronotale.core.concepts.qualified import QualifiedConcept, qualified
from chronotale.core.concepts.terms import is_no_event, take_terms
from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Span, TimeType
from chronotale.core.records import Assertion, CodedEvent, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Evidence
from chronotale.core.summary.notes import SegmentedNote, stated_time
from chronotale.core.text.sections import DRUG_LISTS, PAST_HISTORIES, Section, SectionKind, StayPhase
from chronotale.core.timeline import event_concept, mention_concept, name_of

_K = SectionKind
_ASSESSMENTS = (_K.DIAGNOSES, _K.ASSESSMENT_PLAN)
_NEW = timedelta(days=45)
_SMOKING = "nicotine dependence"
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
    in_passing: bool = False  # only in prose, blamed on a drug, or not known to last


def problem_statements(note: SegmentedNote) -> list[ProblemStatement]:
    found = []
    for mention in note.events(EventKind.PROBLEM):
        said, label = mention_concept(mention), mention.label or mention.text
        if not mention.corrected and _is_no_problem(note, mention, said):
            continue
        if finding := _finding(note, mention, said):
            when, in_passing = stated_time(mention), _is_in_passing(note, mention, finding)
            found.append(ProblemStatement(said, label, finding, note.evidence(mention), when, in_passing))
    if not any(each.finding is Finding.DIAGNOSED for each in found):
        found += _reason_for_the_visit(note, {each.said.key for each in found})
    return [*found, *_transplants(note), *_quitting(note)]


def _is_in_passing(note: SegmentedNote, mention: EventMention, finding: Finding) -> bool:
    if mention.corrected or note.section(mention).kind in PAST_HISTORIES:
        return False
    if finding is Finding.LISTED:
        return not cue("problems.own").search(note.before(mention))
    if not mention_concept(mention).chronicity or cue("problems.short_lived").search(mention.label):
        return not cue("problems.lasting").search(mention.label) and not cue("problems.named_illness").search(
            mention.label
        )
    return any(
        each.kind is EventKind.MEDICATION
        and cue("problems.blamed_on").fullmatch(note.text, mention.end, each.start)
        for each in note.events_in(Span(mention.end, note.sentence(mention).end))
    )


def _reason_for_the_visit(note: SegmentedNote, settled: set[str]) -> Iterator[ProblemStatement]:
    """Where nothing is diagnosed, what the assessment opens with, or an illness that is the complaint."""
    assessments = note.sections(*_ASSESSMENTS)
    for section in (assessments or note.sections(_K.CHIEF_COMPLAINT))[:1]:
        for mention in note.events_in(Span(*next(iter(note.sentences(section)), (0, 0)))):
            if mention.kind is not EventKind.PROBLEM or mention.assertion is not Assertion.PRESENT:
                continue
            said, before = mention_concept(mention), note.before(mention)
            is_told = (
                cue("problems.patient_with").search(before) and " " in mention.label
                if assessments
                else said.chronicity is Chronicity.PASSING
            )
            if is_told and not (
                said.key in settled or mention.resolved or _is_no_problem(note, mention, said)
            ):
                yield ProblemStatement(
                    said, mention.label, Finding.DIAGNOSED, note.evidence(mention), stated_time(mention)
                )


def _quitting(note: SegmentedNote) -> Iterator[ProblemStatement]:
    if found := cue("problems.quit").search(note.text):
        said = qualified(_SMOKING, next(iter(senses(_SMOKING, Domain.CONDITION))), Domain.CONDITION)
        yield ProblemStatement(said, _SMOKING, Finding.RESOLVED, note.evidence(Span(*found.span())))


def _transplants(note: SegmentedNote) -> Iterator[ProblemStatement]:
    """The one operation that a patient goes on having."""
    for mention in note.events(EventKind.PROCEDURE):
        named, section = cue("problems.transplant").search(mention.label), note.section(mention)
        is_a_diagnosis = section.kind in (*_ASSESSMENTS, *PAST_HISTORIES)
        if (
            named
            and is_a_diagnosis
            and mention.assertion.happened
            and not cue("problems.no_graft").search(note.quote(note.sentence(mention)))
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
    is_an_adjective = cue("problems.adjective").fullmatch(label) and said.chronicity is not Chronicity.LASTING
    if follows_one and is_an_adjective:  # "Bipolar disorder, manic"
        return True
    if not (said.concept or said.chronicity):
        is_its_site = follows_one and take_terms(label.lower().split()[-1:], "sites")[0]
        is_a_fragment = cue("problems.unfinished").search(label) or (follows_one and " " not in label)
        if is_its_site or is_a_fragment or cue("problems.initials").fullmatch(label):
            return True
    return is_no_event(label) and not (said.concept and " " in label)


def _heads_its_item(note: SegmentedNote, mention: EventMention, section: Section) -> bool:
    """Whether it opens a line or a numbered item, or is one of a list of diagnoses."""
    sentence = note.sentence(mention)
    lead = note.before(mention).removesuffix(_modifiers(mention))
    if section.kind in (_K.DIAGNOSES, *PAST_HISTORIES):
        return bool(cue("problems.item_start").fullmatch(re.split(r"[,;]|\band\b", lead)[-1]))
    earlier = note.events_in(Span(sentence.start, mention.start))
    if earlier and earlier[-1].kind is EventKind.PROBLEM and _is_the_next_item(note, earlier[-1], mention):
        return _heads_its_item(note, earlier[-1], section)
    above = note.text[max(section.body, sentence.start - 12) : sentence.start]
    opens_a_line = "\n" in above[len(above.rstrip()) :] or not above.strip() or _is_numbered(note, mention)
    is_all_it_says = cue("problems.bare").fullmatch(note.after(mention))
    return bool((opens_a_line or is_all_it_says) and cue("problems.item_start").fullmatch(lead))


def _is_the_next_item(note: SegmentedNote, first: EventMention, second: EventMention) -> bool:
    """As in "7. Gout, hyperlipidemia". After a comma, what does not last may only describe the first."""
    join, lasts = note.text[first.end : second.start].strip(), Chronicity.LASTING
    return join in ("and", ", and") or (join in (",", "/") and mention_concept(second).chronicity is lasts)


def _is_numbered(note: SegmentedNote, mention: EventMention | Span) -> bool:
    return bool(cue("problems.numbered").match(note.text, note.sentence(mention).start))


def _finding(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> Finding | None:
    section, before, after = note.section(mention), note.before(mention), note.after(mention)
    is_known = bool(
        said.concept or said.chronicity or section.kind is _K.DIAGNOSES or _is_numbered(note, mention)
    )
    is_known |= " " in mention.label and bool(cue("problems.titled").fullmatch(f"{before}|{after}"))
    heads_its_item = is_known and _heads_its_item(note, mention, section)
    is_a_bare_list = section.kind in _NARRATIVES and _is_numbered(note, mention) and heads_its_item
    is_assessed = section.kind in _ASSESSMENTS or (is_a_bare_list and not note.sections(*_ASSESSMENTS))
    is_assessed |= bool(cue("problems.diagnosis_is").search(before))
    if mention.negated:
        if cue("problems.no_longer").search(before):
            return Finding.RESOLVED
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
    if _is_closed(note, mention):
        return Finding.RESOLVED
    is_over = _is_over(note, mention, said)
    if is_assessed and not _is_superseded(note, section):
        if not (heads_its_item or _is_diagnosed(note, mention, said)):
            if not _is_established(note, mention, said):
                return None
            return Finding.PAST if is_over else Finding.LISTED
        is_history = mention.assertion is Assertion.HISTORICAL and said.chronicity is not Chronicity.LASTING
        return Finding.PAST if is_over or is_history else Finding.DIAGNOSED
    if section.kind in PAST_HISTORIES:
        lasts = said.chronicity is Chronicity.LASTING or cue("problems.lasting").search(mention.label)
        if not (lasts or said.chronicity):
            lasts = cue("problems.named_illness").search(mention.label)
        if section.kind is _K.PROBLEM_LIST and is_disease and cue("problems.had").search(before):
            return Finding.PAST
        if section.kind is _K.PROBLEM_LIST and not is_over and (heads_its_item or is_disease):
            return Finding.LISTED
        if is_a_habit(said):
            return None
        is_an_operation = section.kind is _K.SURGICAL_HISTORY and heads_its_item  # "cataracts"
        if lasts and not (is_over or is_an_operation):
            return Finding.LISTED
        return Finding.PAST if is_disease or heads_its_item else None
    if section.kind in (*_NARRATIVES, *_ASSESSMENTS, *DRUG_LISTS):
        if _is_established(note, mention, said) and not _is_new(note, mention):
            return Finding.PAST if is_over else Finding.LISTED
        if said.chronicity is Chronicity.PASSING and cue("problems.diagnosed").search(before):
            is_present = mention.assertion is Assertion.PRESENT and not is_over
            if is_present and not note.sections(*_ASSESSMENTS):
                return Finding.DIAGNOSED
            # What the patient comes with is not past, whatever the assessment makes of it.
            is_a_complaint = cue("problems.presents").search(before) or cue("problems.symptom").search(
                mention.label
            )
            return None if is_present and is_a_complaint else Finding.PAST
    return Finding.LISTED if mention.corrected and is_disease else None


def _is_closed(note: SegmentedNote, mention: EventMention) -> bool:
    """Whether a bare status follows it: in a field, at the end of its sentence, or as the next sentence."""
    after, following = note.after(mention), note.next_sentence(mention)
    if cue("problems.closed").match(after):
        return True
    others = (each for each in note.events_in(note.sentence(mention)) if each.kind is EventKind.PROBLEM)
    if " with " in mention.label or any(each.label != mention.label for each in others):
        return False
    is_its_own = following.start < note.section(mention).end and not _is_numbered(note, following)
    ends = after.rpartition(",")[2], note.quote(following) if is_its_own else ""
    return any(
        cue("problems.closed").match(end) and not cue("problems.came_back").search(end) for end in ends
    )


def _modifiers(mention: EventMention) -> str:
    """The words of its label that stand before its span."""
    return mention.label.partition(mention.text)[0] if mention.text in mention.label else ""


def _is_superseded(note: SegmentedNote, section: Section) -> bool:
    """The diagnoses on admission are, where there are final ones."""
    return section.stage is StayPhase.ADMISSION and any(
        each.stage is not StayPhase.ADMISSION for each in note.sections(_K.DIAGNOSES)
    )


def _is_diagnosed(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> bool:
    if said.chronicity not in (Chronicity.LASTING, Chronicity.PASSING):
        return False
    before = note.before(mention)
    if note.section(mention).kind is _K.DIAGNOSES:
        return True
    leads = before, note.before(note.first_of_its_list(mention))
    is_told = cue("problems.likely").search(before) or any(map(cue("problems.diagnosed").search, leads))
    return bool(is_told) and not cue("problems.doubted").search(before)


def _is_over(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> bool:
    before, after = note.own_words(mention)
    code = said.concept.icd10 if said.concept else ""
    is_a_cancer = re.match(r"C[0-7]", code)
    if said.chronicity is Chronicity.LASTING and not code.startswith(("C", "F")):
        # An earlier heart attack or stent says nothing of the end of heart disease.
        earlier = note.events_in(Span(mention.start - len(before), mention.start))
        before = note.text[earlier[-1].end : mention.start] if earlier else before
        before = cue("problems.still_had").sub("", before)
    if cue("problems.over_before").search(before) or cue("problems.over_after").match(after):
        return True
    if cue("problems.operated").match(after):  # in "gout, s/p colectomy", the operation is the next item
        is_next = after.startswith(",") and not _is_numbered(note, mention)
        return bool(is_a_cancer) or said.chronicity is not Chronicity.LASTING or not is_next
    # Among diagnoses, as in ICD, a "history of" a cancer is one that is no longer there.
    is_a_history = note.section(mention).kind is _K.DIAGNOSES and cue("problems.had").search(before)
    return bool(is_a_cancer and is_a_history) and not cue("problems.treated").search(mention.label + after)


def _is_established(note: SegmentedNote, mention: EventMention, said: QualifiedConcept) -> bool:
    """Whether prose tells of a lasting illness as the patient's own.

    Its proper name is enough. An everyday word, such as "anxiety" or "spotting", needs more.
    """
    if said.chronicity is not Chronicity.LASTING or not said.concept or is_a_habit(said):
        return False
    before = note.before(mention)
    if mention.assertion is Assertion.HISTORICAL or cue("problems.established").search(before):
        return True
    earlier = note.events_in(Span(note.sentence(mention).start, mention.start))
    is_treated = before.endswith((" for ", " for the ")) and any(
        each.kind is EventKind.MEDICATION for each in earlier
    )
    is_an_everyday_word = mention.text[1:].islower() and len(key_words(mention.text)) == 1
    is_named = not is_an_everyday_word or key_words(mention.text) == key_words(said.concept.name)
    is_a_result = any(each.kind is EventKind.TEST for each in earlier)
    is_named &= not (is_a_result or cue("problems.symptom").fullmatch(mention.text))
    is_named &= not cue("problems.doubted").search(note.own_words(mention)[1])
    return (is_treated or is_named) and not cue("problems.doubted").search(before)


def _is_new(note: SegmentedNote, mention: EventMention) -> bool:
    """ "Three weeks of bedwetting" is a complaint, and no lasting illness yet."""
    began = mention.earliest if mention.time is not None else None
    return bool(
        began and note.tagging.times[mention.time or 0].type is TimeType.DURATION and note.time - began < _NEW
    )


def is_a_habit(said: QualifiedConcept) -> bool:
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
