"""Code status and death."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import CODE_STATUS, UNDATED_DEATH, CodedEvent, History
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import CodeStatus, Entry, Evidence
from chronotale.core.summary.notes import DAY, SegmentedNote, day_of
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline import name_of

FULL_CODE = "Full code"
_OF_OTHERS = (SectionKind.FAMILY_HISTORY, SectionKind.SOCIAL_HISTORY)
# In the order in which they are named.
_LIMITS = {"dnr": "DNR", "dni": "DNI", "comfort": "comfort care"}


def code_statuses(note: SegmentedNote) -> list[CodeStatus]:
    named = (note.sentence(Span(*m.span())) for m in cue("safety.any_status").finditer(note.text))
    sentences = dict.fromkeys(  # a heading's answer is the sentence after it
        note.next_sentence(each) if each.end <= note.section(each).body else each for each in named
    )
    found: list[CodeStatus] = []
    for sentence in sentences:
        words = note.quote(sentence)
        if note.section(sentence).kind is not SectionKind.FAMILY_HISTORY and (label := _code_status(words)):
            if label == FULL_CODE and any(
                cue(f"safety.{how}").search(words) for how in ("lifted", "full_again")
            ):
                found.clear()  # prose may lift a limit told before it, and a template's field may not
            found.append(_entry(label, note.evidence(sentence), _day_in(note, sentence) or day_of(note.time)))
    return found


def _code_status(words: str) -> str:
    if cue("safety.undecided").search(words):
        return ""
    is_lifted = cue("safety.lifted").search(words)
    words = cue("safety.former").sub(" ", cue("safety.reversed").split(words)[-1])
    limits = [name for key, name in _LIMITS.items() if cue(f"safety.{key}").search(words)]
    if limits:
        return (
            "/".join(limits)
            .replace("/comfort", ", comfort")
            .replace("comfort", "Comfort", limits[0] == "comfort care")
        )
    return FULL_CODE if is_lifted or cue("safety.full").search(words) else ""


def coded_code_statuses(events: Sequence[CodedEvent], now: datetime) -> Iterator[CodeStatus]:
    for event in events:
        if event.end and event.end.known < now and event.end != event.time:
            continue  # it has lapsed
        if event.assertion.happened and (
            event.code.system == CODE_STATUS or event.code.code in ("Z66", "V4986", "304253006")
        ):
            words = event.text or name_of(event.code)
            evidence = Evidence(event.known or datetime.min, coded=event)
            if label := _code_status(words):
                yield _entry(label, evidence, event.time.interval if event.time else None)


def _entry(label: str, evidence: Evidence, since: Interval | None) -> CodeStatus:
    return CodeStatus(key="code status", label=label, status="", evidence=(evidence,), since=since)


def _day_in(note: SegmentedNote, sentence: Span) -> Interval | None:
    """The last day that it names, if that is not still to come."""
    days = (
        day_of(time.earliest)
        for time in reversed(note.times_in(sentence))
        if time.type in (TimeType.DATE, TimeType.TIME) and time.earliest and time.latest
        if time.latest - time.earliest <= DAY and (time.earliest <= note.time or note.time == datetime.min)
    )
    return next(days, None)


def latest_code_status(statuses: Sequence[CodeStatus]) -> CodeStatus | None:
    """Its first evidence is where the present status began. Within a note, a limit outranks "full code"."""
    in_order = sorted(statuses, key=lambda each: (each.evidence[0].time, each.label != FULL_CODE))
    if not in_order:
        return None
    run = [in_order.pop()]
    while in_order and (in_order[-1].label == FULL_CODE) == (run[0].label == FULL_CODE):
        run.append(in_order.pop())
    last = max(run, key=lambda each: (each.evidence[0].time, len(each.label)))
    # "DNR" is no start of a later "DNR, comfort care".
    same = [
        each for each in run if each.label == last.label or each.evidence[0].time == last.evidence[0].time
    ]
    first = min(same, key=lambda each: each.since.start if each.since else datetime.max)
    return replace(last, evidence=tuple(dict.fromkeys(first.evidence + last.evidence)), since=first.since)


def code_status_changes(statuses: Sequence[CodeStatus]) -> list[CodeStatus]:
    """Each status that the notes give, where it began, from the first limit on."""
    changes: list[CodeStatus] = []
    in_order = sorted(statuses, key=lambda each: each.evidence[0].time)
    for _, together in groupby(in_order, key=lambda each: each.evidence[0].time):
        status = latest_code_status(list(together))
        if status and status.label != (changes[-1].label if changes else FULL_CODE):
            changes.append(status)
    return changes


def noted_death(note: SegmentedNote) -> tuple[Entry, Moment | None] | None:
    for found in cue("safety.died").finditer(note.text):
        span = Span(*found.span())
        if note.section(span).kind in _OF_OTHERS or cue("safety.not_the_patient").search(note.before(span)):
            continue
        day = _day_in(note, note.sentence(span))
        entry = Entry(key="death", label="Died", status="", evidence=(note.evidence(span),))
        return entry, Moment.of(day.start.date()) if day else None
    return None


def coded_death(history: History) -> tuple[Entry, Moment | None] | None:
    fatal = next((stay for stay in history.encounters if stay.ended_in_death), None)
    undated = (event for event in history.events if event.code.code == UNDATED_DEATH.code)
    if not (fatal or history.patient.died or any(event.assertion.happened for event in undated)):
        return None
    died = history.patient.died or (fatal.end if fatal else None)
    evidence = Evidence(died.known if died else datetime.min, coded=fatal)
    return Entry(key="death", label="Died", status="", evidence=(evidence,)), died
