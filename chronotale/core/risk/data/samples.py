"""A task's samples for a patient: each prediction time, with its outcome or its censoring."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple, Self

from chronotale.core.records import Assertion, Code, Encounter, EncounterKind, History
from chronotale.core.risk.data.sequences import known_from
from chronotale.core.risk.data.tasks import Task

_LONGEST_RECORD_YEARS = 130  # exports write years such as 1 and 9999 for "unknown"
_LONGEST_SILENCE = timedelta(days=5 * 365)


class Ending(IntEnum):
    CENSORED = 0
    CASE = 1
    DEATH = 2


class Sample(NamedTuple):
    """From `time` the patient was followed for `days`, until `ending`."""

    time: datetime
    days: float
    ending: Ending

    @classmethod
    def labelled(cls, time: datetime, is_case: bool) -> Self:
        """A label that the user gave was followed for all of its task's nominal day."""
        return cls(time, 1, Ending.CASE if is_case else Ending.CENSORED)


class FollowUp:
    """The milestones of one patient's record, from which every task's times and labels follow."""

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
        # A death long after the last record came from a registry, and shows no watch in between.
        watched_until_death = self._died and self._died - last < _LONGEST_SILENCE
        self._last = patient.followed_until or (self._died if self._died and watched_until_death else last)
        if patient.died and patient.died.start <= self._last:  # a death with a date is known as that day ends
            self._last = max(self._last, patient.died.known)

    def at_risk(self, task: Task, times: Sequence[datetime]) -> list[datetime]:
        """Those of `times` at which the patient is known neither to have died nor to have the disease."""
        if task.outcome == "label":  # whoever made the labels chose who is at risk
            return list(times)
        onset, _ = self._onset(task)
        until = min(filter(None, (onset, self._died)), default=datetime.max)
        return [time for time in times if time < until]

    def times(self, task: Task, *, monthly: bool = False) -> list[datetime]:
        """The task's own times: each discharge alive and, for an onset, each 1 January and 1 July.

        A stay's outcome is asked about a set time after each stay begins.

        None is chosen by what comes after it, as a cut just before the onset would be.
        """
        if task.is_of_a_stay:
            return self.at_risk(task, sorted(self._stays_asked_about(task)))
        times = {stay.end.known for stay in self._stays if stay.end and not stay.ended_in_death}
        if task.outcome == "onset" and self._first:
            last_year = min(self._last.year, self._first.year + _LONGEST_RECORD_YEARS)
            years = range(self._first.year, last_year + 1)
            months = range(1, 13) if monthly else (1, 7)
            calendar = (datetime(year, month, 1) for year in years for month in months)
            times |= {time for time in calendar if self._first <= time <= self._last}
        return self.at_risk(task, sorted(times))

    def samples(self, task: Task) -> list[Sample]:
        """A sample for each of the task's own times. Whatever comes first ends it."""
        if task.is_of_a_stay:
            stays = self._stays_asked_about(task)
            return [self._stay_sample(task, time, stays[time]) for time in self.times(task)]
        ends = [(self._last, Ending.CENSORED)]
        if self._died:
            ends.insert(0, (self._died, Ending.DEATH))
        onset, is_new = self._onset(task)
        if onset:
            ends.insert(0, (onset, Ending.CASE if is_new else Ending.CENSORED))
        samples = []
        for time in self.times(task):
            returns = _admissions_after(time, self._stays) if task.outcome == "readmission" else []
            end, ending = min([*returns, *ends], key=lambda pair: pair[0])
            if end < time:
                end, ending = time, Ending.CENSORED
            samples.append(Sample(time, (end - time) / timedelta(days=1), ending))
        return samples

    def cut_as_in_the_paper(self, task: Task) -> list[Sample]:
        """One sample, just before a case's onset or at the end of any other record. That leaks."""
        if task.outcome != "onset":
            return self.samples(task)
        onset, is_new = self._onset(task)
        if onset:
            return (
                [Sample(onset - timedelta(seconds=1), 1, Ending.CASE)]
                if is_new and onset > datetime.min
                else []
            )
        return [Sample(self._last, task.reaches[-1], Ending.CENSORED)] if self._first else []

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
            return Sample(time, 0, Ending.CENSORED)
        if task.outcome == "long_stay":
            return Sample.labelled(time, stay.end.start - stay.start.start > timedelta(task.longer_than_days))
        if task.outcome == "stay_death":
            return Sample.labelled(time, bool(self._died and self._died <= whole.end.known))
        own = (event for event in self._history.events if event.encounter_id in (stay.id, whole.id))
        return Sample.labelled(time, any(e.assertion.happened and task.is_disease(e.code) for e in own))

    def _onset(self, task: Task) -> tuple[datetime | None, bool]:
        """When the disease was first on record, and whether as new. "History of" dates no onset."""
        if task.outcome != "onset":
            return None, False
        records = (record for code, record in self._first_records.items() if task.is_disease(code))
        time, is_history = min(records, default=(None, True))
        return time, not is_history


def _admissions_after(time: datetime, stays: list[Encounter]) -> list[tuple[datetime, Ending]]:
    return [(stay.start.known, Ending.CASE) for stay in stays if stay.start.known > time]
