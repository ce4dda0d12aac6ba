"""Fine-tuning on the tasks' samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, make_passes
from chronotale.core.risk.data.cohort import CohortPatient, cases
from chronotale.core.risk.data.samples import Status
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.losses import hazard_loss, weighted_loss
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.models.network import Network, Rate, log_hazards
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.lasso import Lasso
from chronotale.core.risk.training.loading import BatchLoader, Example
from chronotale.core.risk.training.loop import optimise


class Targets(NamedTuple):
    """One task's, for each interval between its horizons."""

    exposure: Tensor  # (..., horizons) the part of it that was lived at risk
    endings: Tensor  # (..., horizons, 2) whether the outcome, or death, came in it


class FineTuning:
    """The samples of some tasks, from which any number of networks learn."""

    def __init__(
        self,
        training: Sequence[CohortPatient],
        tuning: Sequence[CohortPatient],
        tasks: Sequence[Task],
        codebook: Codebook,
        config: RiskConfig,
        run: Run,
    ) -> None:
        self._tasks, self._codebook = tasks, codebook
        self.examples, self._validation = (
            BatchLoader(
                self._examples(some, config), codebook.table, config, run, tasks=len(tasks), a_step=a_step
            )
            for some, a_step in ((training, config.samples_a_step), (tuning, None))
        )
        self._edges = [torch.tensor([0, *task.output_days], device=run.device) for task in tasks]
        self.cases = torch.tensor([cases(training, task) for task in tasks])
        # For each task (horizons, 3): the whole exposure, the cases and the deaths.
        self._totals = [torch.zeros(len(task.output_days), 3, device=run.device) for task in tasks]
        for batch in self.examples:
            for total, own in zip(self._totals, self._targets(batch), strict=True):
                total += torch.cat([own.exposure[..., None], own.endings], dim=-1).sum((0, 1))
        self._case_weights = [
            float(own[:, 0].sum() / (own[:, 1].cumsum(0).sum() + 1)) for own in self._totals
        ]

    def train(self, network: Network, rates: Sequence[Rate], config: RiskConfig, run: Run) -> float:
        """Returns the loss on the tuning split."""
        for head, total, case_weight in zip(network.heads, self._totals, self._case_weights, strict=True):
            head.start_at(first_log_hazards(total, case_weight if config.loss == "weighted" else None))
        lasso = None
        if config.lasso and isinstance(network, TaleEhr):
            case_samples = torch.stack([total[:, 1].sum() for total in self._totals]).cpu()
            lasso = Lasso(network, self._codebook, case_samples, self.cases, config)
        samples = self.examples.questions * len(self._tasks) // self.examples.stride
        return optimise(
            rates,
            lambda batch: self.loss(network, config, batch),
            self.examples,
            config,
            run,
            stage="Fine-tuning",
            epochs=config.epochs_for(samples, self.examples.events),
            validation=self._validation,
            penalty=lasso,
            stop_early=config.regularisation != "lasso",
        )

    def loss(self, network: Network, config: RiskConfig, batch: Batch) -> Tensor:
        parts = []
        for task, outputs, targets, case_weight in zip(
            self._tasks, network(batch), self._targets(batch), self._case_weights, strict=True
        ):
            arguments = log_hazards(outputs), *targets
            if config.loss == "weighted":
                parts.append(weighted_loss(*arguments, case_weight))
            else:  # a task with no horizon says whether the outcome came, and not when
                parts.append(hazard_loss(*arguments) if task.horizons_days else weighted_loss(*arguments, 1))
        return torch.stack(parts).sum()

    def _examples(self, patients: Sequence[CohortPatient], config: RiskConfig) -> Iterator[Example]:
        """The tasks share their questions. Where a task has no sample, its follow-up is 0 days."""
        for patient in patients:
            times, days, status = patient.store.samples(patient)
            columns = [patient.store.tasks.index(task) for task in self._tasks]
            days, status = np.nan_to_num(days[:, columns]), status[:, columns]
            for inputs in make_passes(patient.sequence, times, self._codebook, config):
                yield inputs, {"days": days[inputs.questions], "status": status[inputs.questions]}

    def _targets(self, batch: Batch) -> Iterator[Targets]:
        for column, edges in enumerate(self._edges):
            days, status = (batch.targets[name][..., column, None] for name in ("days", "status"))
            ends_here = (edges[:-1] < days) & (days <= edges[1:])
            endings = [ends_here & (status == int(each)) for each in (Status.CASE, Status.DEATH)]
            yield Targets(((days - edges[:-1]) / edges.diff()).clamp(0, 1), torch.stack(endings, -1).float())


def first_log_hazards(total: Tensor, case_weight: float | None) -> Tensor:
    """The base rates. A weighted loss is least where the outcome's odds are that many times higher."""
    hazards = (total[:, 1:] + 0.5) / (total[:, :1] + 1)
    if case_weight:
        weighted = torch.log1p(case_weight * torch.expm1(hazards[:, 0].cumsum(0)))
        hazards[:, 0] = functional.pad(weighted, (1, 0)).diff()
    return hazards.log()
