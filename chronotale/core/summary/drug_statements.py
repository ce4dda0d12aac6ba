"""What one note says of each drug, and which of its lists are complete."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.normalising import key_of, key_words
from chronotale.core.concepts.vocabulary import known_words
from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Span, TimeType
from chronotale.core.records import EventKind
from chronotale.core.summary.course_ends import end_of_course
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_actions import (
    PLANS,
    Action,
    NotePart,
    action_on,
    drug_clause,
    goes_home,
    is_brief,
    is_for_days_ahead,
    is_turned_down,
)
from chronotale.core.summary.drug_classes import is_in_class, narrow_classes
from chronotale.core.summary.entries import Evidence
from chronotale.core.summary.notes import DAY, SegmentedNote, stated_time
from chronotale.core.summary.reasons import reason_for
from chronotale.core.text.sections import DRUG_LISTS, Section, SectionKind, StayPhase
from chronotale.core.timeline import mention_concept

_K = SectionKind
_OF_THE_VISIT = (_K.HOSPITAL_COURSE, _K.HOSPITAL_MEDICATIONS, _K.PROCEDURES, _K.EXAM, _K.RESULTS)
_NO_DRUGS = (_K.FAMILY_HISTORY, _K.SOCIAL_HISTORY, _K.ALLERGIES)
_FEWEST_IN_A_COMPLETE_LIST = 2
_ENDS = (Action.HELD, Action.STOPPED, Action.COMPLETED)
_TAKEN = (Action.LISTED, Action.STARTED, Action.CONTINUED)


@dataclass(frozen=True, slots=True, kw_only=True)
class DrugStatement:
    key: str
    concept: Concept | None
    label: str
    dose: str
    action: Action
    part: NotePart
    evidence: Evidence
    time: datetime  # when it was said, or when an order took effect
    when: Interval | None = None  # when it was done, if that is known
    until: datetime | None = None
    reason: str = ""
    in_hospital: bool = False  # it holds only until the discharge
    is_order: bool = False
    is_brief: bool = False  # nothing suggests that it goes on
    only_if_taken: bool = False  # "B instead of A" stops A, and does not say that A was ever taken

    @property
    def order(self) -> tuple[datetime, NotePart]:
        return self.time, self.part


@dataclass(frozen=True, slots=True)
class DrugList:
    """All that the patient takes at one time. It is empty at a discharge that gives no list."""

    keys: frozenset[str]
    part: NotePart
    evidence: Evidence
    is_complete: bool = True
    is_stale: bool = False  # it was copied, as the note itself or the rest of the record shows
    ended: frozenset[str] = frozenset()  # those of its keys that it marks as held or stopped
    kept_until: datetime = datetime.min  # when the newest of its drugs was first named

    @property
    def order(self) -> tuple[datetime, NotePart]:
        return self.evidence.time, self.part


def drug_statements(note: SegmentedNote) -> list[DrugStatement]:
    mentions = list(note.events(EventKind.MEDICATION))
    items = {
        each.text.lower()
        for each in mentions
        if note.section(each).kind in DRUG_LISTS and cue("drugs.item_start").search(note.before(each))
    }
    found = (_statement(note, each, is_an_item=each.text.lower() in items) for each in mentions)
    return [statement for statement in found if statement]


def statements_by_drug(statements: Iterable[DrugStatement]) -> dict[str, list[DrugStatement]]:
    """ "The PPI was stopped" is also said of the members of that class that a note named last."""
    by_drug: dict[str, list[DrugStatement]] = defaultdict(list)
    members: dict[str, dict[str, DrugStatement]] = defaultdict(dict)
    for each in sorted(statements, key=lambda each: each.order):
        if each.only_if_taken and not any(
            one.action in _TAKEN and one.order < each.order for one in by_drug.get(each.key, ())
        ):
            continue
        by_drug[each.key].append(each)
        for member in members.pop(each.key, {}).values() if each.action in _ENDS else ():
            # A plan that starts meloxicam and stops "anti-inflammatories" means the others.
            if member.order < each.order or each.part is NotePart.CARE:
                of_it = replace(each, key=member.key, concept=member.concept, label=member.label)
                by_drug[member.key].append(of_it)
        for name in narrow_classes(each.concept):
            same_note = {key: one for key, one in members[name].items() if one.time == each.time}
            members[name] = same_note | {each.key: each}
            if each.action in _ENDS:
                del members[name][each.key]
    return by_drug


def drug_lists(note: SegmentedNote, statements: list[DrugStatement]) -> Iterator[DrugList]:
    for part in (NotePart.LIST, NotePart.DISCHARGE):
        sections = [each for each in note.sections(*DRUG_LISTS) if _part(note, each) is part]
        if not sections:
            continue
        listed = [each for each in statements if each.part is part]
        words = " ".join(note.text[each.start : each.end] for each in sections)
        is_complete = not cue("drugs.partial_list").search(words) and any(
            cue("drugs.whole_list").search(each.heading) and not cue("drugs.changes").search(each.heading)
            for each in sections
        )
        is_complete &= sum(each.action not in (Action.STOPPED, Action.HELD) for each in listed) >= (
            _FEWEST_IN_A_COMPLETE_LIST
        )
        if part is NotePart.DISCHARGE:
            plans = (note.text[each.start : each.end] for each in note.sections(*PLANS))
            is_complete &= not any(map(cue("drugs.also_home_drugs").search, plans))
        evidence = note.evidence(Span(sections[0].start, sections[0].body))
        is_stale = part is NotePart.LIST and bool(cue("drugs.stale").search(note.text))
        ended = frozenset(each.key for each in listed if each.action in _ENDS)
        yield DrugList(frozenset(each.key for each in listed), part, evidence, is_complete, is_stale, ended)
    if note.is_discharge_summary:
        yield DrugList(frozenset(), NotePart.DISCHARGE, note.evidence(Span(0, 0)), is_complete=False)


def _statement(note: SegmentedNote, mention: EventMention, *, is_an_item: bool) -> DrugStatement | None:
    section, said = note.section(mention), mention_concept(mention)
    label = mention.label or mention.text
    dose = label.partition(mention.text)[2].strip()
    is_a_drug = said.concept or mention.corrected or is_an_item or cue("drugs.directions").search(dose)
    is_a_drug = is_a_drug or cue("drugs.supplement").search(label)
    if section.kind in _NO_DRUGS or not is_a_drug or cue("drugs.no_drug").search(label):
        return None
    if is_in_class(said.concept, "no_treatment") or (
        cue("drugs.test").fullmatch(label) and not mention.change
    ):
        return None
    part = _part(note, section)
    if section.kind is _K.EXAM and cue("drugs.takes_now").search(note.before(mention)):
        part = NotePart.HISTORY
    if said.concept and said.concept.is_a_class and part is NotePart.HISTORY and not mention.change:
        return None
    if part is not NotePart.DISCHARGE and goes_home(note, mention):
        part = NotePart.PLAN if part is not NotePart.HISTORY or note.is_discharge_summary else part
    if part is NotePart.CARE and mention.span.overlaps(note.leaving) and is_for_days_ahead(note, mention):
        part = NotePart.PLAN
    action = action_on(note, mention, section, part)
    only_if_taken = action not in _ENDS and is_turned_down(note, mention)
    if not (action := Action.STOPPED if only_if_taken else action):
        return None
    when = _when(note, mention, part, action)
    return DrugStatement(
        key=said.concept.id if said.concept else _unlinked_key(mention.text),
        concept=said.concept,
        label=label,
        dose=dose,
        action=action,
        part=part,
        evidence=note.evidence(mention),
        time=note.time,
        when=when,
        until=end_of_course(note, mention, drug_clause(note, mention), when.start if when else note.time),
        reason=reason_for(note, mention, has_ended=action in (Action.HELD, Action.STOPPED)),
        in_hospital=(part is NotePart.CARE and (action is not Action.STARTED or note.is_discharge_summary))
        or (part in (NotePart.CARE, NotePart.PLAN) and note.is_inpatient),
        is_brief=part is NotePart.PLAN and is_brief(note, mention),
        only_if_taken=only_if_taken,
    )


def _unlinked_key(name: str) -> str:
    """A brand that the vocabulary lacks is known by its first word, as "Clenil Modulite" is."""
    first, _, _ = name.partition(" ")
    is_a_brand = first.istitle() and not any(
        known_words(each).issuperset(key_words(first)) for each in Domain
    )
    return key_of(first if is_a_brand else name)


def _when(note: SegmentedNote, mention: EventMention, part: NotePart, action: Action) -> Interval | None:
    """When the action was taken. That a note lists a drug does not say when it was started."""
    stated, time = stated_time(mention), None if mention.time is None else note.tagging.times[mention.time]
    if stated and time and stated.start < note.time:
        if time.type in (TimeType.DATE, TimeType.TIME) and time.earliest and time.latest:
            return Interval(time.earliest, time.latest)
        if time.type is TimeType.DURATION and action not in _ENDS and part < NotePart.PLAN:
            # "For two years" is no exact count of days.
            return Interval(
                stated.start, stated.start + max(DAY, (stated.end - stated.start).days // 4 * DAY)
            )
    if action in (Action.LISTED, Action.CONTINUED):
        return None
    if part >= NotePart.PLAN:
        return note.day
    return Interval(mention.earliest, mention.latest) if mention.earliest and mention.latest else None


def _part(note: SegmentedNote, section: Section) -> NotePart:
    kind = section.kind
    if kind in (_K.DISCHARGE_MEDICATIONS, _K.STOPPED_MEDICATIONS):
        return NotePart.DISCHARGE
    if kind is _K.MEDICATIONS:  # such a list holds after whatever stands before it
        before = note.sections(
            _K.HOSPITAL_COURSE, _K.ASSESSMENT_PLAN, _K.DISPOSITION, _K.DISCHARGE_MEDICATIONS
        )
        follows_care = any(each.start < section.start for each in before)
        is_alone = note.is_discharge_summary and not note.sections(
            _K.DISCHARGE_MEDICATIONS, _K.HOSPITAL_COURSE
        )
        return NotePart.DISCHARGE if follows_care or is_alone else NotePart.LIST
    if kind in (_K.HOME_MEDICATIONS, _K.ADMISSION_MEDICATIONS):
        return NotePart.LIST
    if kind in PLANS or section.stage is StayPhase.DISCHARGE:
        return NotePart.PLAN
    if kind in _OF_THE_VISIT:
        return NotePart.CARE
    if kind is _K.OTHER or (kind is _K.OPENING and not note.sections(*PLANS)):
        return NotePart.CARE if note.is_discharge_summary else NotePart.PLAN
    return NotePart.HISTORY
