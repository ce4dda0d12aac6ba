"""Packs a patient's prediction times into forward passes, and passes into batches.

A question is one prediction time for one patient. A `Pass` holds several, with the events that they see.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.sequences import EventSequence, Floats, Integers, visible
from chronotale.core.risk.data.vocabulary import LEVELS, Codebook

_PASS_QUESTIONS = 128
_BATCH_CELLS = 2**21  # of the largest matrix, for one query


@dataclass(frozen=True, slots=True)
class Pass:
    """q questions about one patient, and the m events that any of them sees."""

    questions: slice  # of the times that were asked
    times: Integers  # (q)
    demographics: Floats  # (q, DEMOGRAPHICS)
    events: Integers  # (m) indices into the event sequence
    tokens: Integers  # (m) a row of the codebook and a value's level, as one number
    code: Integers  # (m) from 0, among this pass's codes
    is_first: NDArray[np.bool_]  # (m) of its code
    distinct_times: Integers  # (n)
    time: Integers  # (m) indices into `distinct_times`
    mask: NDArray[np.bool_]  # (q, m), M


def make_passes(
    sequence: EventSequence, times: Integers, codebook: Codebook, config: RiskConfig
) -> list[Pass]:
    """Neighbours in `times` share a pass while their events together stay within `config.pass_events`."""
    rows, levels = codebook.rows(sequence), codebook.vocabulary.levels(sequence)
    visible_at = [visible(sequence, time, config.max_events) for time in times]
    passes = []
    for questions, events in _share(visible_at, len(rows), config.pass_events):
        mask = np.zeros((len(times[questions]), len(events)), dtype=bool)
        for row, visible_now in zip(mask, visible_at[questions], strict=True):
            row[np.searchsorted(events, visible_now)] = True
        _, firsts, code = np.unique(rows[events], return_index=True, return_inverse=True)
        distinct_times, time = np.unique(sequence.happened[events], return_inverse=True)
        passes.append(
            Pass(
                questions=questions,
                times=times[questions],
                demographics=sequence.demographics(times[questions]),
                events=events,
                tokens=rows[events] * (LEVELS + 1) + levels[events],
                code=code,
                is_first=firsts[code] == np.arange(len(events)),
                distinct_times=distinct_times,
                time=time,
                mask=mask,
            )
        )
    return passes


def _share(visible_at: list[Integers], events: int, limit: int) -> Iterator[tuple[slice, Integers]]:
    start, seen = 0, np.zeros(events, dtype=bool)
    for index, visible_now in enumerate(visible_at):
        together = np.count_nonzero(seen) + np.count_nonzero(~seen[visible_now])
        if index > start and (together > limit or index - start == _PASS_QUESTIONS):
            yield slice(start, index), np.flatnonzero(seen)
            start, seen[:] = index, False
        seen[visible_now] = True
    if visible_at:
        yield slice(start, len(visible_at)), np.flatnonzero(seen)


def by_length(passes: Sequence[Pass], config: RiskConfig, jitter: Floats | float = 1.0) -> list[list[int]]:
    """Batches of passes of like length, as indices. `jitter` scales the lengths, to vary the batches."""
    batches: list[list[int]] = []
    q = m = 0
    lengths = np.array([len(one.events) for one in passes])
    for index in np.argsort(lengths * jitter, kind="stable").tolist():
        its_q, its_m = passes[index].mask.shape
        q, m = max(q, its_q), max(m, its_m)
        cells = m * (max(q, m) if config.attention == "paper" else q)
        if not batches or len(batches[-1]) >= min(config.batch_size, _BATCH_CELLS // max(cells, 1)):
            batches.append([])
            q, m = its_q, its_m
        batches[-1].append(index)
    return batches


@dataclass(frozen=True, slots=True)
class Batch:
    """b passes, padded. Together they hold k distinct pairs of a code and a level, which are its tokens."""

    table: Tensor  # the codebook's
    rows: Tensor  # of the table, for the batch's codes
    token_code: Tensor  # (k) indices into `rows`
    token_level: Tensor  # (k)
    token: Tensor  # (b, m)
    codes: int  # the most that one pass has
    code: Tensor  # (b, m)
    is_first: Tensor  # (b, m)
    distinct_times: Tensor  # (b, n)
    time: Tensor  # (b, m)
    question_times: Tensor  # (b, q)
    demographics: Tensor  # (b, q, DEMOGRAPHICS)
    mask: Tensor  # (b, q, m)

    @classmethod
    def of(cls, passes: Sequence[Pass], table: Tensor) -> Self:
        """The batch lies on the device of `table`."""

        def stacked(name: str) -> Tensor:
            return padded([getattr(one, name) for one in passes], table.device)

        tokens, token = stacked("tokens").unique(return_inverse=True)
        rows, token_code = (tokens // (LEVELS + 1)).unique(return_inverse=True)
        return cls(
            table=table,
            rows=rows,
            token_code=token_code,
            token_level=tokens % (LEVELS + 1),
            token=token,
            codes=max(1, *(int(one.is_first.sum()) for one in passes)),
            question_times=stacked("times"),
            **{
                name: stacked(name)
                for name in ("code", "is_first", "distinct_times", "time", "demographics", "mask")
            },
        )

    @property
    def embeddings(self) -> Tensor:
        return self.table[self.rows]


def padded(arrays: Sequence[NDArray[Any]], device: torch.device) -> Tensor:
    """Stack, filling with zeros. No axis is left empty, so that an empty sequence is no special case."""
    shape = np.max([array.shape for array in arrays], axis=0).clip(min=1)
    dtype = np.float32 if arrays[0].dtype.kind == "f" else arrays[0].dtype
    stacked = np.zeros((len(arrays), *shape), dtype=dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)
