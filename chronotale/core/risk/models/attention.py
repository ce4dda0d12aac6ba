"""Time-aware attention and pooling, for many questions in one pass.

A question is a time t and a row of the mask M. Either kind of attention gives each event j a weight βⱼ, and
h = βV, so β says exactly what h is made of.

Shapes: b passes, a queries, q questions, m events, k tokens, n distinct times, c distinct codes, width d.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.models.time_weights import TimeWeight

_SMALLEST_Z = 1e-12  # the gradient holds 1/Z², which must fit a float
_HIDDEN = -1e30  # finite, so that a question that sees nothing gives no NaN
_LARGEST_SCORE = 20.0


class Events(NamedTuple):
    V: Tensor  # (k, d)
    Q: Tensor | None = None  # (k, d) for the paper's attention, and (k, H, r) for `PairAttention`
    K: Tensor | None = None
    pairs: Tensor | None = None  # (b, q, m, H), tanh of `PairAttention`'s sums


class Pooled(NamedTuple):
    h: Tensor  # (b, q, a·d)
    beta: Tensor  # (b, a, q, m)


class Attention(nn.Module):
    """Sums a history up as h. Each task has its own, so each disease has its own w(t)."""

    def __init__(self, config: RiskConfig) -> None:
        super().__init__()
        self.w = TimeWeight(config)
        self.Q_base = nn.Parameter(torch.randn(config.queries, config.width) / math.sqrt(config.width))

    def w_since(self, batch: Batch) -> Tensor:
        """w(t − tⱼ) as (b, a, q, m), worked out once for each distinct time."""
        gaps = batch.question_times[:, :, None] - batch.distinct_times[:, None]
        return _spread(torch.sigmoid(self.w(gaps)), batch.time)


class PaperAttention(Attention):
    """Sections 3.1 and 3.2. With P = exp(QKᵀ/√d · w(|tⱼ − tₖ|)) and u = V·Q_base:

    Z = M Pᵀ    s = ((M ∘ u) Pᵀ) / Z    α = softmax of s · w(t − tⱼ)    β = ((α / Z) P) ∘ M
    """

    def __init__(self, config: RiskConfig) -> None:
        super().__init__(config)
        self.blank = nn.Parameter(torch.zeros(config.queries, 1, config.width))  # h, with nothing to see

    def forward(self, events: Events, batch: Batch, gate: Tensor | None = None) -> Pooled:
        assert events.Q is not None and events.K is not None
        V, Q, K = map(batch.by_event, (events.V, events.Q, events.K))
        times, M = batch.distinct_times, batch.mask[:, None]  # (b, 1, q, m)
        w_between = torch.sigmoid(self.w(times[:, :, None] - times[:, None]))
        w_between = _spread(_spread(w_between, batch.time).mT, batch.time)  # (b, a, m, m)
        scores = (Q @ K.mT / math.sqrt(Q.shape[-1]))[:, None] * w_between
        beta = self._beta(scores, (self.Q_base @ V.mT)[:, :, None], self.w_since(batch), M)
        beta = beta if gate is None else beta * gate[:, None, None]
        return _summary(torch.where(M.any(-1, keepdim=True), _pooled(beta, V), self.blank), beta)

    def _beta(self, scores: Tensor, u: Tensor, w_since: Tensor, M: Tensor) -> Tensor:
        seen = scores.masked_fill(~M.any(2, keepdim=True), _HIDDEN)
        seen = seen - seen.detach().amax(-1, keepdim=True)
        # Training puts a floor under P instead of looking at Z below, which would make a GPU wait.
        P = torch.exp(seen.clamp(min=math.log(_SMALLEST_Z)) if self.training else seen)  # (b, a, m, m)
        Z = torch.where(M, M.to(P.dtype) @ P.mT, 1.0)  # (b, a, q, m)
        if not self.training and M.shape[2] > 1 and Z.min() < _SMALLEST_Z:
            # A mask hides a row's largest scores. A question by itself always has Z ≥ 1, so halve them.
            halves = zip(w_since.chunk(2, dim=2), M.chunk(2, dim=2), strict=True)
            return torch.cat([self._beta(scores, u, *half) for half in halves], dim=2)
        s = (M * u) @ P.mT / Z
        alpha = torch.where(M, s * w_since, _HIDDEN).softmax(-1)
        return (alpha / Z) @ P * M


class AttentionByCode(Attention):
    """An event competes only with the others of its code, so 48 heart rates cannot drown one lactate.

    eⱼ = exp(Q_base·Vⱼ + bias) · w(t − tⱼ)        βⱼ = gate · eⱼ / (1 + Σ eₖ over the visible k of j's code)

    The 1 lets a code count for little when it is old or rare, so h also keeps how much there was. With
    attention between events, h = Σ βⱼ (Vⱼ + tanh(cⱼ) U).
    """

    def __init__(self, config: RiskConfig) -> None:
        super().__init__(config)
        self.bias = nn.Parameter(torch.ones(config.queries, 1))
        self.U = nn.Parameter(torch.randn(config.pair_heads, config.width)) if config.has_pairs else None
        self.size, self.kept = math.sqrt(config.usual_codes), 1 - config.code_dropout

    def forward(self, events: Events, batch: Batch, gate: Tensor | None = None) -> Pooled:
        u = (self.Q_base @ events.V.mT + self.bias).clamp(max=_LARGEST_SCORE)  # (a, k)
        e = _of_tokens(u.exp(), batch)[:, :, None] * self.w_since(batch) * batch.mask[:, None]  # (b, a, q, m)
        code = batch.code[:, None, None].expand_as(e)
        totals = e.new_ones(*e.shape[:-1], batch.codes).scatter_add(-1, code, e)  # (b, a, q, c)
        beta = e / totals.gather(-1, code)
        beta = beta if gate is None else beta * gate[:, None, None]
        h = _pooled_by_token(beta, events.V, batch)
        if events.pairs is not None and self.U is not None:
            h = h + (beta.transpose(1, 2) @ events.pairs @ self.U).transpose(1, 2)
        return _summary(h / (self.size * (self.kept if self.training else 1)), beta)


def attention_for(config: RiskConfig) -> Attention:
    return PaperAttention(config) if config.attention == "paper" else AttentionByCode(config)


def _pooled(beta: Tensor, V: Tensor) -> Tensor:
    return torch.unflatten(beta.flatten(1, 2) @ V, 1, beta.shape[1:3])


def _pooled_by_token(beta: Tensor, V: Tensor, batch: Batch) -> Tensor:
    """Where long records repeat few tokens, it is quicker to add up each token's β than to copy its V."""
    (_, a, q, m), (k, d) = beta.shape, V.shape
    if a * q * k > m * d:
        return _pooled(beta, batch.by_event(V))
    token = batch.token[:, None, None].expand_as(beta)
    return beta.new_zeros(*beta.shape[:-1], k).scatter_add(-1, token, beta) @ V


def _of_tokens(by_token: Tensor, batch: Batch) -> Tensor:
    """From (a, k) to (b, a, m)."""
    found = by_token.gather(1, batch.token.flatten().expand(len(by_token), -1))
    return torch.unflatten(found, 1, batch.token.shape).transpose(0, 1)


def _summary(h: Tensor, beta: Tensor) -> Pooled:
    return Pooled(h.transpose(1, 2).flatten(2), beta)


def _spread(by_time: Tensor, time: Tensor) -> Tensor:
    """From (b, a, i, n) to (b, a, i, m)."""
    return by_time.gather(-1, time[:, None, None].expand(*by_time.shape[:-1], -1))
