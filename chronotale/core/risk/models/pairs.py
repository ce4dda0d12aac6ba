"""Attention between events, by which two events can count because they fell close together.

Head h gives event j the sum cⱼ = Σₖ (Qⱼ·Kₖ) · wₕ(|tⱼ − tₖ|) over the other visible events k. There is no
softmax, so an event with no partner gets nothing, and the sum is linear in the mask, so questions share a
pass. Gaps are counted in whole periods.

Shapes: b passes, q questions, m events, k tokens, p distinct periods, H heads of width r.
"""

import math

import torch
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch

_FIRST_MIDPOINTS = (7, 120)  # the heads' w start at one half for gaps in this range of periods
_FIRST_SLOPE = 3.0


class PairAttention(nn.Module):
    """Each wₕ is a sigmoid in log(1 + gap)."""

    def __init__(self, config: RiskConfig) -> None:
        super().__init__()
        periods = config.longest_gap_days / config.time_unit_days
        shrink = min(1.0, periods / (4 * _FIRST_MIDPOINTS[1]))  # for records as short as one stay
        shortest, longest = (math.log10(shrink * gap) for gap in _FIRST_MIDPOINTS)
        gaps = torch.logspace(shortest, longest, config.pair_heads)
        self.midpoint = nn.Parameter(gaps.log1p())
        self.slope = nn.Parameter(torch.full_like(gaps, _FIRST_SLOPE))

    def forward(self, Q: Tensor, K: Tensor, batch: Batch) -> Tensor:
        """From Q and K (k, H, r), c as (b, q, m, H)."""
        (_, q, m), r = batch.mask.shape, Q.shape[-1]
        if 2 * q * r < m:
            return self._by_period(Q, K, batch)
        sums = batch.mask.to(Q.dtype) @ self.scores(Q, K, batch).flatten(1, 2).mT
        return torch.unflatten(sums, -1, (-1, m)).mT

    def scores(self, Q: Tensor, K: Tensor, batch: Batch) -> Tensor:
        """(b, H, m, m): what each event k adds to each cⱼ."""
        w = self._w(batch.distinct_periods.gather(1, batch.period))
        others = 1 - torch.eye(w.shape[-1], device=w.device)
        return (batch.by_event(Q).transpose(1, 2) @ batch.by_event(K).permute(0, 2, 3, 1)) * w * others

    def _by_period(self, Q: Tensor, K: Tensor, batch: Batch) -> Tensor:
        """The same sum with no m × m matrix, which is quicker for few questions: add up each period's K."""
        (b, p), (_, H, r), q = batch.distinct_periods.shape, K.shape, batch.mask.shape[1]
        slot = (batch.period + p * torch.arange(b, device=K.device)[:, None]).flatten()
        mask = batch.mask.mT[..., None].to(K.dtype)  # (b, m, q, 1)
        seen = (batch.by_event(K.flatten(1))[:, :, None] * mask).flatten(0, 1).flatten(1)  # (b·m, q·H·r)
        totals = seen.new_zeros(b * p, q * H * r).index_add(0, slot, seen).view(b, p, q, H, r)
        near = self._w(batch.distinct_periods) @ totals.permute(0, 3, 1, 2, 4).flatten(3)  # (b, H, p, q·r)
        near = near.view(b, H, p, q, r).permute(0, 2, 3, 1, 4).reshape(b * p, -1).index_select(0, slot)
        products = batch.by_event(Q.flatten(1))[:, :, None] * near.view(b, -1, q, H * r)
        # A product with zeros and ones is much quicker than a sum over so short an axis.
        sums = products @ torch.eye(H, device=K.device).repeat_interleave(r, 0, output_size=H * r)
        itself = batch.by_event((Q * K).sum(-1) * torch.sigmoid(self.slope * self.midpoint))
        return (sums - itself[:, :, None] * mask).transpose(1, 2)

    def _w(self, periods: Tensor) -> Tensor:
        """From (b, n), w between each two as (b, H, n, n)."""
        x = (periods[:, :, None] - periods[:, None]).abs().float().add_(1).log_().flatten(1)
        line = torch.stack([self.slope * self.midpoint, -self.slope], dim=1).expand(len(x), -1, -1)
        w = torch.bmm(line, torch.stack([torch.ones_like(x), x], dim=1)).sigmoid_()
        return torch.unflatten(w, -1, (periods.shape[1], -1))
