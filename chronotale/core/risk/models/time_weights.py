"""w(t), the weight of an event that lies t away: the paper's polynomial, and its ablations."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.sequences import DAY

_FIRST_MIDPOINTS = (-0.6, 1.5)  # each query's w starts as a falling line in x, through one half in this range
_FIRST_SLOPE = 4.0
_PIECES_DAYS = (7, 30, 90, 180, 365, 720)
_MLP_UNITS = 16


class TimeWeight(nn.Module):
    """w(t) = σ(a · φ(x)) for each query, where x is log(1 + t), scaled to lie in [−1, 1].

    φ is the powers of x, a hidden layer, an indicator for each range of days, or just 1.
    """

    def __init__(self, config: RiskConfig) -> None:
        super().__init__()
        self.form, self.order = config.time_form, config.time_order
        self.unit, self.longest = config.time_unit_days * DAY, config.longest_gap_days * DAY
        if self.form == "mlp":
            self.slopes = nn.Parameter(torch.full((_MLP_UNITS, 1, 1), 3.0))
            self.shifts = nn.Parameter(torch.linspace(-3, 3, _MLP_UNITS)[:, None, None])
        # Every form starts as near to the same lines as it can come.
        gaps = (
            self.unit * torch.expm1(torch.linspace(0, math.log1p(self.longest / self.unit), 200))[None, None]
        )
        midpoints = torch.linspace(*_FIRST_MIDPOINTS, config.queries) if config.queries > 1 else torch.ones(1)
        lines = _FIRST_SLOPE * (midpoints[:, None] - self._x(gaps)[0])
        phi = self._features(gaps).detach()[0, :, 0]
        self.a = nn.Parameter(
            torch.linalg.solve(phi @ phi.T + 0.01 * torch.eye(len(phi)), phi @ lines.T).T.clone(
                memory_format=torch.contiguous_format
            )
        )

    def forward(self, gaps: Tensor) -> Tensor:
        """From gaps in seconds (b, i, j), the logit of w (b, a, i, j)."""
        phi = self._features(gaps.abs().to(self.a.dtype).clamp(max=self.longest))
        return torch.unflatten(torch.bmm(self.a.expand(len(phi), -1, -1), phi.flatten(2)), 2, gaps.shape[1:])

    def _x(self, gaps: Tensor) -> Tensor:
        return 2 * torch.log1p(gaps / self.unit) / math.log1p(self.longest / self.unit) - 1

    def _features(self, gaps: Tensor) -> Tensor:
        x = self._x(gaps)
        if self.form == "mlp":
            return torch.tanh(self.slopes * x[:, None] + self.shifts)
        if self.form == "piecewise":
            piece = torch.bucketize(gaps / DAY, gaps.new_tensor(_PIECES_DAYS))
            return functional.one_hot(piece, len(_PIECES_DAYS) + 1).movedim(-1, 1).to(x.dtype)
        powers = [torch.ones_like(x)]
        for _ in range(self.order if self.form == "polynomial" else 0):
            powers.append(powers[-1] * x)
        return torch.stack(powers, dim=1)
