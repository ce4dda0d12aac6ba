"""The form in which a model is stored: its settings as JSON, and its weights as safetensors.

Format 1 had no version. Its networks have no attention between events and learn nothing for a code apart
from its description, which was embedded as the mean of the encoder's last layer. Before format 3 the
heads saw no steps in age, and before format 4 no calibration depended on age.
"""

import json
from dataclasses import dataclass
from typing import NamedTuple

import safetensors.torch
from pydantic import TypeAdapter
from torch import Tensor

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed, TextEncoder, random_embeddings
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.report import Calibration

FORMAT = 4
_EMBEDDINGS = "code_embeddings"
_AS_IN_FORMAT_1 = {"pair_heads": 0, "code_gates": False, "half_lives": False, "regularisation": "dropout"}


class Parts(NamedTuple):
    """A model that is only pre-trained has no tasks."""

    config: RiskConfig
    codebook: Codebook
    weights: dict[str, Tensor]
    tasks: tuple[Task, ...]
    calibration: dict[str, Calibration]


@dataclass(frozen=True, slots=True)
class _Settings:
    format: int
    config: RiskConfig
    tasks: tuple[Task, ...]
    vocabulary: Vocabulary
    calibration: dict[str, Calibration]


_SETTINGS = TypeAdapter(_Settings)


def dump(parts: Parts) -> tuple[str, bytes]:
    settings = _Settings(FORMAT, parts.config, parts.tasks, parts.codebook.vocabulary, parts.calibration)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in parts.weights.items()}
    weights = safetensors.torch.save(tensors | {_EMBEDDINGS: parts.codebook.embeddings})
    return _SETTINGS.dump_json(settings).decode(), weights


def load(settings_json: str, weights: bytes, embed: Embed | None = None) -> Parts:
    written = {"format": 1} | json.loads(settings_json)
    if written["format"] > FORMAT:
        raise ChronotaleError("This model was stored by a newer Chronotale. Upgrade to use it.")
    if written["format"] < 3:
        written["config"]["age_steps"] = 0
    if written["format"] == 1:
        pooling = {"embeddings": "mean"} if written["config"]["embeddings"] == "text" else {}
        written["config"] |= _AS_IN_FORMAT_1 | pooling
    settings, tensors = _SETTINGS.validate_python(written), safetensors.torch.load(weights)
    config = settings.config
    embed = random_embeddings if config.embeddings == "random" else embed or TextEncoder(config)
    codebook = Codebook(settings.vocabulary, tensors.pop(_EMBEDDINGS), embed)
    return Parts(config, codebook, tensors, settings.tasks, settings.calibration)
