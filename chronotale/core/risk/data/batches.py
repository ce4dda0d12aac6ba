"""Packs a patient's prediction times into forward passes, and passes into batches.

A question is one prediction time for one patient. A `Pass` holds several, with the events that they see.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.columns import Arrays
from chronotale.core.risk.data.sequences import DAY, EventSequence, Floats, Integers, visible
from chronotale.core.risk.data.vocabulary import LEVELS, Codebook

INPUTS = ("times", "demographics", "tokens", "code", "is_first", "distinct_times", "time", "mask")
_PASS_QUESTIONS = 128
_BYTES_A_CELL = 48  # a cell of a large matrix, with the copies that autograd keeps
_CPU_BYTES = 2**30
_LENGTH_STEP = 0.15  # passes whose lengths have the same logarithm, rounded to this, count as equally long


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

    @property
    def arrays(self) -> Arrays:
        """All that a batch needs."""
        return {name: getattr(self, name) for name in INPUTS}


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


def by_length(
    shapes: Integers, config: RiskConfig, tasks: int, device: torch.device, jitter: Floats | float = 1.0
) -> list[Integers]:
    """From each pass's (q, m), batches of like size that fit the device's memory, as indices.

    `jitter` scales the lengths, to vary the batches.
    """
    memory = (
        torch.cuda.get_device_properties(device).total_memory // 2 if device.type == "cuda" else _CPU_BYTES
    )
    order = np.lexsort((shapes[:, 0], (np.log1p(shapes[:, 1] * jitter) / _LENGTH_STEP).round()))
    starts: list[int] = []
    q = m = 0
    for place, (its_q, its_m) in enumerate(shapes[order].tolist()):
        q, m = max(q, its_q), max(m, its_m)
        fit = memory // (_BYTES_A_CELL * max(1, _cells(q, m, config, tasks)))
        if not starts or place - starts[-1] >= min(config.batch_size, fit):
            starts.append(place)
            q, m = its_q, its_m
    return np.split(order, starts)[1:]


def _cells(q: int, m: int, config: RiskConfig, tasks: int) -> int:
    """Of the large matrices of one pass."""
    if config.attention == "paper":
        return tasks * config.queries * m * (m + q)
    between = config.pair_heads * m * min(m, 2 * q * config.pair_width)
    return (tasks * config.queries * q * m + between + config.width * m) // 2


@dataclass(frozen=True, slots=True)
class Batch:
    """b passes, padded. Together they hold k distinct pairs of a code and a level, which are its tokens.

    A period is one of w's units of time, such as a day.
    """

    table: Tensor  # the codebook's
    rows: Tensor  # of the table, for the batch's codes
    token_code: Tensor  # (k) indices into `rows`
    token_level: Tensor  # (k)
    token: Tensor  # (b, m)
    codes: int  # the most that one pass has
    code: Tensor  # (b, m)
    is_first: Tensor  # (b, m)
    distinct_times: Tensor  # (b, n)
    time: Tensor  # (b, m) indices into `distinct_times`
    distinct_periods: Tensor  # (b, p)
    period: Tensor  # (b, m) indices into `distinct_periods`
    question_times: Tensor  # (b, q)
    demographics: Tensor  # (b, q, DEMOGRAPHICS)
    mask: Tensor  # (b, q, m)
    targets: dict[str, Tensor]  # each (b, q, any width), and zero where a pass has fewer questions

    @classmethod
    def of(cls, passes: Sequence[Pass], table: Tensor, config: RiskConfig) -> Self:
        """The batch lies on the device of `table`."""
        return cls.collate([one.arrays for one in passes], table, config).to(table.device)

    @classmethod
    def collate(cls, rows: Sequence[Arrays], table: Tensor, config: RiskConfig) -> Self:
        """On the CPU, from `Pass.arrays` with any targets added."""
        stacked = {name: padded([row[name] for row in rows]) for name in rows[0]}
        tokens, token = stacked.pop("tokens").unique(return_inverse=True)
        table_rows, token_code = (tokens // (LEVELS + 1)).unique(return_inverse=True)
        unit = max(1, round(config.time_unit_days * DAY))
        periods = [np.unique(row["distinct_times"] // unit, return_inverse=True) for row in rows]
        return cls(
            table=table,
            rows=table_rows,
            token_code=token_code,
            token_level=tokens % (LEVELS + 1),
            token=token,
            codes=int(stacked["code"].max()) + 1,
            distinct_periods=padded([distinct for distinct, _ in periods]),
            period=padded([index for _, index in periods]).gather(1, stacked["time"]),
            question_times=stacked.pop("times"),
            targets={name: stacked.pop(name) for name in list(stacked) if name not in INPUTS},
            **stacked,
        )

    @property
    def embeddings(self) -> Tensor:
        return self.table[self.rows]

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in (self._own_tensors() | self.targets).values())

    def to(self, device: torch.device) -> Self:
        """A copy to a GPU goes through pinned memory, so that it does not wait for the GPU's work."""

        def moved(tensors: dict[str, Tensor]) -> dict[str, Any]:
            return {
                name: (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)
                for name, tensor in tensors.items()
            }

        return replace(self, targets=moved(self.targets), **moved(self._own_tensors()))

    def every(self, stride: int, first: int) -> Self:
        """With only some of its questions."""
        some = slice(first % min(stride, self.mask.shape[1]), None, stride)
        return replace(
            self,
            question_times=self.question_times[:, some],
            demographics=self.demographics[:, some],
            mask=self.mask[:, some].contiguous(),
            targets={name: values[:, some] for name, values in self.targets.items()},
        )

    def by_event(self, by_token: Tensor) -> Tensor:
        """From (k, ...) to (b, m, ...)."""
        return torch.unflatten(by_token.index_select(0, self.token.flatten()), 0, self.token.shape)

    def _own_tensors(self) -> dict[str, Tensor]:
        parts = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "table"}
        return {name: part for name, part in parts.items() if isinstance(part, Tensor)}


def padded(arrays: Sequence[NDArray[Any]]) -> Tensor:
    """Stack, filling with zeros. No axis is left empty, so that an empty sequence is no special case."""
    shape = np.max([array.shape for array in arrays], axis=0).clip(min=1)
    dtype = np.float32 if arrays[0].dtype.kind == "f" else arrays[0].dtype
    stacked = np.zeros((len(arrays), *shape), dtype=dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked)
