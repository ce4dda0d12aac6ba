"""The patients that a model learns from, with their samples and their splits. Their records stay on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chronotale.core.records import History, Sex
from chronotale.core.risk.data.columns import Columns
from chronotale.core.risk.data.samples import FollowUp, Samples, Status
from chronotale.core.risk.data.sequences import YEAR, EventSequence, EventType, Floats, Integers
from chronotale.core.risk.data.splits import Split, stable_hash
from chronotale.core.risk.data.tasks import Task

FOLDS = 5
_SEQUENCE = ("type_index", "value", "happened", "known", "new_diagnoses", "superseded")
_SAMPLES = ("times", "days", "status")


class CohortStore:
    """Holds the event sequences and the samples of a cohort in columns."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tuple(tasks)
        self.digest = hashlib.sha256()  # of all that training reads
        self._columns = Columns()
        self._event_types: list[EventType] = []
        self._numbers: dict[EventType, int] = {}
        self._name_sets: dict[frozenset[str], frozenset[str]] = {}

    def add(
        self,
        history: History,
        samples: Sequence[Samples] | None = None,
        split: Split | None = None,
        sequence: EventSequence | None = None,
    ) -> "CohortPatient":
        """By default the samples (for each task), the split and the sequence all follow from `history`."""
        patient, sequence = history.patient, sequence or EventSequence.of(history)
        if samples is None:
            follow_up = FollowUp(history)
            samples = [follow_up.samples(task) for task in self.tasks]
        times = np.unique(np.concatenate([np.empty(0, np.int64), *(own.times for own in samples)]))
        days = np.full((len(times), len(samples)), np.nan, dtype=np.float32)
        status = np.zeros(days.shape, dtype=np.int8)
        for column, own in enumerate(samples):
            rows = np.searchsorted(times, own.times)
            days[rows, column], status[rows, column] = own.days, own.status
        arrays = {name: getattr(sequence, name) for name in _SEQUENCE}
        arrays |= {"event_types": self._numbered(sequence), "times": times, "days": days, "status": status}
        split = split or Split.of(patient.id)
        self.digest.update(repr((patient.id, split, sequence.sex, sequence.born)).encode())
        for array in arrays.values():
            self.digest.update(array.tobytes())
        in_time = days <= [task.output_days[-1] for task in self.tasks]
        return CohortPatient(
            store=self,
            row=self._columns.append(arrays),
            id_hash=stable_hash(patient.id) % 10**15,
            split=split,
            synthetic=patient.synthetic,
            sex=sequence.sex,
            born=sequence.born,
            time_count=len(times),
            eligible_for=self._names((~np.isnan(days)).any(0)),
            case_of=self._names((in_time & (status == Status.CASE)).any(0)),
            died_before=self._names((in_time & (status == Status.DEATH)).any(0)),
        )

    def sequence(self, patient: "CohortPatient") -> EventSequence:
        arrays = self._columns.read(patient.row, (*_SEQUENCE, "event_types"))
        event_types = tuple(self._event_types[number] for number in arrays.pop("event_types").tolist())
        arrays["superseded"] = arrays["superseded"].reshape(-1, 2)
        return EventSequence(patient.sex, patient.born, event_types, **arrays)

    def samples(self, patient: "CohortPatient") -> tuple[Integers, NDArray[np.float32], NDArray[np.int8]]:
        """The times (n), and each task's days and status (n, tasks). Days are NaN where it has no sample."""
        times, days, status = self._columns.read(patient.row, _SAMPLES).values()
        days, status = (each.reshape(len(times), len(self.tasks)) for each in (days, status))
        if patient.kept == 1:
            return times, days, status
        dropped = np.random.default_rng(patient.id_hash).random((len(times), 1)) >= patient.kept
        days = np.where(dropped & [task.outcome == "onset" for task in self.tasks], np.nan, days)
        asked = ~np.isnan(days).all(1)
        return times[asked], days[asked], status[asked]

    def _numbered(self, sequence: EventSequence) -> Integers:
        for event_type in sequence.event_types:
            if event_type not in self._numbers:
                self._numbers[event_type] = len(self._event_types)
                self._event_types.append(event_type)
                self.digest.update(repr(event_type).encode())
        return np.array([self._numbers[event_type] for event_type in sequence.event_types], dtype=np.int64)

    def _names(self, marks: NDArray[np.bool_] | np.bool_) -> frozenset[str]:
        """Of the marked tasks. Patients share equal sets, to save memory."""
        names = frozenset(self.tasks[column].name for column in np.flatnonzero(marks))
        return self._name_sets.setdefault(names, names)


