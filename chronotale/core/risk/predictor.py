"""A trained ensemble with its vocabulary and calibration: it predicts risks, and is saved and loaded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from chronotale.core.risk import stored
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, Pass, by_length, make_passes
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import SampleTable
from chronotale.core.risk.data.sequences import EventSequence, Floats, Integers, ages_in, in_seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.metrics import calibrated_risks
from chronotale.core.risk.models.factory import network_for
from chronotale.core.risk.models.network import Network, cumulative_risk, log_hazards
from chronotale.core.risk.report import Calibration
from chronotale.core.risk.runtime import choose_device

# For one patient, the times to predict at, by task name.
Questions = dict[str, list[datetime]]

_PATIENTS_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Predictor:
    config: RiskConfig
    tasks: tuple[Task, ...]
    codebook: Codebook
    networks: Sequence[Network]
    calibration: dict[str, Calibration]  # by task name

    def dump(self) -> tuple[str, bytes]:
        """The settings as JSON, and the weights and code embeddings as safetensors."""
        weights = nn.ModuleList(self.networks).state_dict()
        return stored.dump(stored.Parts(self.config, self.codebook, weights, self.tasks, self.calibration))

    @classmethod
    def load(
        cls, settings_json: str, weights: bytes, embed: Embed | None = None, device: str = "auto"
    ) -> Self:
        config, codebook, tensors, tasks, calibration = stored.load(settings_json, weights, embed)
        networks = [network_for(tasks, config, codebook) for _ in range(config.members_for(len(tasks)))]
        nn.ModuleList(networks).to(choose_device(device)).eval().load_state_dict(tensors)
        return cls(config, tasks, codebook, networks, calibration)

    @property
    def table(self) -> Tensor:
        return self.codebook.table.to(next(self.networks[0].parameters()).device)

    def risks(
        self, sequences: Sequence[EventSequence], questions: Sequence[Questions]
    ) -> list[dict[str, Floats]]:
        """For each sequence and each task that it asks about, the risks as (times, horizons)."""
        times = [np.unique(in_seconds(time for own in asked.values() for time in own)) for asked in questions]
        found, answers, first = self._all_risks(zip(sequences, times, strict=True)), [], 0
        for asked, its_times in zip(questions, times, strict=True):
            rows = {name: first + np.searchsorted(its_times, in_seconds(own)) for name, own in asked.items()}
            answers.append({name: found[name][own] for name, own in rows.items()})
            first += len(its_times)
        return answers

    def sample_risks(self, samples: SampleTable) -> dict[str, Floats]:
        """For each task, a row for each of its samples."""
        found = self._all_risks(samples.questions())
        return {task.name: found[task.name][samples.rows(task)] for task in self.tasks}

    def passes(self, sequence: EventSequence, times: Sequence[datetime]) -> list[Pass]:
        return make_passes(sequence, in_seconds(times), self.codebook, self.config)

    def batch(self, passes: Sequence[Pass]) -> Batch:
        return Batch.of(passes, self.table, self.config)

    def calibrated(self, task: Task, outputs: Sequence[Tensor], batch: Batch) -> Floats:
        """From each network's outputs for the batch, the risks as (b, q, horizons)."""
        risks = cumulative_risk(log_hazards(torch.stack(list(outputs)).double()).mean(0)).cpu().numpy()
        ages = ages_in(batch.demographics.double().cpu().numpy())
        return calibrated_risks(risks, ages, self.calibration[task.name])

    def _all_risks(self, questions: Iterable[tuple[EventSequence, Integers]]) -> dict[str, Floats]:
        """Every task's risks at every time, with the patients' rows one after another."""
        asking = ((sequence, times) for sequence, times in questions if len(times))
        parts = [[np.empty((0, len(task.output_days))) for task in self.tasks]]
        while some := list(islice(asking, _PATIENTS_AT_ONCE)):
            parts.append(self._risks(some))
        return {task.name: np.concatenate(own) for task, *own in zip(self.tasks, *parts, strict=True)}

    @torch.no_grad()
    def _risks(self, questions: Sequence[tuple[EventSequence, Integers]]) -> list[Floats]:
        self.codebook.admit(sequence for sequence, _ in questions)
        passes = [one for asked in questions for one in make_passes(*asked, self.codebook, self.config)]
        shapes, table = np.array([one.mask.shape for one in passes]), self.table
        starts = np.cumsum([0, *shapes[:, 0]])
        found = [np.empty((starts[-1], len(task.output_days))) for task in self.tasks]
        for chosen in by_length(shapes, self.config, len(self.tasks), table.device):
            batch = Batch.of([passes[index] for index in chosen], table, self.config)
            place = np.arange(batch.mask.shape[1])
            asked = place < shapes[chosen, :1]
            rows = (starts[chosen, None] + place)[asked]
            by_network = (network(batch) for network in self.networks)
            for task, risks, *outputs in zip(self.tasks, found, *by_network, strict=True):
                risks[rows] = self.calibrated(task, outputs, batch)[asked]
        return found
