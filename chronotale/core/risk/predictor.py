"""A trained model with all that it needs to answer questions about patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
import safetensors.torch
import torch
from pydantic import TypeAdapter

from chronotale.core.risk.charts import Chart, Floats, seconds
from chronotale.core.risk.config import Config
from chronotale.core.risk.descriptions import Embed, TextEncoder
from chronotale.core.risk.model import TaleEhr, cumulative_risk
from chronotale.core.risk.passes import Batch, Pass, by_length, make_passes
from chronotale.core.risk.report import Calibration
from chronotale.core.risk.tasks import Task
from chronotale.core.risk.vocabulary import Codebook, Vocabulary

# For one patient, the times to answer at, by task name.
Questions = dict[str, list[datetime]]

_EMBEDDINGS = "code_embeddings"
_NEVER_CERTAIN = 1e-9


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True, slots=True)
class _Settings:
    """All of a predictor that is no tensor."""

    config: Config
    tasks: tuple[Task, ...]
    vocabulary: Vocabulary
    calibration: dict[str, Calibration]


@dataclass(frozen=True, slots=True)
class Predictor:
    config: Config
    tasks: tuple[Task, ...]
    codebook: Codebook
    model: TaleEhr
    calibration: dict[str, Calibration]  # by task name

    def dump(self) -> tuple[str, bytes]:
        """The settings as JSON, and the weights and code embeddings as safetensors."""
        settings = _Settings(self.config, self.tasks, self.codebook.vocabulary, self.calibration)
        tensors = {name: tensor.cpu() for name, tensor in self.model.state_dict().items()}
        weights = safetensors.torch.save(tensors | {_EMBEDDINGS: self.codebook.embeddings})
        return TypeAdapter(_Settings).dump_json(settings).decode(), weights

    @classmethod
    def load(cls, settings_json: str, weights: bytes, embed: Embed | None = None) -> Self:
        settings = TypeAdapter(_Settings).validate_json(settings_json)
        tensors = safetensors.torch.load(weights)
        embeddings = tensors.pop(_EMBEDDINGS)
        codebook = Codebook(settings.vocabulary, embeddings, embed or TextEncoder(settings.config.encoder))
        model = TaleEhr(settings.config, embeddings.shape[1], settings.tasks)
        model.load_state_dict(tensors)
        model.to(best_device()).eval()
        return cls(settings.config, settings.tasks, codebook, model, settings.calibration)

    @torch.no_grad()
    def risks(self, charts: Sequence[Chart], questions: Sequence[Questions]) -> list[dict[str, Floats]]:
        """For each chart and each task that it asks about, the risks as (times, horizons)."""
        self.codebook.admit(
            [chart for chart, asked in zip(charts, questions, strict=True) if any(asked.values())]
        )
        times = [sorted({time for its in asked.values() for time in its}) for asked in questions]
        owned = [
            (owner, one) for owner, chart in enumerate(charts) for one in self._passes(chart, times[owner])
        ]
        found = [{task.name: np.zeros((len(its), len(task.reaches))) for task in self.tasks} for its in times]
        table = self._table()
        for chosen in by_length([one for _, one in owned], self.config):
            batch = Batch.of([owned[index][1] for index in chosen], table)
            for task, log_hazards in zip(self.tasks, self.model(batch), strict=True):
                risks = _calibrated(cumulative_risk(log_hazards.double()), self.calibration[task.name])
                for index, its_risks in zip(chosen, risks, strict=True):
                    owner, one = owned[index]
                    found[owner][task.name][one.questions] = its_risks[: len(one.times)]
        answers = []
        for asked, its_times, by_task in zip(questions, times, found, strict=True):
            row = {time: index for index, time in enumerate(its_times)}
            answers.append({name: by_task[name][[row[time] for time in at]] for name, at in asked.items()})
        return answers

    @torch.no_grad()
    def shares(self, chart: Chart, task: Task, time: datetime) -> dict[int, float]:
        """β, by the index in the chart of each event that the model sees."""
        self.codebook.admit([chart])
        (asked,) = self._passes(chart, [time])
        summary = self.model.summarise(Batch.of([asked], self._table()), self.tasks.index(task))
        return dict(zip(asked.events.tolist(), summary.shares[0, 0].tolist(), strict=False))

    def _passes(self, chart: Chart, times: Sequence[datetime]) -> list[Pass]:
        if not times:
            return []
        return make_passes(chart, np.array(list(map(seconds, times))), self.codebook, self.config)

    def _table(self) -> torch.Tensor:
        return self.codebook.table.to(next(self.model.parameters()).device)


def _calibrated(risks: torch.Tensor, calibration: Calibration) -> Floats:
    logits = torch.logit(risks, eps=_NEVER_CERTAIN)
    return torch.sigmoid(calibration.slope * logits + calibration.shift).cpu().numpy()
