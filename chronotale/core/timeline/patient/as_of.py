"""Cuts a record down to what was known at a time, so that nothing later can leak into a timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from chronotale.core.mentions import Tagging
from chronotale.core.records import CodedEvent, DrugStatus, Encounter, EventKind, History, Note, Patient

TaggedNotes = Sequence[tuple[Note, Tagging]]


def known_on(history: History, notes: TaggedNotes, time: datetime) -> tuple[History, TaggedNotes]:
    return history_known_on(history, time), notes_known_on(notes, time)


def history_known_on(history: History, time: datetime) -> History:
    """Each record in the version that stood then."""
    patient, stays, events = (
        history.patient,
        {stay.id: stay for stay in history.encounters},
        [*history.events],
    )
    for record, until in reversed(history.superseded):
        if until <= time:
            break
        if isinstance(record, Patient):
            patient = record
        elif isinstance(record, Encounter):
            stays[record.id] = record
        else:
            events.append(replace(record, until=None))
    if len(events) > len(history.events):
        events.sort(key=lambda event: event.time.start if event.time else datetime.min)
    if patient.died and patient.died.known > time:
        patient = replace(patient, died=None)
    begun = sorted((stay for stay in stays.values() if stay.start.known <= time), key=lambda s: s.start.start)
    return History(
        patient,
        tuple(_stay(stay, time) for stay in begun),
        tuple(_event(event, time) for event in events if (event.known_since or datetime.min) <= time),
    )


def notes_known_on(notes: TaggedNotes, time: datetime) -> TaggedNotes:
    """A note with no time cannot be shown to have been written by then, and is left out."""
    return [pair for pair in notes if (written := pair[0].dates.note_time) and written.known <= time]


def record_end(history: History) -> datetime:
    """When the last coded fact became known, or the follow-up ended if that is later."""

    def times() -> Iterator[datetime]:
        yield from filter(None, (event.known_since for event in history.events))
        yield from (event.end.known for event in history.events if event.end and _has_ended(event))
        yield from ((stay.end or stay.start).known for stay in history.encounters)
        yield history.patient.follow_up_end or datetime.min

    return max(times())


def _has_ended(event: CodedEvent) -> bool:
    """Any other end may be only planned, such as that of a supply."""
    return event.status is DrugStatus.STOPPED or event.kind is EventKind.PROBLEM


def _stay(stay: Encounter, time: datetime) -> Encounter:
    return replace(stay, end=None, ended_in_death=False) if stay.end and stay.end.known > time else stay


def _event(event: CodedEvent, time: datetime) -> CodedEvent:
    is_over = event.status in (DrugStatus.STOPPED, DrugStatus.COMPLETED)
    if event.end and event.end.known > time:
        if is_over:
            return replace(event, end=None, status=DrugStatus.ACTIVE, reason=None)
        return replace(event, end=None)
    if (is_over or event.status is DrugStatus.HELD) and not (event.end or event.since):  # since when?
        return replace(event, status=DrugStatus.UNKNOWN, reason=None)
    return event
