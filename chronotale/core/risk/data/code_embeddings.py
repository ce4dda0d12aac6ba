"""Frozen text embeddings of the codes' descriptions."""

import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from chronotale.core.progress import Progress, silent
from chronotale.core.risk.config import RiskConfig

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Embed = Callable[[Sequence[str]], Tensor]

_BATCH = 64
_MAX_TOKENS = 128
_RANDOM_WIDTH = 384


def random_embeddings(texts: Sequence[str]) -> Tensor:
    """The paper's ablation: each description has a vector of its own, which says nothing of its meaning."""
    generators = (torch.Generator().manual_seed(zlib.crc32(text.encode())) for text in texts)
    return torch.stack([torch.randn(_RANDOM_WIDTH, generator=generator) for generator in generators])


class TextEncoder:
    """An `Embed` that loads the config's encoder on first use."""

    def __init__(self, config: RiskConfig, progress: Progress = silent) -> None:
        self._config = config
        self._progress = progress
        self._seen: dict[str, Tensor] = {}

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        distinct = sorted(set(texts) - self._seen.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            self._seen.update(zip(batch, self._embed(batch), strict=True))
            self._progress("Embedding descriptions", start + len(batch), len(distinct))
        return torch.stack([self._seen[text] for text in texts])

    @property
    def revision(self) -> str:
        """The encoder's commit on the hub. A folder has none."""
        return self._loaded[1]

    def _embed(self, texts: list[str]) -> Tensor:
        model, _ = self._loaded
        if self._config.embeddings == "mean":
            tokens = model.encode(texts, output_value="token_embeddings", show_progress_bar=False)
            return torch.stack([each.float().mean(0) for each in tokens])
        return model.encode(texts, convert_to_tensor=True, show_progress_bar=False).float()

    @cached_property
    def _loaded(self) -> "tuple[SentenceTransformer, str]":
        # The library takes seconds to import, and a trained model needs it only for new codes.
        from chronotale.core.pretrained import load_sentence_encoder

        model, revision = load_sentence_encoder(self._config.encoder, self._config.encoder_revision)
        model.max_seq_length = min(model.max_seq_length or _MAX_TOKENS, _MAX_TOKENS)
        return model, revision
