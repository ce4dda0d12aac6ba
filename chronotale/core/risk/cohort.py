"""The patients that a model learns from, with their samples and their splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from chronotale.core.records import History
from chronotale.core.risk.charts import Chart
from chronotale.core.risk.samples import Course, Ending, Sample
from chronotale.core.risk.splits import Split
from chronotale.core.risk.tasks import Task


@dataclass(frozen=True, slots=True)
class Member:
    split: Split
    synthetic: bool
    chart: Chart
    samples: dict[str, list[Sample]]  # by task name

    @classmethod
    def of(cls, history: History, tasks: Sequence[Task]) -> Self:
        course, patient = Course(history), history.patient
        samples = {task.name: course.samples(task) for task in tasks}
        return cls(Split.of(patient.id), patient.synthetic, Chart.of(history), samples)

    @classmethod
    def labelled(cls, history: History, task: Task, samples: list[Sample], split: Split) -> Self:
        return cls(split, history.patient.synthetic, Chart.of(history), {task.name: samples})

    def times(self, task: Task) -> list[datetime]:
        return [sample.time for sample in self.samples[task.name]]

    def is_case(self, task: Task) -> bool:
        reach = task.reaches[-1]
        return any(one.ending is Ending.CASE and one.days <= reach for one in self.samples[task.name])
