"""The baselines that read a record as a sequence of visits. Each is small, and keeps its paper's idea.

Shapes: N questions, L visits with the latest first, width d.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.sequences import DAY
from chronotale.core.risk.models.baselines.words import vocabulary_size, word_embedding, words_of
from chronotale.core.risk.models.network import Network

VISITS = 32  # older ones are merged into the oldest


class Visits(NamedTuple):
    x: Tensor  # (N, L, d)
    present: Tensor  # (N, L)
    ago: Tensor  # (N, L), in visits' lengths

    def attend(self, scores: Tensor) -> Tensor:
        """From (N, L, 1), weights over the visits that there are."""
        present = self.present[..., None]
        return scores.masked_fill(~present, -1e4).softmax(1) * present


def visit_seconds(config: RiskConfig) -> int:
    """A day, or less in records as short as one stay."""
    return math.ceil(min(config.longest_gap_days / VISITS, 1) * DAY)


class VisitNetwork(Network):
    def __init__(
        self, config: RiskConfig, codes: int, outputs: Sequence[int], *, embeddings: int = 1
    ) -> None:
        super().__init__(config, config.width, outputs)
        self.codes, self.period = codes, visit_seconds(config)
        self.embedding = word_embedding(vocabulary_size(codes), embeddings * config.width)

    def summarise(self, visits: Visits) -> Tensor:
        raise NotImplementedError

    def represent(self, batch: Batch) -> list[Tensor]:
        h = self.summarise(self._visits(batch)).unflatten(0, batch.mask.shape[:2])
        return [h] * len(self.heads)

    def _visits(self, batch: Batch) -> Visits:
        periods = batch.distinct_times // self.period
        rank = (
            (periods.diff(prepend=periods[:, :1]) > 0).cumsum(1).gather(1, batch.time)[:, None]
        )  # (b, 1, m)
        back = ((rank * batch.mask).amax(-1, keepdim=True) - rank).clamp(max=VISITS - 1)  # (b, q, m)
        slots = torch.arange(VISITS, device=back.device)[:, None]
        in_visit = ((back[:, :, None] == slots) & batch.mask[:, :, None]).float()  # (b, q, L, m)
        sizes = in_visit.sum(-1)
        sums = in_visit.flatten(1, 2) @ self.embedding(words_of(batch, self.codes))
        x = sums.unflatten(1, sizes.shape[1:]) / sizes.clamp(min=1).sqrt()[..., None]
        ago = (batch.question_times[..., None] - batch.distinct_times.gather(1, batch.time)[:, None]).clamp(
            min=0
        )
        ago = (in_visit @ (ago / self.period)[..., None])[..., 0] / sizes.clamp(min=1)
        return Visits(x.flatten(0, 1), sizes.flatten(0, 1) > 0, ago.flatten(0, 1))


class Lstm(VisitNetwork):
    """Hochreiter and Schmidhuber (1997)."""

    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, codes, outputs)
        self.lstm = nn.LSTM(config.width, config.width, batch_first=True)

    def summarise(self, visits: Visits) -> Tensor:
        states: Tensor = self.lstm(visits.x.flip(1))[0]
        return states[:, -1]


class Retain(VisitNetwork):
    """Choi et al. (2016): two recurrent networks run back in time, to weigh visits and their dimensions."""

    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, codes, outputs)
        d = config.width
        self.g, self.h = (nn.GRU(d, d, batch_first=True) for _ in "gh")
        self.alpha, self.beta = nn.Linear(d, 1), nn.Linear(d, d)

    def summarise(self, visits: Visits) -> Tensor:
        alpha = visits.attend(self.alpha(self.g(visits.x)[0]))
        return (alpha * torch.tanh(self.beta(self.h(visits.x)[0])) * visits.x).sum(1)


class RetainEx(VisitNetwork):
    """Kwon et al. (2018): RETAIN in both directions, with the gaps, and a second embedding to sum."""

    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, codes, outputs, embeddings=2)
        d = config.width
        self.longest = config.longest_gap_days * DAY / self.period
        self.g, self.h = (nn.GRU(d + 3, d // 2, batch_first=True, bidirectional=True) for _ in "gh")
        self.alpha, self.beta = nn.Linear(d, 1), nn.Linear(d, d)

    def summarise(self, visits: Visits) -> Tensor:
        keys, values = visits.x.chunk(2, dim=-1)
        gap = visits.ago.diff(prepend=torch.zeros_like(visits.ago[:, :1])).clamp(min=1)
        times = torch.stack([gap / self.longest, 1 / gap, 1 / torch.log(math.e + gap)], dim=-1)
        inputs = torch.cat([keys, times * visits.present[..., None]], dim=-1)
        alpha = visits.attend(self.alpha(self.g(inputs)[0]))
        return (alpha * torch.tanh(self.beta(self.h(inputs)[0])) * values).sum(1)


class Dipole(VisitNetwork):
    """Ma et al. (2017): a bidirectional network, with attention by location."""

    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, codes, outputs)
        d = config.width
        self.gru = nn.GRU(d, d, batch_first=True, bidirectional=True)
        self.alpha, self.join = nn.Linear(2 * d, 1), nn.Linear(4 * d, d)

    def summarise(self, visits: Visits) -> Tensor:
        states = self.gru(visits.x.relu())[0]
        context = (visits.attend(self.alpha(states)) * states).sum(1)
        return torch.tanh(self.join(torch.cat([context, states[:, 0]], dim=-1)))


class HiTaNet(VisitNetwork):
    """Luo et al. (2020): a time-aware transformer, whose local attention is fused with one by time alone."""

    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, codes, outputs)
        d = config.width
        self.scale = VISITS if self.period < DAY else 180
        self.phases, self.times = (nn.ModuleList(nn.Linear(n, d) for _ in range(2)) for n in (1, d))
        self.transformer = nn.TransformerEncoderLayer(d, 2, 2 * d, config.dropout, batch_first=True)
        self.local, self.query, self.fusion = nn.Linear(d, 1), nn.Linear(d, d), nn.Linear(d, 2)

    def summarise(self, visits: Visits) -> Tensor:
        ago = visits.ago[..., None] / self.scale
        added, keys = (
            time(1 - torch.tanh(phase(ago) ** 2)) for phase, time in zip(self.phases, self.times, strict=True)
        )
        absent = ~visits.present
        absent[:, 0] = False
        states: Tensor = self.transformer(visits.x + added, src_key_padding_mask=absent)
        by_time = keys.tanh() @ self.query(states[:, 0]).relu()[..., None] / math.sqrt(keys.shape[-1])
        both = torch.cat([visits.attend(self.local(states)), visits.attend(by_time)], dim=-1)
        fusion: Tensor = self.fusion(states[:, :1]).softmax(-1)
        return ((both * fusion).sum(-1, keepdim=True) * states).sum(1)
