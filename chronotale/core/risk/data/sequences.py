"""A patient's coded record as an event sequence. `visible` alone decides what a model may see."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chronotale.core.intervals import Moment
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Sex,
)

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

DAY = 86_400  # times are whole seconds since the year 1, which keeps their differences exact
YEAR = 365.25 * DAY
DEMOGRAPHICS = 4
_USUAL_AGE, _AGE_UNIT = 55, 15  # years
_SECOND = timedelta(seconds=1)

_STAYS = {
    EncounterKind.INPATIENT: "hospital",
    EncounterKind.INTENSIVE_CARE: "intensive care",
    EncounterKind.EMERGENCY: "the emergency department",
}


def seconds(time: datetime) -> int:
    return (time - datetime.min) // _SECOND


def from_seconds(time: int) -> datetime:
    return datetime.min + int(time) * _SECOND


def in_seconds(times: Iterable[datetime]) -> Integers:
    return np.array([seconds(time) for time in times], dtype=np.int64)


def known_from(event: CodedEvent) -> datetime:
    """An order that is written ahead of its start counts from its start."""
    return max(event.known_since or datetime.min, event.time.start if event.time else datetime.min)


def sequence_events(history: History) -> list[CodedEvent]:
    """The coded events, and one for each stay's start and end, in the order in which they became known.

    Corrected and withdrawn versions are among them, so that a risk for an earlier day stays as it was.
    """
    earlier = [record for record, _ in history.superseded if isinstance(record, CodedEvent)]
    return sorted((*history.events, *earlier, *_stay_versions(history)), key=known_from)


class EventType(NamedTuple):
    """What an event is, apart from its time and its value."""

    key: str
    description: str
    unit: str | None

    @staticmethod
    def of(event: CodedEvent) -> "EventType":
        return _event_type(event.group or event.code, event.assertion, event.unit)


@lru_cache(maxsize=2**16)  # so that the sequences of a cohort share their event types
def _event_type(code: Code, assertion: Assertion, unit: str | None) -> EventType:
    key, description = f"{code.system}/{code.code}", code.description or f"{code.system} {code.code}"
    if assertion is not Assertion.PRESENT:
        key, description = f"{key}/{assertion}", f"{assertion.replace('_', ' ')}: {description}"
    return EventType(key, description, unit)


@dataclass(frozen=True, slots=True)
class EventSequence:
    """The arrays have an entry for each of `sequence_events`.

    What becomes known later than an event itself (a drug's stop, a stay's outcome, death) is not here.
    """

    sex: Sex | None
    born: int | None
    event_types: tuple[EventType, ...]
    type_index: Integers  # an index into `event_types`
    value: Floats  # NaN where there is none
    happened: Integers
    known: Integers  # never falls
    new_diagnoses: Integers  # the events that are the first of their diagnosis
    # Each event that was corrected or withdrawn, and from when
    superseded: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))

    @classmethod
    def of(cls, history: History) -> Self:
        events, born = sequence_events(history), history.patient.born
        event_types: dict[EventType, int] = {}
        diagnoses: dict[Code, int] = {}
        for index, event in enumerate(events):
            if event.kind is EventKind.PROBLEM and event.assertion.happened:
                diagnoses.setdefault(event.group or event.code, index)
        type_index = [event_types.setdefault(EventType.of(event), len(event_types)) for event in events]
        happened = [event.time.start if event.time else known_from(event) for event in events]
        return cls(
            sex=history.patient.sex,
            born=(seconds(born.start) + seconds(born.end)) // 2 if born else None,
            event_types=tuple(event_types),
            type_index=np.array(type_index, dtype=np.int64),
            value=np.array([event.value for event in events], dtype=np.float64),
            happened=in_seconds(happened),
            known=in_seconds(map(known_from, events)),
            new_diagnoses=np.array(list(diagnoses.values()), dtype=np.int64),
            superseded=np.array(
                [(index, seconds(event.until)) for index, event in enumerate(events) if event.until], np.int64
            ).reshape(-1, 2),
        )

    def demographics(self, times: Integers) -> Floats:
        """The paper's Z(t), a row for each time: age, whether that is unknown, and sex."""
        return demographics_at(self.ages(times), self.sex)

    def ages(self, times: Integers) -> Floats:
        """In years, or NaN."""
        return (times - (np.nan if self.born is None else self.born)) / YEAR


def demographics_at(ages: Floats, sex: str | None) -> Floats:
    rows = np.zeros((len(ages), DEMOGRAPHICS))
    rows[:, 0], rows[:, 1] = np.nan_to_num((ages - _USUAL_AGE) / _AGE_UNIT), np.isnan(ages)
    rows[:, 2:] = sex == Sex.FEMALE, sex == Sex.MALE
    return rows


def ages_in(demographics: Floats) -> Floats:
    """In years, or NaN."""
    return np.where(demographics[..., 1], np.nan, _USUAL_AGE + _AGE_UNIT * demographics[..., 0])


def visible(sequence: EventSequence, time: int, limit: int) -> Integers:
    """The events that a model may see at `time`: those known by then.

    Of more than `limit`, it sees the latest, and the first record of each older diagnosis. Diagnoses
    push out at most half of the latest. Each time picks from its own past, so this cannot look ahead.
    """
    count = int(np.searchsorted(sequence.known, time, side="right"))
    index, until = sequence.superseded.T
    stands = np.ones(count, dtype=bool)
    stands[index[(index < count) & (until <= time)]] = False
    if stands.sum() <= limit:
        return np.flatnonzero(stands)
    keep = np.zeros(count, dtype=bool)
    diagnoses = sequence.new_diagnoses[sequence.new_diagnoses < count]
    keep[diagnoses[stands[diagnoses]][::-1][: limit // 2]] = True
    keep[np.flatnonzero(stands & ~keep)[keep.sum() - limit :]] = True
    return np.flatnonzero(keep)


def _stay_versions(history: History) -> list[CodedEvent]:
    """An edge that the next version of its stay leaves as it is goes on standing."""
    versions = [(stay, until) for stay, until in history.superseded if isinstance(stay, Encounter)]
    ends: dict[str, datetime | None] = {}
    events: list[CodedEvent] = []
    places: dict[CodedEvent, int] = {}
    for stay, until in (*versions, *((stay, None) for stay in history.encounters)):
        since, ends[stay.id] = ends.get(stay.id), until
        for event in _stay_events(stay) if stay.kind in _STAYS else ():
            if since and event in places and events[places[event]].until == since:
                events[places[event]] = replace(events[places[event]], until=until)
            elif since or until:
                places[event] = len(events)
                events.append(replace(event, since=since, until=until))
            else:
                events.append(event)
    return events


def _stay_events(stay: Encounter) -> list[CodedEvent]:
    def event(edge: str, words: str, time: Moment, days: float | None = None) -> CodedEvent:
        return CodedEvent(
            patient_id=stay.patient_id,
            kind=EventKind.ENCOUNTER,
            code=Code("STAY", f"{stay.kind}-{edge}", f"{words} {_STAYS[stay.kind]}"),
            time=time,
            known=max(time.known, stay.start.known),
            encounter_id=stay.id,
            value=days,
            unit=None if days is None else "days",
        )

    admission = event("start", "Admission to", stay.start)
    if stay.end is None:
        return [admission]
    days = (stay.end.start - stay.start.start) / timedelta(days=1)
    return [admission, event("end", "Discharge from", stay.end, days)]
