"""What one note says of each drug, and which of its lists are complete."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, IntEnum, auto

from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.normalising import key_of, key_words
from chronotale.core.concepts.vocabulary import known_words
from chronotale.core.intervals import Interval
from chronotale.core.mentions import DrugChange, EventMention, Span, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.course_ends import end_of_course
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_classes import is_in_class, narrow_classes
from chronotale.core.summary.entries import Evidence
from chronotale.core.summary.notes import DAY, SegmentedNote, stated_time
from chronotale.core.summary.reasons import reason_for
from chronotale.core.text.sections import DRUG_LISTS, PAST_HISTORIES, Section, SectionKind, StayPhase
from chronotale.core.timeline import mention_concept

_K = SectionKind
_PLANS = (_K.ASSESSMENT_PLAN, _K.DISPOSITION, _K.INSTRUCTIONS, _K.FOLLOW_UP, _K.DIAGNOSES)
_OF_THE_VISIT = (_K.HOSPITAL_COURSE, _K.HOSPITAL_MEDICATIONS, _K.PROCEDURES, _K.EXAM, _K.RESULTS)
_NO_DRUGS = (_K.FAMILY_HISTORY, _K.SOCIAL_HISTORY, _K.ALLERGIES)
_LONG_AGO = 90 * DAY
_FEWEST_IN_A_COMPLETE_LIST = 2


class Action(Enum):
    LISTED = auto()  # said to be taken, in words that may be copied from an older note
    STARTED = auto()
    CONTINUED = auto()
    HELD = auto()
    STOPPED = auto()
    COMPLETED = auto()
    GIVEN = auto()  # during a stay or a visit
    TAKEN_BEFORE = auto()  # with no word on whether it still is


_ENDS = (Action.HELD, Action.STOPPED, Action.COMPLETED)
_TAKEN = (Action.LISTED, Action.STARTED, Action.CONTINUED)


class Step(IntEnum):
    """The order of a note's parts in time, whatever their order on the page."""

    LIST = 0
    HISTORY = 1
    CARE = 2
    PLAN = 3
    DISCHARGE = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class DrugStatement:
    key: str
    concept: Concept | None
    label: str
    dose: str
    action: Action
    step: Step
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
    def order(self) -> tuple[datetime, Step]:
        return self.time, self.step


@dataclass(frozen=True, slots=True)
class DrugList:
    """All that the patient takes at one time. It is empty at a discharge that gives no list."""

    keys: frozenset[str]
    step: Step
    evidence: Evidence
    is_complete: bool = True
    is_stale: bool = False  # it was copied, as the note itself or the rest of the record shows
    ended: frozenset[str] = frozenset()  # those of its keys that it marks as held or stopped
    kept_until: datetime = datetime.min  # when the newest of its drugs was first named

    @property
    def order(self) -> tuple[datetime, Step]:
        return self.evidence.time, self.step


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
    by_drug = defaultdict(list)
    members: dict[str, dict[str, DrugStatement]] = defaultdict(dict)
    for each in sorted(statements, key=lambda each: each.order):
        if each.only_if_taken and not any(
            one.action in _TAKEN and one.order < each.order for one in by_drug.get(each.key, ())
        ):
            continue
        by_drug[each.key].append(each)
        for member in members.pop(each.key, {}).values() if each.action in _ENDS else ():
            # A plan that starts meloxicam and stops "anti-inflammatories" means the others.
            if member.order < each.order or each.step is Step.CARE:
                of_it = replace(each, key=member.key, concept=member.concept, label=member.label)
                by_drug[member.key].append(of_it)
        for name in narrow_classes(each.concept):
            same_note = {key: one for key, one in members[name].items() if one.time == each.time}
            members[name] = same_note | {each.key: each}
            if each.action in _ENDS:
                del members[name][each.key]
    return by_drug


