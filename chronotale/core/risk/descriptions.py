"""Frozen text embeddings of the codes' descriptions."""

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


class TextEncoder:
    """An `Embed` that loads its model on first use. An embedding is the mean of the last layer."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        self._name = name
        self._progress = progress

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        tokenizer, model = self._pretrained
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        embeddings: dict[str, Tensor] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            tokens = tokenizer(
                batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
            mask = tokens["attention_mask"][..., None]
            means = (model(**tokens).last_hidden_state.float() * mask).sum(1) / mask.sum(1)
            embeddings.update(zip(batch, means, strict=True))
            self._progress("Embedding descriptions", len(embeddings), len(distinct))
        return torch.stack([embeddings[text] for text in texts])

    @cached_property
    def _pretrained(self) -> "tuple[PreTrainedTokenizerBase, PreTrainedModel]":
        # transformers takes seconds to import, and a trained model needs it only for new codes.
        from chronotale.core.pretrained import load_pretrained

        return load_pretrained(self._name)
