"""CEHR-BERT (Pang et al., 2021), small: codes as words, and a word for each gap between visits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.sequences import DAY
from chronotale.core.risk.models.baselines.visits import visit_seconds
from chronotale.core.risk.models.baselines.words import vocabulary_size, word_embedding, words_of
from chronotale.core.risk.models.network import Network

WORDS = 96  # the latest of a question's record
_GAPS = (7, 14, 21, 28, *range(60, 361, 30))  # in visits' lengths: weeks, months, and then a long time
_MASKED_SHARE = 0.15


class CehrBert(Network):
    def __init__(self, config: RiskConfig, codes: int, outputs: Sequence[int]) -> None:
        super().__init__(config, config.width, outputs)
        d, self.codes, self.period = config.width, codes, visit_seconds(config)
        self.longest, self.first_gap = config.longest_gap_days * DAY, vocabulary_size(codes)
        self.masked = self.first_gap + len(_GAPS) + 1
        self.embedding = word_embedding(self.masked + 1, d)
        self.segment, self.clock, self.join = nn.Embedding(2, d), nn.Linear(2, d), nn.Linear(2 * d, d)
        self.transformer = nn.TransformerEncoderLayer(d, 2, 2 * d, config.dropout, batch_first=True)
        self.lstm = nn.LSTM(d, d // 2, batch_first=True, bidirectional=True)

    def represent(self, batch: Batch) -> list[Tensor]:
        words, *rest = self._sentences(batch)
        states = self.lstm(self._states(words, *rest))[0]
        h = states.sum(1) / (words >= 0).sum(1, keepdim=True).clamp(min=1).sqrt() / 4
        return [h.unflatten(0, batch.mask.shape[:2])] * len(self.heads)

    def masked_word_loss(self, batch: Batch) -> Tensor:
        words, *rest = self._sentences(batch)
        hidden = (torch.rand(words.shape, device=words.device) < _MASKED_SHARE) & (words >= 0)
        logits = self._states(words.masked_fill(hidden, self.masked), *rest)[hidden] @ self.embedding.weight.T
        return functional.cross_entropy(logits, words[hidden], reduction="sum") / WORDS

    def _states(self, words: Tensor, segments: Tensor, clocks: Tensor) -> Tensor:
        parts = [
            self.embedding(words.clamp(min=0)) + 0.1 * self.segment(segments),
            torch.sin(self.clock(clocks)),
        ]
        absent = words < 0
        absent[:, 0] = False
        states: Tensor = self.transformer(self.join(torch.cat(parts, dim=-1)), src_key_padding_mask=absent)
        return states * (words >= 0)[..., None]

    def _sentences(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """For each question, the latest first: words or −1 (N, WORDS), their visits' parity, time and age."""
        mask = batch.mask.flip(-1).flatten(0, 1)  # (N, m)

        def by_question(by_event: Tensor) -> Tensor:
            return by_event.flip(-1)[:, None].expand_as(batch.mask).flatten(0, 1).gather(1, order)

        order = (~mask).byte().argsort(dim=1, stable=True)[:, :WORDS]
        seen, words = mask.gather(1, order), by_question(words_of(batch, self.codes))
        ago = batch.question_times.reshape(-1, 1) - by_question(batch.distinct_times.gather(1, batch.time))
        visit = ago // self.period
        gap = visit.diff(prepend=visit[:, :1]).abs() * seen
        visits_back = (gap > 0).cumsum(1)
        position = (torch.arange(order.shape[1], device=order.device) + visits_back).masked_fill(
            ~seen, WORDS + 1
        )
        gap_position = torch.where(gap > 0, position - 1, WORDS)

        def laid_out(of_events: Tensor, of_gaps: Tensor, empty: float) -> Tensor:
            row = of_events.new_full((len(of_events), WORDS + 1), empty)
            return row.scatter(1, position.clamp(max=WORDS), of_events).scatter(
                1, gap_position.clamp(max=WORDS), of_gaps
            )[:, :WORDS]

        gap_words = self.first_gap + torch.bucketize(gap, gap.new_tensor(_GAPS))
        lately, parity = (ago / self.longest).clamp(0, 1), visits_back % 2
        back = laid_out(lately, lately, 0)
        age = batch.demographics[..., :1].flatten(0, 1).expand_as(back)
        return (
            laid_out(words, gap_words, -1),
            laid_out(parity, parity, 0),
            torch.stack([6 * back, age], dim=-1),
        )
