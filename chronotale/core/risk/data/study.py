"""A cohort as it is gathered for some tasks, with an account of who was left out and why."""

from collections import Counter
from collections.abc import Sequence

from chronotale.core.records import History
from chronotale.core.risk.data.cohort import CohortPatient, CohortStore
from chronotale.core.risk.data.samples import Exclusion, FollowUp, Sample, Samples
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task


class Study:
    def __init__(self, tasks: Sequence[Task], *, own_splits: bool = False) -> None:
        """`own_splits` says that the user chose the splits."""
        self.store, self.own_splits = CohortStore(tasks), own_splits
        self.cohort: list[CohortPatient] = []  # those with a sample
        self.unlabelled: list[CohortPatient] = []  # those of the training split with none, for pre-training
        self.left_out = {task.name: Counter[Exclusion]() for task in tasks}
        self.labels_after_death = 0
        self.sources: set[str] = set()
        self.remarks: list[str] = []

    @property
    def tasks(self) -> tuple[Task, ...]:
        return self.store.tasks

    def add(
        self, history: History, sequence: EventSequence | None = None, *, paper_cut: bool = False
    ) -> CohortPatient | None:
        """With the samples that follow from the record. Gives nothing for a patient who is of no use."""
        follow_up = FollowUp(history)
        samples = list(map(follow_up.cut_as_in_the_paper if paper_cut else follow_up.samples, self.tasks))
        for task, own in zip(self.tasks, samples, strict=True):
            if not own:
                self.left_out[task.name][follow_up.exclusion(task)] += 1
        return self._add(history, samples, Split.of(history.patient.id), sequence)

    def add_labelled(
        self, history: History, labels: Sequence[Sample], split: Split, sequence: EventSequence | None = None
    ) -> CohortPatient | None:
        """With the user's labels, of which there may be none. One after the patient's death is dropped."""
        (task,) = self.tasks
        alive = set(FollowUp(history).at_risk(task, [label.time for label in labels]))
        samples = Samples.of(label for label in labels if label.time in alive)
        self.labels_after_death += len(labels) - len(samples)
        if not samples:
            self.left_out[task.name][Exclusion.DEAD if labels else Exclusion.NO_LABEL] += 1
        return self._add(history, [samples], split, sequence)

    def _add(
        self, history: History, samples: Sequence[Samples], split: Split, sequence: EventSequence | None
    ) -> CohortPatient | None:
        if not any(samples) and split is not Split.TRAIN:
            return None
        patient = self.store.add(history, samples, split, sequence)
        (self.cohort if any(samples) else self.unlabelled).append(patient)
        return patient
