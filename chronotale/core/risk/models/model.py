"""TALE-EHR: event vectors from text embeddings, time-aware attention, and the output heads."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.vocabulary import LEVELS
from chronotale.core.risk.models.attention import Events, Pooled, attention_for
from chronotale.core.risk.models.network import Network, Rates, Readout, mlp

_CODE_ITSELF = 1.5  # the weight of what a code says with any value, beside cosines of 1, 1/4, 1/9


class EventEncoder(nn.Module):
    """Q, K and V, computed once for each distinct code. A value bends its event's V along a few cosines."""

    curves: Tensor

    def __init__(self, config: RiskConfig, text_width: int) -> None:
        super().__init__()
        widths = [text_width, *[config.hidden] * (config.text_layers - 1)]
        self.V = mlp([*widths, (1 + config.value_terms) * config.width])
        nn.init.kaiming_normal_(self.V[-1].get_parameter("weight"), nonlinearity="linear")
        self.Q, self.K = (mlp([*widths, config.width]) if config.attention == "paper" else None for _ in "QK")
        k = torch.arange(1, config.value_terms + 1)
        cosines = torch.cos(math.pi * k * torch.linspace(0, 1, LEVELS)[:, None]) / k**2  # smooth ones first
        with_no_value = functional.pad(cosines, (0, 0, 0, 1))
        self.register_buffer(
            "curves", functional.pad(with_no_value, (1, 0), value=_CODE_ITSELF), persistent=False
        )

    def forward(self, batch: Batch) -> Events:
        terms = self.V(batch.embeddings).unflatten(-1, (self.curves.shape[1], -1))  # (codes, 1 + K, d)
        terms = terms.index_select(0, batch.token_code)
        V = functional.embedding(batch.token, (self.curves[batch.token_level, :, None] * terms).sum(1))
        if self.Q is None or self.K is None:
            return Events(V)
        code = batch.token_code[batch.token]
        return Events(V, *(functional.embedding(code, each(batch.embeddings)) for each in (self.Q, self.K)))


class NextVisitHead(nn.Module):
    """What pre-training learns: the intensity of visits, g, and the codes of a visit, f."""

    def __init__(self, config: RiskConfig, codes: int) -> None:
        super().__init__()
        self.attention = attention_for(config)
        self.g = Readout(config, config.queries * config.width, 1, layers=4, apart=True)
        self.f = Readout(config, config.queries * config.width, codes, layers=3, apart=True)

    def forward(self, events: Events, batch: Batch) -> tuple[Tensor, Tensor]:
        """λ (b, q), and a logit for each code (b, q, codes)."""
        h, Z = self.attention(events, batch).h, batch.demographics
        return functional.softplus(self.g(h, Z)[..., 0]), self.f(h, Z)


class TaleEhr(Network):
    def __init__(self, config: RiskConfig, text_width: int, outputs: Sequence[int]) -> None:
        super().__init__(config, config.queries * config.width, outputs)
        self.events = EventEncoder(config, text_width)
        self.attention_of = [attention_for(config) for _ in outputs]
        self.attentions = nn.ModuleList(self.attention_of)

    def represent(self, batch: Batch) -> list[Tensor]:
        events = self.events(batch)
        return [attention(events, batch).h for attention in self.attention_of]

    def rates(self, config: RiskConfig) -> Rates:
        return [
            (self.events, config.text_rate),
            (self.attentions, config.attention_rate),
            (self.readouts, config.task_rate),
        ]

    def answer(self, batch: Batch, task: int) -> tuple[Tensor, Pooled]:
        """One task's outputs, with what they were read from."""
        summary: Pooled = self.attention_of[task](self.events(batch), batch)
        return self.heads[task](summary.h, batch.demographics), summary
