"""Why a stored model gives a patient the risk that it does, and what it would give if the record differed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind, History
from chronotale.core.risk.data.sequences import (
    EventSequence,
    EventType,
    Floats,
    in_seconds,
    known_from,
    sequence_events,
)
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.explaining import Explanation, explain
from chronotale.core.risk.fading import fadings
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import Fading
from chronotale.db.models import check_predicts, load_model
from chronotale.db.store import Store


@dataclass(frozen=True, slots=True)
class Edit:
    """Removes all events of a concept, moves them by some days, or adds one."""

    event_type: EventType
    moved_days: int | None = None
    added_at: datetime | None = None
    known_by: datetime = datetime.max  # events that became known after this are left as they are


class Explained(NamedTuple):
    events: list[CodedEvent]  # which the explanation's indices point into; stays' starts and ends among them
    explanation: Explanation


def load_predictor(store: Store, name: str) -> Predictor:
    model = load_model(store, name)
    check_predicts(name, model)
    return Predictor.load(model.settings, model.weights)


def explained(
    predictor: Predictor, history: History, task: str, time: datetime, *, each_event: bool = True
) -> Explained:
    found = explain(predictor, EventSequence.of(history), _task(predictor, task), time, each_event=each_event)
    return Explained(sequence_events(history), found)


def what_if(
    predictor: Predictor, history: History, edits: Iterable[Edit], task: str, times: Sequence[datetime]
) -> Floats:
    """The risks as (times, horizons)."""
    sequence = edited_sequence(history, edits)
    return predictor.risks([sequence], [{_task(predictor, task).name: list(times)}])[0][task]


def edited_sequence(history: History, edits: Iterable[Edit]) -> EventSequence:
    events = sequence_events(history)
    for edit in edits:
        events = _edited(events, edit, history.patient.id)
    return EventSequence.of(History(history.patient, (), tuple(events)))


def fading_of(
    predictor: Predictor, history: History, task: str, time: datetime, event_types: Sequence[EventType]
) -> list[Fading]:
    """How long each type of event counts for, at this patient's age."""
    (age,) = EventSequence.of(History(history.patient, (), ())).ages(in_seconds([time]))
    return fadings(predictor, _task(predictor, task), event_types, age)


def known_event_types(predictor: Predictor) -> list[EventType]:
    """What a what-if can add."""
    return [EventType(key, words, None) for key, words in predictor.codebook.vocabulary.descriptions.items()]


def _task(predictor: Predictor, name: str) -> Task:
    tasks = {task.name: task for task in predictor.tasks}
    if name not in tasks:
        raise ChronotaleError(f"This model has no task named {name}. Choose from {', '.join(tasks)}.")
    return tasks[name]


def _edited(events: list[CodedEvent], edit: Edit, patient_id: str) -> list[CodedEvent]:
    if at := edit.added_at:
        system, _, code = edit.event_type.key.partition("/")
        added = Code(system, code, edit.event_type.description)
        moment = Moment(at, Precision.SECOND)
        return [
            *events,
            CodedEvent(patient_id=patient_id, kind=EventKind.PROBLEM, code=added, time=moment, known=at),
        ]
    shift, changed = timedelta(edit.moved_days or 0), []
    for event in events:
        if EventType.of(event).key != edit.event_type.key or known_from(event) > edit.known_by:
            changed.append(event)
        elif edit.moved_days is not None:
            time = replace(event.time, start=event.time.start + shift) if event.time else None
            known = event.known and event.known + shift
            # The delay with which it became known must not hide an event that still happens in time.
            changed.append(
                replace(
                    event, time=time, known=min(known, edit.known_by) if known and time else known, since=None
                )
            )
    return changed
