"""The baselines learn an embedding for each code, as their papers do, and read no description."""

import torch
from torch import Tensor, nn

from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.vocabulary import LEVELS

_BANDS = 7  # of a value, so that they have what TALE-EHR has. The last band is for no value.


def vocabulary_size(codes: int) -> int:
    return (codes + 1) * (_BANDS + 1)


def words_of(batch: Batch, codes: int) -> Tensor:
    """(b, m): each event's code and band as one number. All new codes are one unknown code."""
    code = batch.rows[batch.token_code].clamp(max=codes)
    return (code * (_BANDS + 1) + batch.token_level * _BANDS // LEVELS)[batch.token]


def word_embedding(words: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(words, width)
    torch.nn.init.normal_(embedding.weight, std=0.2)
    return embedding
