"""What a task learns about each code apart from its description: a gate, a direct effect and a half-life."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.sequences import DAY
from chronotale.core.risk.data.vocabulary import Codebook

_FIRST_HALF_LIFE = 0.1  # of the longest gap
_LOG_RATES = (-8.0, 6.0)


class CodeTable(nn.Module):
    """Learned numbers for each code of the vocabulary. A new code's are a mix of those of like codes."""

    blend: Tensor

    def __init__(self, codebook: Codebook, shape: Sequence[int], start: float) -> None:
        super().__init__()
        self.known = nn.Parameter(torch.full((len(codebook.embeddings), *shape), start))
        self.register_buffer("blend", codebook.blend, persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        """For each of the batch's tokens."""
        known = self.known.flatten(1)
        rows = known[batch.rows.clamp(max=len(known) - 1)]
        if len(batch.table) > len(known):
            with torch.no_grad():
                mixed = known.mean(0) + batch.embeddings @ (self.blend @ known)
            rows = torch.where(batch.rows[:, None] < len(known), rows, mixed)
        return torch.unflatten(rows.index_select(0, batch.token_code), 1, self.known.shape[1:])


class Latest(NamedTuple):
    """Each (b, q, m)."""

    weight: Tensor  # 1 for the latest visible event of each code, shared out among ties, and else 0
    age: Tensor  # of each event, as a part of the longest gap


class DirectEffects(nn.Module):
    """The latest event of each code adds θ · 2^(−age / half-life) to a task's log hazard.

    θ depends on the event's value. The effect goes on fading through the later horizons, so all of them
    teach the one half-life.
    """

    delays: Tensor

    def __init__(
        self, config: RiskConfig, codebook: Codebook, delays_days: Sequence[Sequence[float]]
    ) -> None:
        """`delays_days` has, for each task, how much later each hazard applies than its first."""
        super().__init__()
        self.longest, self.kept = config.longest_gap_days * DAY, 1 - config.code_dropout
        self.theta = CodeTable(codebook, (len(delays_days), 1 + config.value_terms), 0.0)
        self.log_rate = CodeTable(codebook, (len(delays_days),), math.log(math.log(2) / _FIRST_HALF_LIFE))
        self.horizons = [len(own) for own in delays_days]
        delays = [[*own, *[own[-1]] * (max(self.horizons) - len(own))] for own in delays_days]
        self.register_buffer("delays", torch.tensor(delays) / config.longest_gap_days, persistent=False)

    def latest(self, batch: Batch) -> Latest:
        ages = batch.question_times[..., None] - batch.distinct_times.gather(1, batch.time)[:, None]
        ages = ages.float().masked_fill(~batch.mask, math.inf)
        code, by_code = batch.code[:, None].expand_as(ages), (*ages.shape[:2], batch.codes)
        least = ages.new_full(by_code, math.inf).scatter_reduce(-1, code, ages, "amin")
        tied = ((ages == least.gather(-1, code)) & batch.mask).float()
        ties = tied.new_zeros(by_code).scatter_add(-1, code, tied).gather(-1, code)
        return Latest(tied / ties.clamp(min=1), (ages / self.longest).clamp(0, 1))

    def of_events(self, batch: Batch, value_curves: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each task, each event's θ (b, m) and rate of decay (b, m)."""
        curves = functional.pad(value_curves[batch.token_level, 1:], (1, 0), value=1.0)
        theta = (self.theta(batch) * curves[:, None]).sum(-1)
        rate = self.log_rate(batch).clamp(*_LOG_RATES).exp()
        return list(zip(batch.by_event(theta).unbind(-1), batch.by_event(rate).unbind(-1), strict=True))

    def forward(self, latest: Latest, theta: Tensor, rate: Tensor, task: int) -> tuple[Tensor, Tensor]:
        """What is added to the outputs (b, q, 2 · horizons), and each event's weight in that (b, q, m)."""
        faded = torch.exp(latest.age * -rate[:, None]) * latest.weight
        later = torch.exp(-rate[..., None] * self.delays[task, : self.horizons[task]])
        added = (faded @ (theta[..., None] * later)).float() / (self.kept if self.training else 1)
        return functional.pad(added[..., None], (0, 1)).flatten(-2), faded

    def sizes(self) -> Tensor:
        """(codes, tasks): the typical size of each effect over a record, which is small if it fades fast."""
        rate = self.log_rate.known.clamp(*_LOG_RATES).exp()
        left = torch.exp(-rate[..., None] * self.delays).mean(-1) * torch.rsqrt(1 + rate / 2)
        sizes: Tensor = self.theta.known.norm(dim=-1) * left
        return sizes
