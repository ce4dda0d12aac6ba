"""A trained ensemble with its vocabulary and calibration: it predicts risks, and is saved and loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
import safetensors.torch
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, Pass, by_length, make_passes
from chronotale.core.risk.data.code_embeddings import Embed, TextEncoder, random_embeddings
from chronotale.core.risk.data.sequences import EventSequence, Floats, seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.models.factory import new_network
from chronotale.core.risk.models.network import Network, cumulative_risk, log_hazards
from chronotale.core.risk.report import Calibration
from chronotale.core.risk.runtime import choose_device

# For one patient, the times to answer at, by task name.
Questions = dict[str, list[datetime]]

_EMBEDDINGS = "code_embeddings"
_NEVER_CERTAIN = 1e-9
_PATIENTS_AT_ONCE = 1000


def outputs_for(tasks: Sequence[Task]) -> list[int]:
    return [2 * len(task.reaches) for task in tasks]


@dataclass(frozen=True, slots=True)
class _Settings:
    """All of a predictor that is no tensor."""

    config: RiskConfig
    tasks: tuple[Task, ...]
    vocabulary: Vocabulary
    calibration: dict[str, Calibration]


@dataclass(frozen=True, slots=True)
class Predictor:
    config: RiskConfig
    tasks: tuple[Task, ...]
    codebook: Codebook
    networks: Sequence[Network]
    calibration: dict[str, Calibration]  # by task name

    def dump(self) -> tuple[str, bytes]:
        """The settings as JSON, and the weights and code embeddings as safetensors."""
        settings = _Settings(self.config, self.tasks, self.codebook.vocabulary, self.calibration)
        tensors = {name: tensor.cpu() for name, tensor in nn.ModuleList(self.networks).state_dict().items()}
        weights = safetensors.torch.save(tensors | {_EMBEDDINGS: self.codebook.embeddings})
        return TypeAdapter(_Settings).dump_json(settings).decode(), weights

    @classmethod
    def load(
        cls, settings_json: str, weights: bytes, embed: Embed | None = None, device: str = "auto"
    ) -> Self:
        settings = TypeAdapter(_Settings).validate_json(settings_json)
        config, tensors = settings.config, safetensors.torch.load(weights)
        embed = random_embeddings if config.embeddings == "random" else embed or TextEncoder(config.encoder)
        codebook = Codebook(settings.vocabulary, tensors.pop(_EMBEDDINGS), embed)
        networks = [new_network(config, codebook, outputs_for(settings.tasks)) for _ in range(config.members)]
        nn.ModuleList(networks).to(choose_device(device)).eval().load_state_dict(tensors)
        return cls(config, settings.tasks, codebook, networks, settings.calibration)

    @property
    def table(self) -> Tensor:
        return self.codebook.table.to(next(self.networks[0].parameters()).device)

    def risks(
        self, sequences: Sequence[EventSequence], questions: Sequence[Questions]
    ) -> list[dict[str, Floats]]:
        """For each sequence and each task that it asks about, the risks as (times, horizons)."""
        parts = (
            slice(first, first + _PATIENTS_AT_ONCE) for first in range(0, len(sequences), _PATIENTS_AT_ONCE)
        )
        return [answer for part in parts for answer in self._risks(sequences[part], questions[part])]

    def passes(self, sequence: EventSequence, times: Sequence[datetime]) -> list[Pass]:
        if not times:
            return []
        return make_passes(sequence, np.array(list(map(seconds, times))), self.codebook, self.config)

    def calibrated(self, task: Task, outputs: Sequence[Tensor]) -> Floats:
        """From each network's outputs, the risks as (b, q, horizons)."""
        risks = cumulative_risk(log_hazards(torch.stack(list(outputs)).double()).mean(0))
        calibration, logits = self.calibration[task.name], torch.logit(risks, eps=_NEVER_CERTAIN)
        return torch.sigmoid(calibration.slope * logits + calibration.shift).cpu().numpy()

    @torch.no_grad()
    def _risks(
        self, sequences: Sequence[EventSequence], questions: Sequence[Questions]
    ) -> Iterator[dict[str, Floats]]:
        self.codebook.admit(
            [sequence for sequence, asked in zip(sequences, questions, strict=True) if any(asked.values())]
        )
        times = [sorted({time for its in asked.values() for time in its}) for asked in questions]
        owned = [
            (owner, one)
            for owner, sequence in enumerate(sequences)
            for one in self.passes(sequence, times[owner])
        ]
        found = [{task.name: np.zeros((len(its), len(task.reaches))) for task in self.tasks} for its in times]
        table = self.table
        for chosen in by_length([one for _, one in owned], self.config):
            batch = Batch.of([owned[index][1] for index in chosen], table)
            for task, *outputs in zip(
                self.tasks, *(network(batch) for network in self.networks), strict=True
            ):
                for index, risks in zip(chosen, self.calibrated(task, outputs), strict=True):
                    owner, one = owned[index]
                    found[owner][task.name][one.questions] = risks[: len(one.times)]
        for asked, its_times, by_task in zip(questions, times, found, strict=True):
            row = {time: index for index, time in enumerate(its_times)}
            yield {name: by_task[name][[row[time] for time in at]] for name, at in asked.items()}
