"""A task's samples for a patient: each prediction time, with its outcome or its censoring."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from chronotale.core.records import Assertion, Code, Encounter, EncounterKind, History
from chronotale.core.risk.data.sequences import (
    DAY,
    Floats,
    Integers,
    from_seconds,
    in_seconds,
    known_from,
    seconds,
)
from chronotale.core.risk.data.tasks import Task

_LONGEST_RECORD_YEARS = 130  # exports write years such as 1 and 9999 for "unknown"
_LONGEST_SILENCE = timedelta(days=5 * 365)


class Status(IntEnum):
    """How a sample's follow-up ended."""

    CENSORED = 0
    CASE = 1
    DEATH = 2


class Exclusion(StrEnum):
    """Why a patient has no sample."""

    PREVALENT = "had the disease already"
    DEAD = "had died"
    NO_TIME = "had no time to predict at"
    NO_LABEL = "had no label"


class Sample(NamedTuple):
    """From `time` the patient was followed for `days`."""

    time: datetime
    days: float
    status: Status

    @classmethod
    def labelled(cls, time: datetime, is_case: bool) -> Self:
        """A yes or no counts as one whole day of follow-up; see `Task.output_days`."""
        return cls(time, 1, Status.CASE if is_case else Status.CENSORED)


@dataclass(frozen=True, slots=True)
class Samples:
    """Samples of one task, as an array for each field. A long life has hundreds."""

    times: Integers
    days: Floats
    status: Integers

    @classmethod
    def of(cls, samples: Iterable[Sample]) -> Self:
        times, days, status = tuple(zip(*samples, strict=True)) or ((), (), ())
        return cls(in_seconds(times), np.array(days, dtype=np.float64), np.array(status, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Sample]:
        for time, days, status in zip(self.times, self.days, self.status, strict=True):
            yield Sample(from_seconds(time), float(days), Status(status))

    def select(self, rows: Integers) -> "Samples":
        return Samples(self.times[rows], self.days[rows], self.status[rows])


class FollowUp:
    """A patient's first and last records, onsets and death, from which each task's samples follow."""

    def __init__(self, history: History) -> None:
        patient = history.patient
        self._stays = [stay for stay in history.encounters if stay.kind is EncounterKind.INPATIENT]
        self._history = history
        # For each code, when it was first on record, and whether only as a "history of".
        self._first_records: dict[Code, tuple[datetime, bool]] = {}
        for event in history.events:
            if event.assertion.happened:
                record = known_from(event), event.assertion is Assertion.HISTORICAL
                self._first_records[event.code] = min(record, self._first_records.get(event.code, record))

        deaths = [stay.end.known for stay in history.encounters if stay.ended_in_death and stay.end]
        self._died = min([*deaths, patient.died.known] if patient.died else deaths, default=None)

        recorded = [known_from(event) for event in history.events if event.known or event.time]
        recorded += [edge.known for stay in history.encounters for edge in (stay.start, stay.end) if edge]
        self._first = min(recorded, default=None)
        last = max(recorded, default=datetime.min)
        # A death long after the last record came from a registry. Nobody followed the patient in between.
        followed_until_death = self._died and self._died - last < _LONGEST_SILENCE
        self.last_record = patient.followed_until or (
            self._died if self._died and followed_until_death else last
        )
        if (
            patient.died and patient.died.start <= self.last_record
        ):  # a death with only a date is known at midnight
            self.last_record = max(self.last_record, patient.died.known)

    def at_risk(self, task: Task, times: Sequence[datetime]) -> list[datetime]:
        """Those of `times` at which the patient is known neither to have died nor to have the disease."""
        until = self._at_risk_until(task)
        return [time for time in times if time < until]

    def times(self, task: Task, *, monthly: bool = False) -> list[datetime]:
        """The task's own times: each discharge alive and, for an onset, each 1 January and 1 July.

        A stay's outcome is predicted a set time after each stay begins. No time depends on what happens
        after it, as a cut just before the onset would.
        """
        return list(map(from_seconds, self._times(task, monthly)))

    def samples(self, task: Task) -> Samples:
        """One for each of the task's own times. It ends at the outcome, at death or with the record."""
        if task.is_of_a_stay:
            stays = self._stays_asked_about(task)
            return Samples.of(self._stay_sample(task, time, stays[time]) for time in self.times(task))
        onset, is_new = self.onset(task)
        ends = [
            (onset, Status.CASE if is_new else Status.CENSORED),
            (self._died, Status.DEATH),
            (self.last_record, Status.CENSORED),
        ]
        end, status = min(((seconds(end), status) for end, status in ends if end), key=lambda pair: pair[0])
        times = self._times(task, monthly=False)
        ended, statuses = np.full(len(times), end), np.full(len(times), status)
        if task.outcome == "readmission":
            admissions = np.sort(in_seconds([*(stay.start.known for stay in self._stays), datetime.max]))
            following = admissions[np.searchsorted(admissions[:-1], times, side="right")]
            ended, statuses = np.minimum(following, end), np.where(following <= end, Status.CASE, status)
        return Samples(
            times, (ended - times).clip(min=0) / DAY, np.where(ended < times, Status.CENSORED, statuses)
        )

    def cut_as_in_the_paper(self, task: Task) -> Samples:
        """One sample, just before a case's onset or at the end of any other record. That leaks the label."""
        if task.outcome != "onset":
            return self.samples(task)
        onset, is_new = self.onset(task)
        if onset and is_new and onset > datetime.min:
            return Samples.of([Sample(onset - timedelta(seconds=1), 1, Status.CASE)])
        if self._first and not onset:
            return Samples.of([Sample(self.last_record, task.output_days[-1], Status.CENSORED)])
        return Samples.of([])

    def exclusion(self, task: Task) -> Exclusion:
        """The reason, for a patient who has no sample of the task."""
        onset, _ = self.onset(task)
        if onset and onset <= (self._died or onset):
            return Exclusion.PREVALENT
        could_predict = task.outcome in ("onset", "label") or self._stays
        return Exclusion.DEAD if self._died and could_predict else Exclusion.NO_TIME

    def onset(self, task: Task) -> tuple[datetime | None, bool]:
        """When the disease was first on record, and whether as new. "History of" dates no onset."""
        if task.outcome != "onset":
            return None, False
        records = (record for code, record in self._first_records.items() if task.is_disease(code))
        time, is_history = min(records, default=(None, True))
        return time, not is_history

    def _at_risk_until(self, task: Task) -> datetime:
        return min(filter(None, (self.onset(task)[0], self._died)), default=datetime.max)

    def _times(self, task: Task, monthly: bool) -> Integers:
        if task.is_of_a_stay:
            times = in_seconds(self._stays_asked_about(task))
        else:
            times = in_seconds(stay.end.known for stay in self._stays if stay.end and not stay.ended_in_death)
        if task.outcome == "onset" and self._first:
            last_year = min(self.last_record.year, self._first.year + _LONGEST_RECORD_YEARS)
            calendar = _calendar(self._first.year, last_year, monthly)
            within = (seconds(self._first) <= calendar) & (calendar <= seconds(self.last_record))
            times = np.concatenate([times, calendar[within]])
        return np.unique(times[times < seconds(self._at_risk_until(task))])

    def _stays_asked_about(self, task: Task) -> dict[datetime, Encounter]:
        later = timedelta(hours=task.after_hours)
        stays = {
            stay.start.known + later: stay for stay in self._history.encounters if stay.kind is task.stay
        }
        return {time: stay for time, stay in stays.items() if not stay.end or stay.end.known > time}

    def _stay_sample(self, task: Task, time: datetime, stay: Encounter) -> Sample:
        """An intensive care stay has the deaths and diagnoses of the admission that it lies in."""
        whole = next((each for each in self._stays if each.id == stay.part_of), stay)
        if not (stay.end and whole.end):
            return Sample(time, 0, Status.CENSORED)
        if task.outcome == "long_stay":
            return Sample.labelled(time, stay.end.start - stay.start.start > timedelta(task.longer_than_days))
        if task.outcome == "stay_death":
            return Sample.labelled(time, bool(self._died and self._died <= whole.end.known))
        own = (event for event in self._history.events if event.encounter_id in (stay.id, whole.id))
        return Sample.labelled(time, any(e.assertion.happened and task.is_disease(e.code) for e in own))


def outline(history: History) -> History:
    """The few events from which a `FollowUp` gets the same times, onsets and end as from all of them."""
    events = sorted(history.events, key=known_from)
    dated = [event for event in events if event.known or event.time]
    firsts = {(event.code, event.assertion): event for event in reversed(events)}
    return History(history.patient, history.encounters, (*firsts.values(), *dated[:1], *dated[-1:]))


@cache
def _calendar(first_year: int, last_year: int, monthly: bool) -> Integers:
    years, months = range(first_year, last_year + 1), range(1, 13) if monthly else (1, 7)
    return in_seconds(datetime(year, month, 1) for year in years for month in months)