@dataclass(frozen=True, slots=True, kw_only=True)
class CohortPatient:
    store: CohortStore
    row: int
    id_hash: int  # seeds whatever is drawn at random for this patient
    split: Split
    synthetic: bool
    sex: Sex | None
    born: int | None
    time_count: int  # of the times at which any task has a sample, before thinning
    # These name tasks. The last two count only what came within a sample's longest horizon.
    eligible_for: frozenset[str]
    case_of: frozenset[str]
    died_before: frozenset[str]
    kept: float = 1.0  # the share of an onset's samples that thinning leaves

    @property
    def sequence(self) -> EventSequence:
        return self.store.sequence(self)

    @property
    def times(self) -> Integers:
        return self.store.samples(self)[0]


@dataclass(frozen=True, slots=True)
class SampleTable:
    """A row for each time at which any task has a sample of these patients."""

    patients: Sequence[CohortPatient]
    patient: Integers  # an index into `patients`
    times: Integers
    days: NDArray[np.float32]  # (rows, the store's tasks)
    status: NDArray[np.int8]

    @classmethod
    def of(cls, patients: Sequence[CohortPatient], store: CohortStore) -> Self:
        empty = (np.empty(0, np.int64), *(np.empty((0, len(store.tasks)), kind) for kind in ("f4", "i1")))
        times, days, status = zip(empty, *map(store.samples, patients), strict=True)
        patient = np.repeat(np.arange(len(patients)), [len(own) for own in times[1:]])
        return cls(patients, patient, *map(np.concatenate, (times, days, status)))

    def rows(self, task: Task) -> Integers:
        return np.flatnonzero(~np.isnan(self.days[:, self._column(task)]))

    def samples(self, task: Task) -> Samples:
        column = self._column(task)
        every = Samples(self.times, self.days[:, column].astype(float), self.status[:, column].astype(int))
        return every.select(self.rows(task))

    @property
    def ages(self) -> Floats:
        """In years, or NaN."""
        born = np.array([patient.born for patient in self.patients], dtype=float)
        return np.asarray((self.times - born[self.patient]) / YEAR)

    def questions(self) -> Iterator[tuple[EventSequence, Integers]]:
        """Each patient's sequence and times."""
        starts = np.searchsorted(self.patient, np.arange(len(self.patients) + 1))
        for patient, start, end in zip(self.patients, starts, starts[1:], strict=False):
            yield patient.sequence, self.times[start:end]

    def _column(self, task: Task) -> int:
        return self.patients[0].store.tasks.index(task) if self.patients else 0


def of_split(cohort: Sequence[CohortPatient], split: Split) -> list[CohortPatient]:
    return [patient for patient in cohort if patient.split is split]


def cases(patients: Sequence[CohortPatient], task: Task) -> int:
    return sum(task.name in patient.case_of for patient in patients)


def eligible(patients: Sequence[CohortPatient], task: Task) -> int:
    return sum(task.name in patient.eligible_for for patient in patients)


def thinned(cohort: Sequence[CohortPatient], a_patient: float) -> Sequence[CohortPatient]:
    """Keeps every onset sample with the same probability. A cap for each patient would favour short lives."""
    kept = a_patient * len(cohort) / max(1, sum(patient.time_count for patient in cohort))
    return cohort if kept >= 1 else [replace(patient, kept=min(kept, patient.kept)) for patient in cohort]


def at_most(patients: Sequence[CohortPatient], count: int) -> list[CohortPatient]:
    """A random choice, in random order, that is the same every time."""
    return sorted(patients, key=lambda patient: patient.id_hash)[:count]


def fold(cohort: Sequence[CohortPatient], number: int) -> list[CohortPatient]:
    """The cohort with one fifth held out. Its tuning split stays, less that fifth."""

    def split(patient: CohortPatient) -> Split:
        if patient.id_hash // 10 % FOLDS == number:
            return Split.HELD_OUT
        return Split.TUNING if patient.split is Split.TUNING else Split.TRAIN

    return [replace(patient, split=split(patient)) for patient in cohort]