def drug_lists(note: SegmentedNote, statements: list[DrugStatement]) -> Iterator[DrugList]:
    for step in (Step.LIST, Step.DISCHARGE):
        sections = [each for each in note.sections(*DRUG_LISTS) if _step(note, each) is step]
        if not sections:
            continue
        listed = [each for each in statements if each.step is step]
        words = " ".join(note.text[each.start : each.end] for each in sections)
        is_complete = not cue("drugs.partial_list").search(words) and any(
            cue("drugs.whole_list").search(each.heading) and not cue("drugs.changes").search(each.heading)
            for each in sections
        )
        is_complete &= sum(each.action not in (Action.STOPPED, Action.HELD) for each in listed) >= (
            _FEWEST_IN_A_COMPLETE_LIST
        )
        if step is Step.DISCHARGE:
            plans = (note.text[each.start : each.end] for each in note.sections(*_PLANS))
            is_complete &= not any(map(cue("drugs.also_home_drugs").search, plans))
        evidence = note.evidence(Span(sections[0].start, sections[0].body))
        is_stale = step is Step.LIST and bool(cue("drugs.stale").search(note.text))
        ended = frozenset(each.key for each in listed if each.action in _ENDS)
        yield DrugList(frozenset(each.key for each in listed), step, evidence, is_complete, is_stale, ended)
    if note.is_discharge_summary:
        yield DrugList(frozenset(), Step.DISCHARGE, note.evidence(Span(0, 0)), is_complete=False)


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
    step = _step(note, section)
    if section.kind is _K.EXAM and cue("drugs.takes_now").search(note.before(mention)):
        step = Step.HISTORY
    if said.concept and said.concept.is_a_class and step is Step.HISTORY and not mention.change:
        return None
    if step is not Step.DISCHARGE and _is_for_home(note, mention):
        step = Step.PLAN if step is not Step.HISTORY or note.is_discharge_summary else step
    if step is Step.CARE and mention.span.overlaps(note.leaving) and _is_for_days_ahead(note, mention):
        step = Step.PLAN
    action = _action(note, mention, section, step)
    is_turned_down = action not in _ENDS and _is_turned_down(note, mention)
    if not (action := Action.STOPPED if is_turned_down else action):
        return None
    when = _when(note, mention, step, action)
    return DrugStatement(
        key=said.concept.id if said.concept else _unlinked_key(mention.text),
        concept=said.concept,
        label=label,
        dose=dose,
        action=action,
        step=step,
        evidence=note.evidence(mention),
        time=note.time,
        when=when,
        until=end_of_course(note, mention, _clause(note, mention), when.start if when else note.time),
        reason=reason_for(note, mention, has_ended=action in (Action.HELD, Action.STOPPED)),
        in_hospital=(step is Step.CARE and (action is not Action.STARTED or note.is_discharge_summary))
        or (step in (Step.CARE, Step.PLAN) and note.is_inpatient),
        is_brief=step is Step.PLAN and _is_brief(note, mention),
        only_if_taken=is_turned_down,
    )


def _is_brief(note: SegmentedNote, mention: EventMention) -> bool:
    """By its words, or as a bare dose that is injected or that stands outside any plan."""
    before = note.before(mention)
    if cue("drugs.brief").search(note.clause_before(mention) + note.quote(_clause(note, mention))):
        return True
    goes_on = mention.change or cue("drugs.taking").search(before) or _is_for_days_ahead(note, mention)
    is_loose = note.section(mention).kind not in _PLANS or cue("drugs.injected").search(mention.label)
    return bool(is_loose and not goes_on)


def _is_turned_down(note: SegmentedNote, mention: EventMention) -> bool:
    before = note.before(mention)
    is_another_matter = mention.assertion in (Assertion.CONDITIONAL, Assertion.SOMEONE_ELSE)
    is_said = cue("drugs.turned_down").search(f"{before}|{note.quote(_clause(note, mention))}")
    return bool(is_said) and not (is_another_matter or cue("drugs.mooted").search(before))


def _is_for_home(note: SegmentedNote, mention: EventMention) -> bool:
    goes_on = cue("drugs.goes_on").match(note.quote(_clause(note, mention)))
    return bool(goes_on or cue("drugs.sent_home").search(note.before(mention)))


def _is_for_days_ahead(note: SegmentedNote, mention: EventMention) -> bool:
    is_regular = any(time.type is TimeType.SET for time in note.times_in(_clause(note, mention)))
    return is_regular or bool(cue("drugs.as_needed").search(mention.label))


def _unlinked_key(name: str) -> str:
    """A brand that the vocabulary lacks is known by its first word, as "Clenil Modulite" is."""
    first, _, _ = name.partition(" ")
    is_a_brand = first.istitle() and not any(
        known_words(each).issuperset(key_words(first)) for each in Domain
    )
    return key_of(first if is_a_brand else name)


