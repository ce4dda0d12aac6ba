"""The patients that a model learns from, with their samples and their splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from chronotale.core.records import History
from chronotale.core.risk.data.samples import Ending, FollowUp, Sample
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split, stable_hash
from chronotale.core.risk.data.tasks import Task

FOLDS = 5


@dataclass(frozen=True, slots=True)
class CohortPatient:
    id_hash: int  # for whatever is decided by chance
    split: Split
    synthetic: bool
    sequence: EventSequence
    samples: dict[str, list[Sample]]  # by task name

    @classmethod
    def of(cls, history: History, tasks: Sequence[Task], *, paper_cut: bool = False) -> Self:
        follow_up, patient = FollowUp(history), history.patient
        samples = {
            task.name: follow_up.cut_as_in_the_paper(task) if paper_cut else follow_up.samples(task)
            for task in tasks
        }
        return cls(
            stable_hash(patient.id),
            Split.of(patient.id),
            patient.synthetic,
            EventSequence.of(history),
            samples,
        )

    @classmethod
    def labelled(cls, history: History, task: Task, samples: list[Sample], split: Split) -> Self:
        patient = history.patient
        return cls(
            stable_hash(patient.id), split, patient.synthetic, EventSequence.of(history), {task.name: samples}
        )

    def times(self, task: Task) -> list[datetime]:
        return [sample.time for sample in self.samples[task.name]]

    @property
    def all_times(self) -> list[datetime]:
        return sorted({sample.time for samples in self.samples.values() for sample in samples})

    def is_case(self, task: Task) -> bool:
        reach = task.reaches[-1]
        return any(one.ending is Ending.CASE and one.days <= reach for one in self.samples[task.name])


def of_split(cohort: Sequence[CohortPatient], split: Split) -> list[CohortPatient]:
    return [patient for patient in cohort if patient.split is split]


def cases(patients: Sequence[CohortPatient], task: Task) -> int:
    return sum(patient.is_case(task) for patient in patients)


def eligible(patients: Sequence[CohortPatient], task: Task) -> int:
    return sum(bool(patient.samples[task.name]) for patient in patients)


def thinned(
    cohort: Sequence[CohortPatient], tasks: Sequence[Task], a_patient: int, seed: int
) -> Sequence[CohortPatient]:
    """Each onset's sample stays with one chance for all. A cap for each patient would favour short lives."""
    onsets = [task.name for task in tasks if task.outcome == "onset"]
    most = max((sum(len(patient.samples[name]) for patient in cohort) for name in onsets), default=0)
    if most <= a_patient * len(cohort):
        return cohort
    below = 2**32 * a_patient * len(cohort) / most

    def thin(patient: CohortPatient) -> CohortPatient:
        kept = {
            time
            for time in patient.all_times
            if stable_hash(f"{patient.id_hash} {seed} {time}") % 2**32 < below
        }
        fewer = {name: [one for one in patient.samples[name] if one.time in kept] for name in onsets}
        return replace(patient, samples=patient.samples | fewer)

    return list(map(thin, cohort))


def fold(cohort: Sequence[CohortPatient], number: int) -> list[CohortPatient]:
    """The cohort with one fifth held out. Its tuning split stays, less that fifth."""

    def split(patient: CohortPatient) -> Split:
        if patient.id_hash // 10 % FOLDS == number:
            return Split.HELD_OUT
        return Split.TUNING if patient.split is Split.TUNING else Split.TRAIN

    return [replace(patient, split=split(patient)) for patient in cohort]
