"""The base of TALE-EHR and its baselines: each encodes a history as a vector h, and predicts from that."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.sequences import DEMOGRAPHICS

_LARGEST_LOG_HAZARD = 10.0
_DEMOGRAPHIC_WIDTH = 16
_AGE_STEPS = (-3.0, 5 / 3)  # the first and the last lie at 10 and 80 years, in the units of Z


class Rate(NamedTuple):
    """The learning rate of a part of a network."""

    module: nn.Module
    rate: float
    decays: bool = True  # whether weight decay applies


def mlp(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.GELU()]
    return nn.Sequential(*layers[:-1])


class Readout(nn.Module):
    """h and the demographics Z pass one hidden layer, and then `layers` more.

    In the paper's f and g they pass the first one `apart`. Age also enters as soft steps, because a short
    training cannot bend one number into a disease's curve of incidence.
    """

    ages: Tensor

    def __init__(
        self,
        config: RiskConfig,
        inputs: int,
        outputs: int,
        *,
        layers: int,
        demographics: bool = True,
        apart: bool = False,
    ) -> None:
        super().__init__()
        self.apart = apart
        self.history = nn.Linear(inputs, config.hidden)
        width = _DEMOGRAPHIC_WIDTH if apart else config.hidden
        self.person = nn.Linear(DEMOGRAPHICS + config.age_steps, width) if demographics else None
        self.register_buffer("ages", torch.linspace(*_AGE_STEPS, config.age_steps), persistent=False)
        self.dropout = nn.Dropout(config.dropout)
        self.layers = mlp(
            [config.hidden + _DEMOGRAPHIC_WIDTH * apart, *[config.hidden] * (layers - 1), outputs]
        )

    def forward(self, h: Tensor, Z: Tensor) -> Tensor:
        first = self.history(h)
        if self.person is not None:
            Z = torch.cat([Z, torch.tanh(2 * (Z[..., :1] - self.ages))], dim=-1)
            first = torch.cat([first, self.person(Z)], dim=-1) if self.apart else first + self.person(Z)
        outputs: Tensor = self.layers(self.dropout(functional.gelu(first)))
        return outputs.float()

    @torch.no_grad()
    def start_at(self, outputs: Tensor) -> None:
        """Begin at the base rates, so that training need not first find them."""
        last = self.layers[-1]
        assert isinstance(last, nn.Linear)
        last.bias.copy_(outputs.flatten())
        last.weight.mul_(0.5)


class Network(nn.Module):
    def __init__(self, config: RiskConfig, inputs: int, outputs: Sequence[int]) -> None:
        super().__init__()
        self.heads = [
            Readout(config, inputs, count, layers=config.task_layers, demographics=config.task_demographics)
            for count in outputs
        ]
        self.readouts = nn.ModuleList(self.heads)

    def represent(self, batch: Batch) -> list[Tensor]:
        """Each task's h, as (b, q, inputs)."""
        raise NotImplementedError

    def rates(self, config: RiskConfig) -> list[Rate]:
        return [Rate(self, config.task_rate)]

    def forward(self, batch: Batch) -> list[Tensor]:
        return [
            head(h, batch.demographics) for head, h in zip(self.heads, self.represent(batch), strict=True)
        ]


def log_hazards(outputs: Tensor) -> Tensor:
    """(..., horizons, 2): a constant hazard of the outcome, and of death, for each interval between horizons.

    A hazard's unit of time is its interval.
    """
    return torch.unflatten(outputs, -1, (-1, 2)).clamp(max=_LARGEST_LOG_HAZARD)


def cumulative_risk(log_hazards: Tensor) -> Tensor:
    """From (..., horizons, 2), the probability of the outcome, before death, by each horizon.

    It is a cumulative sum, so it cannot fall as the horizon grows.
    """
    either = log_hazards.exp().sum(-1)
    event_free = torch.exp(-functional.pad(either.cumsum(-1), (1, -1)))
    return (event_free * -torch.expm1(-either) * log_hazards.softmax(-1)[..., 0]).cumsum(-1)
