"""TALE-EHR: event vectors from text embeddings, time-aware attention, and the output heads."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.vocabulary import LEVELS, Codebook
from chronotale.core.risk.models.attention import Events, attention_for
from chronotale.core.risk.models.code_effects import CodeTable, DirectEffects
from chronotale.core.risk.models.network import Network, Rate, Readout, mlp
from chronotale.core.risk.models.pairs import PairAttention

_CODE_ITSELF = 1.5  # the weight of a code's constant term in V, beside value terms of 1, 1/4 and 1/9
_FIRST_PAIR_SCALE = 0.3  # of Q and K
_CODE_RATE_UNDER_DROPOUT = 0.03  # where many codes matter a little, their own numbers must move slowly
_GATE_RATE = 0.5  # of `code_rate`


class EventEncoder(nn.Module):
    """Q, K and V, computed once for each distinct code. V also depends on the value, by a few cosines."""

    curves: Tensor

    def __init__(self, config: RiskConfig, text_width: int) -> None:
        super().__init__()
        widths = [text_width, *[config.hidden] * (config.text_layers - 1)]
        self.V = mlp([*widths, (1 + config.value_terms) * config.width])
        nn.init.kaiming_normal_(self.V[-1].get_parameter("weight"), nonlinearity="linear")
        self.shape = (config.pair_heads, config.pair_width) if config.has_pairs else (config.width,)
        attends = config.attention == "paper" or config.has_pairs
        self.Q, self.K = (mlp([*widths, math.prod(self.shape)]) if attends else None for _ in "QK")
        for each in (self.Q, self.K):
            if each is not None and config.has_pairs:
                nn.init.normal_(each[-1].get_parameter("weight"), std=_FIRST_PAIR_SCALE / widths[-1] ** 0.5)
        k = torch.arange(1, config.value_terms + 1)
        cosines = torch.cos(math.pi * k * torch.linspace(0, 1, LEVELS)[:, None]) / k**2  # smooth ones first
        with_no_value = functional.pad(cosines, (0, 0, 0, 1))
        self.register_buffer(
            "curves", functional.pad(with_no_value, (1, 0), value=_CODE_ITSELF), persistent=False
        )

    def forward(self, batch: Batch) -> Events:
        embeddings = batch.embeddings
        terms = self.V(embeddings).unflatten(-1, (self.curves.shape[1], -1))  # (codes, 1 + K, d)
        terms = terms.index_select(0, batch.token_code)
        V = (self.curves[batch.token_level, :, None] * terms).sum(1)
        if self.Q is None or self.K is None:
            return Events(V)
        Q, K = (each(embeddings).index_select(0, batch.token_code) for each in (self.Q, self.K))
        return Events(V, *(each.unflatten(-1, self.shape) for each in (Q, K)))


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


class Answer(NamedTuple):
    """One task's outputs, with what they were read from."""

    outputs: Tensor  # (b, q, outputs)
    h: Tensor
    beta: Tensor  # (b, a, q, m)
    direct: tuple[Tensor, Tensor] | None  # θ (b, m), and how much of it is left (b, q, m)

    def shares(self, question: int) -> Tensor:
        """(b, m), summing to 1: each event's mean β, and the size of its direct effect."""
        weights = self.beta[:, :, question].mean(1)
        if self.direct:
            weights = weights + self.direct[0].abs() * self.direct[1][:, question]
        return weights / weights.sum(-1, keepdim=True).clamp(min=torch.finfo(weights.dtype).tiny)


class TaleEhr(Network):
    def __init__(
        self,
        config: RiskConfig,
        codebook: Codebook,
        outputs: Sequence[int],
        delays_days: Sequence[Sequence[float]] = (),
    ) -> None:
        """Only outputs that are hazards can have direct effects, and those come with `delays_days`."""
        super().__init__(config, config.queries * config.width, outputs)
        self.events = EventEncoder(config, codebook.embeddings.shape[1])
        self.pairs = PairAttention(config) if config.has_pairs else None
        self.attention_of = [attention_for(config) for _ in outputs]
        self.attentions = nn.ModuleList(self.attention_of)
        self.gates = CodeTable(codebook, (len(outputs),), 1.0) if config.code_gates and outputs else None
        has_direct = config.half_lives and delays_days
        self.direct = DirectEffects(config, codebook, delays_days) if has_direct else None

    def forward(self, batch: Batch) -> list[Tensor]:
        return [answer.outputs for answer in self.answers(batch, range(len(self.heads)))]

    def represent(self, batch: Batch) -> list[Tensor]:
        return [answer.h for answer in self.answers(batch, range(len(self.heads)))]

    def rates(self, config: RiskConfig) -> list[Rate]:
        code_rate = config.code_rate * (1 if config.regularisation == "lasso" else _CODE_RATE_UNDER_DROPOUT)
        parts = [
            (self.events, config.text_rate, True),
            (self.pairs, config.attention_rate, False),
            (self.attentions, config.attention_rate, True),
            (self.readouts, config.task_rate, True),
            (self.gates, code_rate * _GATE_RATE, False),
            (self.direct, code_rate, False),
        ]
        return [Rate(module, rate, decays) for module, rate, decays in parts if module is not None]

    def encode(self, batch: Batch, removed: Tensor | float = 0.0) -> Events:
        """`removed` is taken off the sums of the attention between events."""
        events: Events = self.events(batch)
        if self.pairs is None:
            return events
        return events._replace(pairs=torch.tanh(self.pairs(events.Q, events.K, batch) - removed))

    def pair_scores(self, batch: Batch) -> Tensor:
        _, Q, K, _ = self.events(batch)
        assert self.pairs is not None
        return self.pairs.scores(Q, K, batch)

    def answers(self, batch: Batch, tasks: Iterable[int], events: Events | None = None) -> Iterator[Answer]:
        events = events or self.encode(batch)
        gates = batch.by_event(self.gates(batch).abs()).unbind(-1) if self.gates else None
        if self.direct:
            latest, effects = self.direct.latest(batch), self.direct.of_events(batch, self.events.curves)
        for task in tasks:
            h, beta = self.attention_of[task](events, batch, gates[task] if gates else None)
            outputs, direct = self.heads[task](h, batch.demographics), None
            if self.direct:
                added, faded = self.direct(latest, *effects[task], task)
                outputs, direct = outputs + added, (effects[task][0], faded)
            yield Answer(outputs, h, beta, direct)
