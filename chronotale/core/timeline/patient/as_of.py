"""Cuts a record down to what was known at a time, so that nothing later can leak into a timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from chronotale.core.mentions import Tagging
from chronotale.core.records import CodedEvent, DrugStatus, Encounter, History, Note

TaggedNotes = Sequence[tuple[Note, Tagging]]


def known_on(history: History, notes: TaggedNotes, time: datetime) -> tuple[History, TaggedNotes]:
    return history_known_on(history, time), notes_known_on(notes, time)


def history_known_on(history: History, time: datetime) -> History:
    patient = history.patient
    if patient.died and patient.died.known > time:
        patient = replace(patient, died=None)
    stays = tuple(_stay(stay, time) for stay in history.encounters if stay.start.known <= time)
    events = tuple(_event(event, time) for event in history.events if not event.known or event.known <= time)
    return History(patient, stays, events)


def notes_known_on(notes: TaggedNotes, time: datetime) -> TaggedNotes:
    """A note with no time cannot be shown to have been written by then, and is left out."""
    return [pair for pair in notes if (written := pair[0].dates.note_time) and written.known <= time]


def record_end(history: History, notes: TaggedNotes) -> datetime:
    """When the last fact became known."""

    def times() -> Iterator[datetime]:
        yield from (event.known for event in history.events if event.known)
        yield from ((stay.end or stay.start).known for stay in history.encounters)
        yield from (note.dates.note_time.known for note, _ in notes if note.dates.note_time)

    return max(times(), default=datetime.min)


def _stay(stay: Encounter, time: datetime) -> Encounter:
    return replace(stay, end=None, ended_in_death=False) if stay.end and stay.end.known > time else stay


def _event(event: CodedEvent, time: datetime) -> CodedEvent:
    if event.end and event.end.known > time:
        return replace(
            event, end=None, status=DrugStatus.ACTIVE if event.status is DrugStatus.STOPPED else event.status
        )
    if event.status in (DrugStatus.STOPPED, DrugStatus.HELD) and not event.end:  # nothing says since when
        return replace(event, status=DrugStatus.UNKNOWN)
    return event
