"""TALE-EHR: events from their text embeddings, time-aware attention, and what is read out of h."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.attention import Events, Summary, TimeAwareAttention
from chronotale.core.risk.charts import DEMOGRAPHICS
from chronotale.core.risk.config import Config
from chronotale.core.risk.passes import Batch
from chronotale.core.risk.tasks import Task

_DEMOGRAPHIC_WIDTH = 16
_LARGEST_LOG_HAZARD = 10.0


def _mlp(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.GELU()]
    return nn.Sequential(*layers[:-1])


class EventEncoder(nn.Module):
    """Q, K and V, computed once for each distinct code. A value adds a vector to its event's V."""

    def __init__(self, config: Config, text_width: int) -> None:
        super().__init__()
        widths = (text_width, config.hidden, config.width)
        self.Q = _mlp(widths) if config.event_attention else None
        self.K = _mlp(widths) if config.event_attention else None
        self.V = _mlp(widths)
        self.knots = config.value_knots
        self.values = nn.Linear(text_width, self.knots * config.width) if self.knots else None

    def forward(self, batch: Batch) -> Events:
        def by_event(network: nn.Module) -> Tensor:
            return functional.embedding(batch.code, network(batch.embeddings))

        V = by_event(self.V)
        if self.values is not None:
            places = torch.arange(self.knots, device=V.device)
            distance = (batch.quantiles[..., None] * (self.knots - 1) - places).abs()
            nearness = (1 - distance).clamp(min=0).nan_to_num()  # (b, m, knots)
            V = V + (nearness[..., None] * by_event(self.values).unflatten(-1, (self.knots, -1))).sum(-2)
        if self.Q is None or self.K is None:
            return Events(None, None, V)
        return Events(by_event(self.Q), by_event(self.K), V)


class Readout(nn.Module):
    """The shape of the paper's f and g: h and Z each pass a hidden layer, then `layers` more together."""

    def __init__(self, config: Config, layers: int, outputs: int, *, demographics: bool = True) -> None:
        super().__init__()
        self.history = nn.Linear(config.queries * config.width, config.hidden)
        self.person = nn.Linear(DEMOGRAPHICS, _DEMOGRAPHIC_WIDTH) if demographics else None
        self.dropout = nn.Dropout(config.dropout)
        joined = config.hidden + _DEMOGRAPHIC_WIDTH * demographics
        self.layers = _mlp([joined, *[config.hidden] * (layers - 1), outputs])

    def forward(self, h: Tensor, Z: Tensor) -> Tensor:
        parts = [self.history(h)] if self.person is None else [self.history(h), self.person(Z)]
        outputs: Tensor = self.layers(self.dropout(functional.gelu(torch.cat(parts, dim=-1))))
        return outputs

    @torch.no_grad()
    def start_at(self, outputs: Tensor) -> None:
        """Begin at the base rates, so that training need not first find them."""
        last = self.layers[-1]
        assert isinstance(last, nn.Linear)
        last.bias.copy_(outputs.flatten())
        last.weight.mul_(0.1)


class NextVisitHead(nn.Module):
    """What pre-training learns: the intensity of visits, g, and the codes of a visit, f."""

    def __init__(self, config: Config, codes: int) -> None:
        super().__init__()
        self.attention = TimeAwareAttention(config)
        self.g = Readout(config, layers=4, outputs=1)
        self.f = Readout(config, layers=3, outputs=codes)

    def forward(self, events: Events, batch: Batch) -> tuple[Tensor, Tensor]:
        """λ (b, q), and a logit for each code (b, q, codes)."""
        h, Z = self.attention(events, batch).h, batch.demographics
        return functional.softplus(self.g(h, Z)[..., 0]), self.f(h, Z)


class TaskHead(nn.Module):
    """For each stretch between horizons, the log of a constant hazard of the outcome, and of death."""

    def __init__(self, config: Config, horizons: int) -> None:
        super().__init__()
        self.attention = TimeAwareAttention(config)
        self.readout = Readout(
            config, config.task_layers, 2 * horizons, demographics=config.task_demographics
        )

    def forward(self, events: Events, batch: Batch) -> Tensor:
        """(b, q, horizons, 2). A hazard's unit of time is its stretch."""
        outputs: Tensor = self.readout(self.attention(events, batch).h, batch.demographics)
        return outputs.unflatten(-1, (-1, 2)).clamp(max=_LARGEST_LOG_HAZARD)


class TaleEhr(nn.Module):
    def __init__(self, config: Config, text_width: int, tasks: Sequence[Task]) -> None:
        super().__init__()
        self.events = EventEncoder(config, text_width)
        self.heads = [TaskHead(config, len(task.reaches)) for task in tasks]
        self.tasks = nn.ModuleList(self.heads)

    def forward(self, batch: Batch) -> list[Tensor]:
        """Each task's log hazards."""
        events = self.events(batch)
        return [head(events, batch) for head in self.heads]

    def summarise(self, batch: Batch, task: int) -> Summary:
        summary: Summary = self.heads[task].attention(self.events(batch), batch)
        return summary


def cumulative_risk(log_hazards: Tensor) -> Tensor:
    """From (..., horizons, 2), the chance of the outcome, before death, by each horizon.

    It is a running sum of chances, so it cannot fall as the horizon grows.
    """
    either = log_hazards.exp().sum(-1)
    untouched = torch.exp(-functional.pad(either.cumsum(-1), (1, -1)))
    return (untouched * -torch.expm1(-either) * log_hazards.softmax(-1)[..., 0]).cumsum(-1)
