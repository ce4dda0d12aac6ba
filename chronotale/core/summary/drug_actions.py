"""What the words around a drug's name say was done with it."""

from enum import Enum, IntEnum, auto

from chronotale.core.mentions import DrugChange, EventMention, Span, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.notes import DAY, SegmentedNote
from chronotale.core.text.sections import DRUG_LISTS, PAST_HISTORIES, Section, SectionKind

_K = SectionKind
PLANS = (_K.ASSESSMENT_PLAN, _K.DISPOSITION, _K.INSTRUCTIONS, _K.FOLLOW_UP, _K.DIAGNOSES)
_LONG_AGO = 90 * DAY


class Action(Enum):
    LISTED = auto()  # said to be taken, in words that may be copied from an older note
    STARTED = auto()
    CONTINUED = auto()
    HELD = auto()
    STOPPED = auto()
    COMPLETED = auto()
    GIVEN = auto()  # during a stay or a visit
    TAKEN_BEFORE = auto()  # with no word on whether it still is


class NotePart(IntEnum):
    """The order of a note's parts in time, whatever their order on the page."""

    LIST = 0
    HISTORY = 1
    CARE = 2
    PLAN = 3
    DISCHARGE = 4


def action_on(note: SegmentedNote, mention: EventMention, section: Section, part: NotePart) -> Action | None:
    before, clause = note.before(mention), drug_clause(note, mention)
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
    if is_listed and part is NotePart.LIST and _is_one_injection(note, mention, clause):
        return Action.GIVEN
    if is_listed and part is not NotePart.CARE:
        if part is NotePart.LIST:
            return Action.LISTED
        return Action.STARTED if change is DrugChange.STARTED else Action.CONTINUED
    is_for_home = goes_home(note, mention)
    is_once = cue("drugs.once").search(around) or cue("drugs.given").match(note.after(mention))
    goes_on = change or cue("drugs.first_dose").search(around)
    is_for_home |= bool(part is NotePart.PLAN and goes_on) and is_for_days_ahead(note, mention)
    if (is_once and not is_for_home) or section.kind is _K.HOSPITAL_MEDICATIONS:
        return Action.GIVEN if part is not NotePart.HISTORY else Action.TAKEN_BEFORE
    if change is DrugChange.STARTED and _is_resumed_at_home(note, mention):
        return Action.STARTED
    if part is NotePart.HISTORY:
        return _in_the_history(note, mention)
    if part is NotePart.CARE and not (change and (note.is_discharge_summary or note.is_inpatient)):
        return Action.GIVEN
    if change:
        return Action.STARTED if change is DrugChange.STARTED else Action.CONTINUED
    return Action.STARTED if is_for_home else _in_a_plan(note, mention, clause)


def is_turned_down(note: SegmentedNote, mention: EventMention) -> bool:
    before = note.before(mention)
    is_another_matter = mention.assertion in (Assertion.CONDITIONAL, Assertion.SOMEONE_ELSE)
    is_said = cue("drugs.turned_down").search(f"{before}|{note.quote(drug_clause(note, mention))}")
    return bool(is_said) and not (is_another_matter or cue("drugs.mooted").search(before))


def is_brief(note: SegmentedNote, mention: EventMention) -> bool:
    """By its words, or as a bare dose that is injected or that stands outside any plan."""
    before = note.before(mention)
    if cue("drugs.brief").search(note.clause_before(mention) + note.quote(drug_clause(note, mention))):
        return True
    goes_on = mention.change or cue("drugs.taking").search(before) or is_for_days_ahead(note, mention)
    is_loose = note.section(mention).kind not in PLANS or cue("drugs.injected").search(mention.label)
    return bool(is_loose and not goes_on)


def goes_home(note: SegmentedNote, mention: EventMention) -> bool:
    goes_on = cue("drugs.goes_on").match(note.quote(drug_clause(note, mention)))
    return bool(goes_on or cue("drugs.sent_home").search(note.before(mention)))


def is_for_days_ahead(note: SegmentedNote, mention: EventMention) -> bool:
    is_regular = any(time.type is TimeType.SET for time in note.times_in(drug_clause(note, mention)))
    return is_regular or bool(cue("drugs.as_needed").search(mention.label))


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
    if cue("drugs.handed_out").search(before) and is_for_days_ahead(note, mention):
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
    is_one_dose = cue("drugs.injected").search(mention.label) and not is_for_days_ahead(note, mention)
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
    has_directions = mention.label != mention.text and is_for_days_ahead(note, mention)
    is_told = mention.assertion is not Assertion.PRESENT or cue("drugs.past_tense").search(
        note.after(mention)
    )
    is_past = is_told or note.section(mention).kind in PAST_HISTORIES
    return above.endswith("\n") and has_directions and not is_past


def drug_clause(note: SegmentedNote, mention: EventMention) -> Span:
    """From a drug's name up to the next drug's."""
    rest = Span(mention.end, note.sentence(mention).end)
    others = (
        each.start
        for each in note.events_in(rest)
        if each.kind is EventKind.MEDICATION and (each.concept is None or each.concept != mention.concept)
    )
    return Span(mention.end, next(others, rest.end))