def _when(note: SegmentedNote, mention: EventMention, step: Step, action: Action) -> Interval | None:
    """When the action was taken. That a note lists a drug does not say when it was started."""
    stated, time = stated_time(mention), None if mention.time is None else note.tagging.times[mention.time]
    if stated and time and stated.start < note.time:
        if time.type in (TimeType.DATE, TimeType.TIME) and time.earliest and time.latest:
            return Interval(time.earliest, time.latest)
        if time.type is TimeType.DURATION and action not in _ENDS and step < Step.PLAN:
            # "For two years" is no exact count of days.
            return Interval(
                stated.start, stated.start + max(DAY, (stated.end - stated.start).days // 4 * DAY)
            )
    if action in (Action.LISTED, Action.CONTINUED):
        return None
    if step >= Step.PLAN:
        return note.day
    return Interval(mention.earliest, mention.latest) if mention.earliest and mention.latest else None


def _step(note: SegmentedNote, section: Section) -> Step:
    kind = section.kind
    if kind in (_K.DISCHARGE_MEDICATIONS, _K.STOPPED_MEDICATIONS):
        return Step.DISCHARGE
    if kind is _K.MEDICATIONS:  # such a list holds after whatever stands before it
        before = note.sections(
            _K.HOSPITAL_COURSE, _K.ASSESSMENT_PLAN, _K.DISPOSITION, _K.DISCHARGE_MEDICATIONS
        )
        follows_care = any(each.start < section.start for each in before)
        is_alone = note.is_discharge_summary and not note.sections(
            _K.DISCHARGE_MEDICATIONS, _K.HOSPITAL_COURSE
        )
        return Step.DISCHARGE if follows_care or is_alone else Step.LIST
    if kind in (_K.HOME_MEDICATIONS, _K.ADMISSION_MEDICATIONS):
        return Step.LIST
    if kind in _PLANS or section.stage is StayPhase.DISCHARGE:
        return Step.PLAN
    if kind in _OF_THE_VISIT:
        return Step.CARE
    if kind is _K.OTHER or (kind is _K.OPENING and not note.sections(*_PLANS)):
        return Step.CARE if note.is_discharge_summary else Step.PLAN
    return Step.HISTORY


def _action(note: SegmentedNote, mention: EventMention, section: Section, step: Step) -> Action | None:
    before, clause = note.before(mention), _clause(note, mention)
    around, assertion, change = before + note.quote(clause), mention.assertion, mention.change
    is_an_order = assertion in (Assertion.PRESENT, Assertion.PLANNED, Assertion.NEGATED)
    if is_an_order and cue("drugs.paused").search(f"{before}|{note.quote(clause)}"):
        return Action.HELD
    if assertion is Assertion.NEGATED:
        is_struck_off = section.kind is _K.STOPPED_MEDICATIONS or (
            cue("drugs.not_taking").search(around) and not cue("drugs.was_not_taking").search(before)
        )
        return Action.STOPPED if is_struck_off else None
    if not (assertion.happened or assertion is Assertion.PLANNED):
        return None
    lead = note.clause_before(mention)
    if cue("drugs.not_decided").search(lead) or (not change and cue("drugs.only_named").search(lead)):
        return None
    if change is DrugChange.HELD:  # "held on admission, and restarted on day 3"
        return Action.STARTED if cue("drugs.since_resumed").search(note.quote(clause)) else Action.HELD
    if change is DrugChange.STOPPED or (section.kind is _K.STOPPED_MEDICATIONS and not change):
        if cue("drugs.put_off").search(around):
            return Action.CONTINUED
        return Action.COMPLETED if cue("drugs.completed").search(around) else Action.STOPPED
    if cue("drugs.given_up").search(note.quote(clause)):
        return Action.STOPPED
    if ended := _in_the_next_sentence(note, mention):
        return ended
    if cue("drugs.completed_after").search(note.quote(clause)):
        return Action.COMPLETED
    is_listed = section.kind in DRUG_LISTS
    if cue("drugs.only_an_option").match(note.quote(clause)) or cue("drugs.against").search(
        note.quote(clause) if is_listed else around
    ):
        return None
    if is_listed and cue("drugs.used_to").search(note.before(note.first_of_its_list(mention))):
        return Action.STOPPED
    if is_listed and step is Step.LIST and _is_one_injection(note, mention, clause):
        return Action.GIVEN
    if is_listed and step is not Step.CARE:
        if step is Step.LIST:
            return Action.LISTED
        return Action.STARTED if change is DrugChange.STARTED else Action.CONTINUED
    is_for_home = _is_for_home(note, mention)
    is_once = cue("drugs.once").search(around) or cue("drugs.given").match(note.after(mention))
    goes_on = change or cue("drugs.first_dose").search(around)
    is_for_home |= bool(step is Step.PLAN and goes_on) and _is_for_days_ahead(note, mention)
    if (is_once and not is_for_home) or section.kind is _K.HOSPITAL_MEDICATIONS:
        return Action.GIVEN if step is not Step.HISTORY else Action.TAKEN_BEFORE
    if change is DrugChange.STARTED and _is_resumed_at_home(note, mention):
        return Action.STARTED
    if step is Step.HISTORY:
        return _in_the_history(note, mention)
    if step is Step.CARE and not (change and (note.is_discharge_summary or note.is_inpatient)):
        return Action.GIVEN
    if change:
        return Action.STARTED if change is DrugChange.STARTED else Action.CONTINUED
    return Action.STARTED if is_for_home else _in_a_plan(note, mention, clause)


def _is_resumed_at_home(note: SegmentedNote, mention: EventMention) -> bool:
    """Lately, as a clinic note tells it."""
    is_in_hospital = note.is_discharge_summary or note.is_inpatient
    if is_in_hospital or note.section(mention).kind in (_K.HOSPITAL_COURSE, _K.PROCEDURES):
        return False
    sentence = note.sentence(mention)
    is_old = cue("drugs.formerly").search(note.quote(sentence)) or _names_a_day_long_ago(note, sentence)
    is_resumed = cue("drugs.resumed").search(note.clause_before(mention))
    return bool(is_resumed and not is_old) and mention.assertion is Assertion.PRESENT


def _names_a_day_long_ago(note: SegmentedNote, span: Span) -> bool:
    return any(time.latest and note.time - time.latest > _LONG_AGO for time in note.times_in(span))


def _in_a_plan(note: SegmentedNote, mention: EventMention, clause: Span) -> Action | None:
    """What a plan means by a drug of which it names no change."""
    before = note.before(mention)
    if cue("drugs.handed_out").search(before) and _is_for_days_ahead(note, mention):
        return Action.STARTED
    is_long_over = _names_a_day_long_ago(note, clause) and not cue("drugs.taking").search(before)
    if cue("drugs.past_tense").search(before) or mention.assertion is Assertion.HISTORICAL or is_long_over:
        return Action.TAKEN_BEFORE
    has_a_dose = mention.label != mention.text or cue("drugs.bare_dose").match(note.after(mention))
    if has_a_dose or cue("drugs.taking").search(before):
        return Action.CONTINUED
    is_ordered = cue("drugs.ordered").search(note.before(note.first_of_its_list(mention)))
    return (
        Action.CONTINUED if is_ordered and not cue("drugs.remarked_on").match(note.after(mention)) else None
    )


def _in_the_next_sentence(note: SegmentedNote, mention: EventMention) -> Action | None:
    """ "It was stopped" or "Hold it", after a sentence that names no drug before it."""
    earlier = note.events_in(Span(note.sentence(mention).start, mention.start))
    if any(each.kind is EventKind.MEDICATION for each in earlier):
        return None
    words = note.quote(note.next_sentence(mention))
    if cue("drugs.stopped_next").match(words):
        return Action.STOPPED
    return Action.HELD if cue("drugs.held_next").match(words) else None


def _is_one_injection(note: SegmentedNote, mention: EventMention, clause: Span) -> bool:
    """As an endoscopy's report lists them."""
    is_a_dose = cue("drugs.injected").search(mention.label) and cue("drugs.dose").search(mention.label)
    return bool(is_a_dose) and not (note.times_in(clause) or cue("drugs.as_needed").search(mention.label))


def _in_the_history(note: SegmentedNote, mention: EventMention) -> Action:
    before = note.before(mention)
    is_one_dose = cue("drugs.injected").search(mention.label) and not _is_for_days_ahead(note, mention)
    if is_one_dose or cue("drugs.formerly").search(before + note.after(mention)):
        return Action.TAKEN_BEFORE
    if cue("drugs.taking").search(before) and not cue("drugs.past_tense").search(before):
        return Action.LISTED
    if _is_a_prescription_line(note, mention):
        return Action.LISTED
    if mention.change is DrugChange.CONTINUED or (mention.change and not note.sections(*DRUG_LISTS)):
        return Action.LISTED
    return Action.TAKEN_BEFORE


def _is_a_prescription_line(note: SegmentedNote, mention: EventMention) -> bool:
    """A name and its directions, as an item of a list whose heading is not known."""
    above = note.text[max(0, mention.start - 4) : mention.start].rstrip(" -•*·")
    has_directions = mention.label != mention.text and _is_for_days_ahead(note, mention)
    is_told = mention.assertion is not Assertion.PRESENT or cue("drugs.past_tense").search(
        note.after(mention)
    )
    is_past = is_told or note.section(mention).kind in PAST_HISTORIES
    return above.endswith("\n") and has_directions and not is_past


def _clause(note: SegmentedNote, mention: EventMention) -> Span:
    """From a drug's name up to the next drug's."""
    rest = Span(mention.end, note.sentence(mention).end)
    others = (
        each.start
        for each in note.events_in(rest)
        if each.kind is EventKind.MEDICATION and (each.concept is None or each.concept != mention.concept)
    )
    return Span(mention.end, next(others, rest.end))
