"""A trained encoder on disk: only what differs from the pretrained model that it started from."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from chronotale.core.errors import ChronotaleError

SHIPPED = Path(__file__).parents[2] / "assets" / "encoder"
CONFIG, LAYERS, HEADS, CARD = "encoder.json", "layers.safetensors", "heads.safetensors", "README.md"
FORMAT = 1


@dataclass(frozen=True, slots=True)
class Config:
    base: str  # the hub name or folder whose tokenizer and embeddings it uses
    embeddings_sha256: str
    layers_sha256: str
    layers: int
    neurons: int  # in each layer's feed-forward block
    ranges: dict[str, list[float]]  # the low and high of what enters each linear layer, for int8
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "Config":
        try:
            config = cls(**json.loads((folder / CONFIG).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ChronotaleError(
                f"{folder} holds no trained encoder: {CONFIG} is missing or unreadable. "
                "Name a folder that `chronotale train-encoder` wrote."
            ) from error
        if config.format != FORMAT:
            raise ChronotaleError(f"{folder} was written by a newer Chronotale. Upgrade to use it.")
        return config

    def as_json(self) -> str:
        return json.dumps(asdict(self)) + "\n"


def checksum(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
