"""Fine-tuning on the tasks' samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, Pass, make_passes, padded
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.memmap import MemmapStore
from chronotale.core.risk.data.samples import Ending
from chronotale.core.risk.data.sequences import Floats, seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.losses import hazard_loss, weighted_loss
from chronotale.core.risk.models.network import Network, log_hazards
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.loop import BatchLoader, optimise


@dataclass(frozen=True, slots=True)
class TaskExample:
    """A pass and the losses' targets, which are zero where a task does not ask."""

    inputs: Pass
    # (q, every task's horizons, 3): the part of each stretch lived at risk, a case in it, a death in it
    targets: Floats


def task_examples(
    patients: Sequence[CohortPatient], tasks: Sequence[Task], codebook: Codebook, config: RiskConfig, run: Run
) -> BatchLoader[TaskExample]:
    memmap = MemmapStore()
    examples = [
        memmap.keep(TaskExample(memmap.keep(inputs), targets))
        for patient in patients
        for inputs, targets in _examples(patient, tasks, codebook, config)
    ]
    return BatchLoader(examples, codebook.table, config, run)


def finetune(
    network: Network,
    examples: BatchLoader[TaskExample],
    validation: BatchLoader[TaskExample],
    tasks: Sequence[Task],
    config: RiskConfig,
    run: Run,
) -> None:
    widths = [len(task.reaches) for task in tasks]
    totals = torch.from_numpy(np.sum([example.targets.sum(0) for example in examples.all], axis=0)).split(
        widths
    )
    case_weights = []
    for head, total in zip(network.heads, totals, strict=True):
        head.start_at(torch.log((total[:, 1:] + 0.5) / (total[:, :1] + 1)))
        case_weights.append(float(total[:, 0].sum() / (total[:, 1].cumsum(0).sum() + 1)))

    def loss(batch: Batch, some: Sequence[TaskExample]) -> Tensor:
        parts, targets = [], padded([example.targets for example in some], run.device).split(widths, dim=2)
        for task, outputs, own, case_weight in zip(tasks, network(batch), targets, case_weights, strict=True):
            arguments = log_hazards(outputs), own[..., 0], own[..., 1:]
            if config.loss == "weighted":
                parts.append(weighted_loss(*arguments, case_weight))
            else:  # a task with no horizon says whether, and not when
                parts.append(hazard_loss(*arguments) if task.horizons_days else weighted_loss(*arguments, 1))
        return torch.stack(parts).sum()

    optimise(
        network.rates(config),
        loss,
        examples,
        config,
        run,
        stage="Fine-tuning",
        epochs=config.epochs_for(examples.questions),
        validation=validation,
    )


def _examples(
    patient: CohortPatient, tasks: Sequence[Task], codebook: Codebook, config: RiskConfig
) -> Iterator[tuple[Pass, Floats]]:
    """The tasks share their questions, and so their passes."""
    times = sorted({sample.time for task in tasks for sample in patient.samples[task.name]})
    row = {time: index for index, time in enumerate(times)}
    parts = []
    for task in tasks:
        days, ending = np.zeros((len(times), 1)), np.zeros((len(times), 1))
        for sample in patient.samples[task.name]:
            days[row[sample.time]], ending[row[sample.time]] = sample.days, sample.ending
        edges = np.array([0, *task.reaches])
        exposure = ((days - edges[:-1]) / np.diff(edges)).clip(0, 1)
        ends_here = (edges[:-1] < days) & (days <= edges[1:])
        parts.append(
            np.stack([exposure, *(ends_here & (ending == e) for e in (Ending.CASE, Ending.DEATH))], axis=-1)
        )
    targets = np.concatenate(parts, axis=1)
    for inputs in make_passes(patient.sequence, np.array(list(map(seconds, times))), codebook, config):
        yield inputs, targets[inputs.questions]
