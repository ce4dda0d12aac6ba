"""Frozen text embeddings of the codes' descriptions."""

import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from chronotale.core.progress import Progress, silent

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

Embed = Callable[[Sequence[str]], Tensor]

_BATCH = 64
_MAX_TOKENS = 128
_RANDOM_WIDTH = 384


def random_embeddings(texts: Sequence[str]) -> Tensor:
    """The paper's ablation: each description has a vector of its own, which says nothing of its meaning."""
    generators = (torch.Generator().manual_seed(zlib.crc32(text.encode())) for text in texts)
    return torch.stack([torch.randn(_RANDOM_WIDTH, generator=generator) for generator in generators])


class TextEncoder:
    """An `Embed` that loads its model on first use. An embedding is the mean of the last layer."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        self._name = name
        self._progress = progress
        self._seen: dict[str, Tensor] = {}

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        distinct = sorted(set(texts) - self._seen.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(distinct), _BATCH):
            tokenizer, model = self._pretrained
            batch = distinct[start : start + _BATCH]
            tokens = tokenizer(
                batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
            mask = tokens["attention_mask"][..., None]
            means = (model(**tokens).last_hidden_state.float() * mask).sum(1) / mask.sum(1)
            self._seen.update(zip(batch, means, strict=True))
            self._progress("Embedding descriptions", start + len(batch), len(distinct))
        return torch.stack([self._seen[text] for text in texts])

    @cached_property
    def _pretrained(self) -> "tuple[PreTrainedTokenizerBase, PreTrainedModel]":
        # transformers takes seconds to import, and a trained model needs it only for new codes.
        from chronotale.core.pretrained import load_pretrained

        return load_pretrained(self._name)
