"""Time-aware attention and pooling (the paper's 3.1 and 3.2), for many questions in one pass.

A question is a time t and a row of the mask M. With P = exp(QKᵀ/√d · w(|tⱼ − tₖ|)) and u = V·Q_base:

    Z = M Pᵀ    s = ((M ∘ u) Pᵀ) / Z    α = softmax of s · w(t − tⱼ)    β = ((α / Z) P) ∘ M    h = β V

Shapes: b passes, a queries, q questions, m events, n distinct times, width d.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.charts import DAY
from chronotale.core.risk.config import Config
from chronotale.core.risk.passes import Batch

_FIRST_REACH = (0.003, 1.5)  # w starts at one half at gaps spread over this range, as parts of the longest
_FIRST_SLOPE = 6.0
_FIRST_BIAS = -2.0
_SMALLEST_Z = 1e-12  # the gradient holds 1/Z², which must fit a float
_HIDDEN = -1e30  # finite, so that a question that sees nothing gives no NaN


class Events(NamedTuple):
    """Each (b, m, d). Without event attention there is only V."""

    Q: Tensor | None
    K: Tensor | None
    V: Tensor


class Summary(NamedTuple):
    h: Tensor  # (b, q, a·d)
    beta: Tensor  # (b, a, q, m)
    amount: Tensor  # (b, a, q, 1): a query's h is amount · βV + (1 − amount) · its learned blank

    @property
    def shares(self) -> Tensor:
        """(b, q, m): each event's share of all that h takes from events."""
        weights = (self.amount * self.beta).sum(1)
        return weights / weights.sum(-1, keepdim=True).clamp(min=torch.finfo(weights.dtype).tiny)


class TimeWeight(nn.Module):
    """w(t) = σ(a₀ + a₁x + … + aₛxˢ) for each query, where x is log(1 + t), scaled to lie in [−1, 1]."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.unit, self.longest = config.time_unit_days * DAY, config.longest_gap_days * DAY
        self.scales = config.time_effect == "scale"
        shortest, longest = self.log_time(torch.tensor(_FIRST_REACH) * self.longest)
        reach = torch.lerp(shortest, longest, (torch.arange(config.queries) + 0.5) / config.queries)
        line = _FIRST_SLOPE * torch.stack([reach, -torch.ones_like(reach)], dim=1)
        self.a = nn.Parameter(functional.pad(line, (0, config.time_order - 1)))  # (a, s + 1)

    def log_time(self, seconds: Tensor) -> Tensor:
        return 2 * torch.log1p(seconds / self.unit) / math.log1p(self.longest / self.unit) - 1

    def forward(self, gaps: Tensor) -> Tensor:
        """From gaps in seconds (b, i, j), w or log w (b, a, i, j), whichever `weigh` takes."""
        x = self.log_time(gaps.abs().to(self.a.dtype).clamp(max=self.longest))
        powers = [torch.ones_like(x)]
        for _ in range(self.a.shape[1] - 1):
            powers.append(powers[-1] * x)
        polynomial = (self.a @ torch.stack(powers, dim=1).flatten(2)).unflatten(2, x.shape[1:])
        return torch.sigmoid(polynomial) if self.scales else functional.logsigmoid(polynomial)

    def weigh(self, scores: Tensor, w: Tensor) -> Tensor:
        return scores * w if self.scales else scores + w


class TimeAwareAttention(nn.Module):
    """Sums a history up as h. Each task has its own, so each disease has its own w(t)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w = TimeWeight(config)
        self.Q_base = nn.Parameter(torch.randn(config.queries, config.width) / config.width)
        self.blank = nn.Parameter(torch.zeros(config.queries, 1, config.width))
        self.bias = nn.Parameter(torch.full((config.queries, 1, 1), _FIRST_BIAS))
        self.keep_amount = config.keep_amount

    def forward(self, events: Events, batch: Batch) -> Summary:
        Q, K, V = events
        times, M = batch.distinct_times, batch.mask[:, None]  # (b, 1, q, m)
        u = (self.Q_base @ V.mT)[:, :, None]  # (b, a, 1, m)
        w_since = _by_event(self.w(batch.question_times[:, :, None] - times[:, None]), batch)  # (b, a, q, m)
        if Q is None or K is None:
            beta, total = self._pool(u, w_since, M)
        else:
            w_between = _by_event(_by_event(self.w(times[:, :, None] - times[:, None]), batch).mT, batch)
            scores = self.w.weigh((Q @ K.mT / math.sqrt(Q.shape[-1]))[:, None], w_between)  # (b, a, m, m)
            beta, total = self._attend_and_pool(scores, u, w_since, M)
        # A weighted mean forgets how much it is the mean of. The log of the total weight remembers.
        amount = torch.sigmoid(total + self.bias) if self.keep_amount else (total > _HIDDEN / 2).to(V.dtype)
        pooled = (beta.flatten(1, 2) @ V).unflatten(1, beta.shape[1:3])  # (b, a, q, d)
        h = torch.lerp(self.blank, pooled, amount)
        return Summary(h.transpose(1, 2).flatten(2), beta, amount)

    def _attend_and_pool(
        self, scores: Tensor, u: Tensor, w_since: Tensor, M: Tensor
    ) -> tuple[Tensor, Tensor]:
        seen = scores.masked_fill(~M.any(2, keepdim=True), _HIDDEN)
        P = torch.exp(seen - seen.detach().amax(-1, keepdim=True))  # (b, a, m, m)
        Z = torch.where(M, M.to(P.dtype) @ P.mT, 1.0)  # (b, a, q, m)
        if M.shape[2] > 1 and Z.min() < _SMALLEST_Z:
            # A mask hides a row's largest scores. A question by itself always has Z ≥ 1, so halve them.
            halves = zip(w_since.chunk(2, dim=2), M.chunk(2, dim=2), strict=True)
            betas, totals = zip(*(self._attend_and_pool(scores, u, *half) for half in halves), strict=True)
            return torch.cat(betas, dim=2), torch.cat(totals, dim=2)
        s = (M * u) @ P.mT / Z
        alpha, total = self._pool(s, w_since, M)
        return (alpha / Z) @ P * M, total

    def _pool(self, s: Tensor, w_since: Tensor, M: Tensor) -> tuple[Tensor, Tensor]:
        """α, and the logarithm of the sum that it was divided by."""
        scores = torch.where(M, self.w.weigh(s, w_since), _HIDDEN)
        alpha = scores.softmax(-1)
        largest, at = scores.max(-1, keepdim=True)
        return alpha, largest - alpha.gather(-1, at).log()


def _by_event(by_time: Tensor, batch: Batch) -> Tensor:
    """From (b, a, i, n) to (b, a, i, m)."""
    return by_time.gather(-1, batch.time[:, None, None].expand(*by_time.shape[:-1], -1))
