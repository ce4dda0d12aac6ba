"""A trained encoder on disk: only what differs from the pretrained model that it started from."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from chronotale.core.errors import ChronotaleError

SHIPPED = Path(__file__).parents[3] / "assets" / "encoder" / "model"
CONFIG, CARD = "encoder.json", "README.md"
LAYERS, HEADS, CLASSIFIER = "layers.safetensors", "heads.safetensors", "classifier.safetensors"
FILES = (CONFIG, CARD, LAYERS, HEADS, CLASSIFIER)
FORMAT = 2


@dataclass(frozen=True, slots=True)
class EncoderConfig:
    base: str  # the hub name or folder whose tokenizer and embeddings it uses
    embeddings_sha256: str
    layers_sha256: str
    neurons: int  # in each layer's feed-forward block
    ranges: dict[str, list[float]]  # the low and high of what enters each linear layer, for int8
    shortened: bool  # reads no [SEP] and no last full stop
    classifier_sha256: str | None = None
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "EncoderConfig":
        try:
            fields = json.loads((folder / CONFIG).read_bytes())
            if fields["format"] > FORMAT:
                raise ChronotaleError(f"{folder} was written by a newer Chronotale. Upgrade to use it.")
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise ChronotaleError(
                f"{folder} holds no trained encoder: {CONFIG} is missing or unreadable. "
                "Name a folder that `chronotale train-encoder` wrote."
            ) from error

    def as_json(self) -> str:
        return json.dumps(asdict(self)) + "\n"

    def write(self, folder: Path) -> None:
        (folder / CONFIG).write_text(self.as_json(), "utf-8")


def read_checked(path: Path, sha256: str) -> bytes:
    content = path.read_bytes()
    if checksum(content) != sha256:
        raise ChronotaleError(f"{path} is damaged. Copy it again, or train the encoder again.")
    return content


def checksum(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
