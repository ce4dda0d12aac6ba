"""Pre-training: a record is a marked point process, and the model learns its visits' times and codes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, Pass, make_passes, padded
from chronotale.core.risk.data.memmap import MemmapStore
from chronotale.core.risk.data.sequences import DAY, EventSequence, Floats, Integers
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.losses import focal_loss, point_process_loss
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.models.network import Rates
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.loop import BatchLoader, optimise

_FOCAL_FLOOR = 0.17  # about where the smoothed focal loss is least for a code that is absent


@dataclass(frozen=True, slots=True)
class VisitExample:
    """A pass and its answers, for each question."""

    inputs: Pass
    between: Floats
    at_visit: Floats
    codes: list[Integers]  # none at a time between visits


def visit_examples(
    sequences: Sequence[EventSequence], codebook: Codebook, config: RiskConfig, run: Run
) -> BatchLoader[VisitExample]:
    visits = [_visit_starts(sequence, config) for sequence in sequences]
    gaps = np.concatenate(
        [[], *(np.diff(sequence.known[at]) for sequence, at in zip(sequences, visits, strict=True))]
    )
    unit = float(np.median(gaps)) if len(gaps) else 1  # as λ's unit of time, it keeps the losses of like size
    random, memmap = np.random.default_rng(config.seed), MemmapStore()
    examples = [
        replace(example, inputs=memmap.keep(example.inputs))
        for sequence, starts in zip(sequences, visits, strict=True)
        if len(starts) > 1
        for example in _examples(sequence, starts, unit, codebook, config, random)
    ]
    return BatchLoader(examples, codebook.table, config, run)


def visit_targets(some: Sequence[VisitExample], codes: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The weight of each question as a visit (b, q), and which codes each of those visits has."""
    visited = [rows for example in some for rows in example.codes if len(rows)]
    present = np.zeros((len(visited), codes), dtype=bool)
    for marks, rows in zip(present, visited, strict=True):
        marks[rows[rows < codes]] = True
    return padded([example.at_visit for example in some], device), torch.from_numpy(present).to(device)


def first_logits(examples: BatchLoader[VisitExample], codes: int) -> Tensor:
    visits = [rows for example in examples.all for rows in example.codes if len(rows)]
    frequencies = torch.from_numpy(np.bincount(np.concatenate(visits), minlength=codes) / len(visits))
    return torch.logit(frequencies.clamp(_FOCAL_FLOOR, 0.5))


def pretraining_loss(
    model: TaleEhr, head: NextVisitHead, config: RiskConfig, batch: Batch, some: Sequence[VisitExample]
) -> Tensor:
    intensity, logits = head(model.events(batch), batch)
    at_visit, present = visit_targets(some, logits.shape[-1], logits.device)
    time_loss = point_process_loss(intensity, padded([one.between for one in some], logits.device), at_visit)
    return time_loss + config.code_weight * focal_loss(logits[at_visit > 0], present) / config.visits


def pretrain(
    model: TaleEhr, examples: BatchLoader[VisitExample], codes: int, config: RiskConfig, run: Run
) -> None:
    """Trains the event encoder, and starts each task's attention from the pre-trained one."""
    head = NextVisitHead(config, codes).to(run.device)
    head.f.start_at(first_logits(examples, codes))
    rates: Rates = [(model.events, config.pretraining_rate), (head, config.pretraining_rate)]
    loss = partial(pretraining_loss, model, head, config)
    optimise(rates, loss, examples, config, run, stage="Pre-training", epochs=config.pretraining_epochs)
    for attention in model.attention_of:
        attention.load_state_dict(head.attention.state_dict())


def _visit_starts(sequence: EventSequence, config: RiskConfig) -> Integers:
    """The first event of each visit: a day's events, or less in records as short as one stay.

    What has always been known belongs to no visit.
    """
    period = math.ceil(min(config.time_unit_days, 1) * DAY)
    periods, starts = np.unique(sequence.known // period, return_index=True)
    return starts[periods > 0]


def _examples(
    sequence: EventSequence,
    starts: Integers,
    unit: float,
    codebook: Codebook,
    config: RiskConfig,
    random: np.random.Generator,
) -> Iterator[VisitExample]:
    """Ask a second before some of the visits after the first, and at uniform times for ‖λ‖²."""
    first, last = sequence.known[starts[[0, -1]]]
    later = np.arange(1, len(starts))
    chosen = random.permutation(later)[: config.visits]
    uniform = random.integers(first, last, config.visits)
    visit_codes = np.split(codebook.rows(sequence), starts)[1:]
    codes = [np.unique(visit_codes[visit]) for visit in chosen] + [np.empty(0, dtype=np.int64)] * len(uniform)

    times = np.concatenate([sequence.known[starts[chosen]] - 1, uniform])
    order = np.argsort(times, kind="stable")
    is_visit = order < len(chosen)
    T = max((last - first) / unit, 1.0)
    between, at_visit = ~is_visit / len(uniform), is_visit * len(later) / len(chosen) / T
    for inputs in make_passes(sequence, times[order], codebook, config):
        part = inputs.questions
        yield VisitExample(inputs, between[part], at_visit[part], [codes[index] for index in order[part]])
