"""What was planned, advised or pending, and whether a later record shows that it was done."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.qualified import qualified
from chronotale.core.concepts.terms import is_no_event, is_sensitive
from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Span, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.cues import cue, read_asset
from chronotale.core.summary.entries import Due, DueState, Evidence
from chronotale.core.summary.histories import evidence_of
from chronotale.core.summary.notes import DAY, SegmentedNote
from chronotale.core.summary.procedures import names_a_procedure
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline import Item, item_concept

_K = SectionKind
_PLANS = (_K.ASSESSMENT_PLAN, _K.DISPOSITION, _K.INSTRUCTIONS, _K.FOLLOW_UP, _K.PENDING_RESULTS)
_NO_PLANS = (
    _K.FAMILY_HISTORY,
    _K.SOCIAL_HISTORY,
    _K.REVIEW_OF_SYSTEMS,
    _K.ALLERGIES,
    _K.SURGICAL_HISTORY,
    _K.CHIEF_COMPLAINT,
)
_NARRATIVES = (_K.PRESENT_ILLNESS, _K.PAST_HISTORY, _K.HOSPITAL_COURSE, _K.OPENING)
_ACTS = (EventKind.TEST, EventKind.PROCEDURE)
_GRACE = timedelta(days=7)
_LAPSES = timedelta(days=730)  # a plan that nobody has named for so long is left out
_LONGEST_LABEL = 80
ANY_VISIT = "visit"


@dataclass(frozen=True, slots=True)
class Plan:
    key: str
    label: str
    state: DueState
    evidence: Evidence
    when: Interval | None = None
    sites: frozenset[str] = frozenset()
    is_a_visit: bool = False
    in_hospital: bool = False


def plans(note: SegmentedNote) -> Iterator[Plan]:
    for section in note.segmentation.sections:
        if section.kind in _NO_PLANS:
            continue
        for sentence in note.sentences(section):
            words = note.quote(sentence)
            state = _state(words, section.kind)
            is_planned = section.kind in _PLANS or cue("due.ahead").search(words)
            is_a_narrative = section.kind in _NARRATIVES and not sentence.overlaps(note.leaving)
            is_told = is_a_narrative and cue("due.was_planned").search(words)
            if (state or (is_planned and not is_told)) and not cue("due.called_off").search(words):
                found = [
                    *_acts(note, sentence, state, section.kind in _PLANS),
                    *_visits(note, sentence, state, section.kind),
                ]
                yield from found or _in_its_own_words(note, sentence, section.kind)


def _in_its_own_words(note: SegmentedNote, sentence: Span, section: SectionKind) -> Iterator[Plan]:
    """What is pending, or has a day under "Follow-up", though none of its words is known as an event."""
    words, when = note.quote(sentence), _when(note, Span(sentence.start, sentence.start), sentence)
    if awaited := cue("due.awaited").match(words):
        label, state = awaited[str(awaited.lastgroup)], DueState.PENDING
    elif section is _K.FOLLOW_UP and when and not cue("due.no_plan").search(words):
        label, state = _shortened(words), DueState.DUE
    else:
        return
    if not (is_no_event(label) or cue("due.only_if").search(words)):
        key = qualified(label, None, None).key if awaited else ANY_VISIT
        yield Plan(key, label, state, note.evidence(sentence), when, is_a_visit=not awaited)


def _shortened(words: str) -> str:
    label = " ".join(cue("due.aside").split(words)[0].split()).rstrip(".").lstrip("-•*· ")
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL].rpartition(" ")[0] + "…"


def _state(words: str, section: SectionKind) -> DueState | None:
    if cue("due.overdue").search(words):
        return DueState.OVERDUE
    return DueState.PENDING if section is _K.PENDING_RESULTS or cue("due.pending").search(words) else None


def _acts(note: SegmentedNote, sentence: Span, state: DueState | None, in_a_plan: bool) -> Iterator[Plan]:
    for mention in note.events_in(sentence):
        label = mention.label or mention.text
        is_to_do = _is_an_act(mention) and _is_to_do(note, mention, state, in_a_plan)
        if not (is_to_do or _falls_due(note, mention)):
            continue
        said = qualified(label, None, None)
        again = cue("due.again").search(note.before(mention).removesuffix(label.partition(mention.text)[0]))
        yield Plan(
            said.key,
            f"{again[1]} {label}" if again else label,
            state or DueState.DUE,
            note.evidence(mention),
            _when(note, mention.span, sentence),
            said.sites,
            in_hospital=note.is_inpatient and not cue("due.after_discharge").search(note.quote(sentence)),
        )


def _falls_due(note: SegmentedNote, mention: EventMention) -> bool:
    """As a dose or a change of a catheter may."""
    is_done_to = mention.kind in (EventKind.MEDICATION, EventKind.PROCEDURE) and not mention.negated
    return is_done_to and bool(cue("due.falls_due").match(note.after(mention)))


def _is_an_act(mention: EventMention) -> bool:
    """A test or a procedure, but no vital sign, diet or exercise."""
    label = mention.label or mention.text
    if mention.kind is not EventKind.TEST and cue("due.named_as_a_test").search(label):
        return True
    if mention.kind is EventKind.PROCEDURE:
        return names_a_procedure(label) or bool(cue("due.check").search(label))
    is_a_test = mention.kind is EventKind.TEST and mention.value is None
    is_named = not is_no_event(label) or (" " in label and names_a_procedure(label))  # "bone scan"
    return is_a_test and is_named and not cue("due.routine").search(label)


def _is_its_purpose(note: SegmentedNote, mention: EventMention) -> bool:
    """The drug of "eye screening for HCQ", which the encoder can take for a test."""
    is_named_for = note.before(mention).endswith((" for ", " on ")) and bool(
        senses(mention.text, Domain.DRUG)
    )
    earlier = note.events_in(Span(note.sentence(mention).start, mention.start))
    return is_named_for and any(map(_is_an_act, earlier))


def _is_to_do(note: SegmentedNote, mention: EventMention, state: DueState | None, in_a_plan: bool) -> bool:
    before, after = note.before(mention), note.after(mention)
    is_conditional = mention.assertion is Assertion.CONDITIONAL and state is not DueState.PENDING
    if is_conditional or mention.assertion is Assertion.SOMEONE_ELSE or note.is_reported_as_done(mention):
        return False
    if _is_its_purpose(note, mention):
        return False
    if state and not cue("due.reported").match(after):
        return True
    if mention.assertion is Assertion.PLANNED or cue("due.ordered_today").search(before):
        return True
    if cue("problems.transplant").search(mention.label):
        return False  # it heads an item as a diagnosis does
    is_ordered = cue("due.ordered").search(before) or cue("due.ordered_after").match(after)
    is_open = mention.assertion is Assertion.PRESENT and not cue("due.was_done").search(before + "|" + after)
    return bool(in_a_plan and is_ordered and is_open)


def _visits(
    note: SegmentedNote, sentence: Span, state: DueState | None, section: SectionKind
) -> Iterator[Plan]:
    text = note.text[sentence.start : sentence.end]
    asked = cue("due.visit").search(text)
    is_past = cue("due.visited").search(text) or note.is_reported_as_done(Span(sentence.end, sentence.end))
    if is_past or cue("due.only_if").search(text):
        return
    if not (asked or section is _K.FOLLOW_UP or state is DueState.OVERDUE):
        return
    services = list(_services().finditer(text))
    for found in services:
        span = Span(sentence.start + found.start(), sentence.start + found.end())
        name = found[0] if found[0].isupper() and len(found[0]) < 5 else found[0].capitalize()
        what = "referral" if cue("due.referral").search(text) else "follow-up"
        yield Plan(
            str(found.lastgroup),
            name if cue("due.whole_name").search(name) else f"{name} {what}",
            state or DueState.DUE,
            note.evidence(span),
            _when(note, span, sentence),
            is_a_visit=True,
            in_hospital=note.is_inpatient and not cue("due.after_discharge").search(text),
        )
    when = _when(note, Span(sentence.start, sentence.start), sentence)
    if services or any(map(_is_an_act, note.events_in(sentence))):
        return
    if section in _PLANS and (referred := cue("due.referred_for").search(text)):
        key = qualified(referred["what"], None, None).key
        yield Plan(key, " ".join(referred[0].split()), state or DueState.DUE, note.evidence(sentence), when)
    elif asked and (when or cue("due.named").search(text)):
        is_named_first = cue("due.a_visit").match(asked[0]) and len(text[: asked.start()].split()) == 1
        label = _shortened(text[0 if is_named_first else asked.start() :])  # "Surgery clinic in a week"
        yield Plan(ANY_VISIT, label, DueState.DUE, note.evidence(sentence), when, is_a_visit=True)


@cache
def _services() -> re.Pattern[str]:
    services = read_asset("cues")["services"].items()
    return re.compile(rf"(?i)\b(?:{'|'.join(f'(?P<{name}>{words})' for name, words in services)})\b")


def _when(note: SegmentedNote, span: Span, sentence: Span) -> Interval | None:
    """The first time after it in its sentence that lies ahead, or else the last before it."""
    ahead = [
        time
        for time in note.times_in(sentence)
        if time.type in (TimeType.DATE, TimeType.TIME) and time.latest and time.latest > note.time
    ]
    time = next((time for time in ahead if time.start >= span.end), ahead[-1] if ahead else None)
    return Interval(time.earliest or note.time, time.latest) if time and time.latest else None


def visits_shown_by(note: SegmentedNote) -> list[tuple[str, Evidence]]:
    """The services whose note it is, and those that it says have seen the patient."""
    named = (_services().match(note.text, said.end()) for said in cue("due.attended").finditer(note.text))
    shown = {str(found.lastgroup): Span(*found.span()) for found in named if found}
    if not cue("due.no_visit").search(note.title):
        lines = (line for line in note.title.strip().splitlines()[:3] if len(line) < 90)
        own = [ANY_VISIT, *(str(found.lastgroup) for line in lines for found in _services().finditer(line))]
        shown |= dict.fromkeys(own, note.sentence(Span(0, 0)))
    return [(service, note.evidence(span)) for service, span in sorted(shown.items())]


def due_list(
    planned: Iterable[Plan],
    series: Iterable[Sequence[Item]],
    visits: Mapping[str, Sequence[Evidence]],
    discharges: Sequence[datetime],
    now: datetime,
) -> list[Due]:
    """The latest word on each plan counts."""
    latest: dict[tuple[str, frozenset[str]], list[Plan]] = {}
    for plan in sorted(planned, key=lambda plan: plan.evidence.time):
        is_over = plan.in_hospital and any(plan.evidence.time < end for end in discharges)
        if (
            not is_over
            and now - max(plan.evidence.time, plan.when.end if plan.when else datetime.min) < _LAPSES
        ):
            same = (key for key in latest if key[0] == plan.key and (not key[1] or not plan.sites))
            latest.setdefault(next(same, (plan.key, plan.sites)), []).append(plan)
    wanted, done = {key: set(key.split()) for key, _ in latest}, dict[str, list[Item]]()
    for own in (own for own in series if own[-1].kind in _ACTS):
        words = set(item_concept(own[-1]).key.split())
        for key, planned_words in wanted.items():
            if words == planned_words or (len(words) > 1 and words < planned_words):  # "MRSA (nares) swab"
                done.setdefault(key, []).extend(own)
    found = [
        _entry(own, _done(own[-1], done.get(key, ()), visits.get(key, ())), now)
        for (key, _), same in latest.items()
        for own in (_by_day(same) if key == ANY_VISIT else [same])
    ]
    # A visit and a procedure can be one plan, as "staple removal" is.
    once = {due.label.lower(): due for due in sorted(found, key=lambda due: due.status is DueState.DONE)}
    return sorted(once.values(), key=_urgency)


def _by_day(visits: list[Plan]) -> list[list[Plan]]:
    """Visits with no known service are one plan, unless the last note gives them different days."""
    last = [each for each in visits if each.evidence.note_id == visits[-1].evidence.note_id]
    further = list({each.when: each for each in last if each.when}.values())[1:]
    others = [[replace(each, key=f"{ANY_VISIT} {each.label}")] for each in further]
    return [[each for each in visits if all(each.when != one.when for one in further)], *others]


def _done(plan: Plan, items: Iterable[Item], visits: Iterable[Evidence]) -> Evidence | None:
    """A test done well before it was due is another one."""
    planned = plan.evidence.time
    soonest = (
        planned + (plan.when.start - planned) / 2 if plan.when and plan.when.start > planned else planned
    )
    if plan.is_a_visit:
        return next((each for each in visits if each.time > max(soonest, planned + DAY / 2)), None)
    for item in items:
        sites, evidence = item_concept(item).sites, evidence_of(item)[-1]
        is_a_result = plan.state is DueState.PENDING and evidence.time > planned
        is_later = evidence.time > planned and item.latest and (item.earliest or item.latest) >= soonest - DAY
        if (is_a_result or is_later) and (not plan.sites or not sites or plan.sites & sites):
            return evidence
    return None


def _entry(own: list[Plan], done: Evidence | None, now: datetime) -> Due:
    plan = own[-1]
    same_note = [each for each in own if each.evidence.note_id == plan.evidence.note_id]
    when = next((each.when for each in same_note if each.when), None)
    entry = Due(
        key=" ".join([plan.key, *sorted(plan.sites)]),
        label=max((each.label for each in same_note), key=len),
        status=min((each.state for each in same_note), key=list(DueState).index),
        evidence=tuple(dict.fromkeys([own[0].evidence, plan.evidence])),
        when=when,
        sensitive=is_sensitive(plan.label),
    )
    if done:
        return replace(entry, status=DueState.DONE, evidence=(plan.evidence, done))
    return replace(entry, status=DueState.OVERDUE) if when and when.end + _GRACE < now else entry


def _urgency(due: Due) -> tuple[bool, bool, timedelta, int]:
    """What was named last matters most, and a routine visit least."""
    age = datetime.max - due.evidence[-1].time
    return due.status is DueState.DONE, due.key == ANY_VISIT, age, list(DueState).index(DueState(due.status))
