"""Packs the questions about one patient into passes, and passes into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chronotale.core.risk.charts import Chart, Floats, Integers, visible
from chronotale.core.risk.config import Config
from chronotale.core.risk.vocabulary import Codebook

_PASS_QUESTIONS = 128
_BATCH_CELLS = 2**21  # of the largest matrix, for one query


@dataclass(frozen=True, slots=True)
class Pass:
    """q questions about one patient, and the m events that any of them sees."""

    questions: slice  # of the times that were asked
    times: Integers  # (q)
    demographics: Floats  # (q, DEMOGRAPHICS)
    events: Integers  # (m) indices into the chart
    rows: Integers  # (m) of the codebook
    quantiles: Floats  # (m)
    happened: Integers  # (m)
    mask: NDArray[np.bool_]  # (q, m), M


def make_passes(chart: Chart, times: Integers, codebook: Codebook, config: Config) -> list[Pass]:
    """Neighbours in `times` share a pass while their events together stay within `config.pass_events`."""
    rows, quantiles = codebook.rows(chart), codebook.vocabulary.quantiles(chart)
    sights = [visible(chart, time, config.max_events) for time in times]
    passes = []
    for questions, events in _share(sights, len(rows), config.pass_events):
        mask = np.zeros((len(times[questions]), len(events)), dtype=bool)
        for row, sight in zip(mask, sights[questions], strict=True):
            row[np.searchsorted(events, sight)] = True
        passes.append(
            Pass(
                questions=questions,
                times=times[questions],
                demographics=chart.demographics(times[questions]),
                events=events,
                rows=rows[events],
                quantiles=quantiles[events],
                happened=chart.happened[events],
                mask=mask,
            )
        )
    return passes


def _share(sights: list[Integers], events: int, limit: int) -> Iterator[tuple[slice, Integers]]:
    start, seen = 0, np.zeros(events, dtype=bool)
    for index, sight in enumerate(sights):
        together = np.count_nonzero(seen) + np.count_nonzero(~seen[sight])
        if index > start and (together > limit or index - start == _PASS_QUESTIONS):
            yield slice(start, index), np.flatnonzero(seen)
            start, seen[:] = index, False
        seen[sight] = True
    if sights:
        yield slice(start, len(sights)), np.flatnonzero(seen)


def by_length(passes: Sequence[Pass], config: Config, jitter: Floats | float = 1.0) -> list[list[int]]:
    """Batches of passes of like length, as indices. `jitter` scales the lengths, to vary the batches."""
    batches: list[list[int]] = []
    q = m = 0
    lengths = np.array([len(one.events) for one in passes])
    for index in np.argsort(lengths * jitter, kind="stable").tolist():
        its_q, its_m = passes[index].mask.shape
        q, m = max(q, its_q), max(m, its_m)
        cells = m * (max(q, m) if config.event_attention else q)
        if not batches or len(batches[-1]) >= min(config.batch_size, _BATCH_CELLS // max(cells, 1)):
            batches.append([])
            q, m = its_q, its_m
        batches[-1].append(index)
    return batches


@dataclass(frozen=True, slots=True)
class Batch:
    """b passes, padded. They hold c distinct codes, and each holds up to n distinct times."""

    embeddings: Tensor  # (c, text width)
    code: Tensor  # (b, m) indices into `embeddings`
    quantiles: Tensor  # (b, m)
    distinct_times: Tensor  # (b, n)
    time: Tensor  # (b, m) indices into `distinct_times`
    question_times: Tensor  # (b, q)
    demographics: Tensor  # (b, q, DEMOGRAPHICS)
    mask: Tensor  # (b, q, m)

    @classmethod
    def of(cls, passes: Sequence[Pass], table: Tensor) -> Self:
        """The batch lies on the device of `table`, the codebook's."""
        device = table.device
        rows, code = padded([one.rows for one in passes], device).unique(return_inverse=True)
        times = [np.unique(one.happened, return_inverse=True) for one in passes]
        return cls(
            embeddings=table[rows],
            code=code,
            quantiles=padded([one.quantiles for one in passes], device),
            distinct_times=padded([distinct for distinct, _ in times], device),
            time=padded([index for _, index in times], device),
            question_times=padded([one.times for one in passes], device),
            demographics=padded([one.demographics for one in passes], device),
            mask=padded([one.mask for one in passes], device),
        )


def padded(arrays: Sequence[NDArray[Any]], device: torch.device) -> Tensor:
    """Stack, filling with zeros. No axis is left empty, so that a blank chart needs no case of its own."""
    shape = np.max([array.shape for array in arrays], axis=0).clip(min=1)
    dtype = np.float32 if arrays[0].dtype.kind == "f" else arrays[0].dtype
    stacked = np.zeros((len(arrays), *shape), dtype=dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)
