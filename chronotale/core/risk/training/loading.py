"""Keeps training examples on disk, and has worker threads make batches of them ahead of the training step."""

import math
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import INPUTS, Batch, Pass, by_length
from chronotale.core.risk.data.columns import Arrays, Columns
from chronotale.core.risk.runtime import Run

_LENGTH_JITTER = 0.1
_FEWEST_STEPS, _SMALLEST_BATCH = 24, 8  # a small cohort gets small batches, so that an epoch still has steps
_KEPT_BYTES = 2**27  # of batches, in a CPU's memory
_WORKERS, _AHEAD = 2, 4  # threads, and batches

# A pass, and its targets by name. Each has a row for each question.
Example = tuple[Pass, Arrays]


class BatchLoader:
    """Batches of like size. They stay on the device while there is room, and else are made again.

    With `a_step`, a training step takes only about that many of a pass's questions, evenly spread. Neighbours
    in time are much alike, so steps become cheaper and lose little.
    """

    def __init__(
        self,
        examples: Iterable[Example],
        table: Tensor,
        config: RiskConfig,
        run: Run,
        *,
        tasks: int = 1,
        a_step: int | None = None,
    ) -> None:
        self._columns, sizes = Columns(), array("q")
        for inputs, targets in examples:
            self._columns.append(inputs.arrays | {"mask": np.packbits(inputs.mask, axis=1)} | targets)
            sizes.extend(inputs.mask.shape)
        shapes = np.array(sizes, dtype=np.int64).reshape(-1, 2)
        self.passes, (self.questions, self.events) = len(shapes), shapes.sum(0).tolist()
        self.stride = math.ceil(self.questions / self.passes / a_step) if a_step and self.passes else 1
        shapes[:, 0] = -(-shapes[:, 0] // self.stride)
        size = min(config.batch_size, max(_SMALLEST_BATCH, self.passes // _FEWEST_STEPS))
        jitter = np.random.default_rng(config.seed).lognormal(0, _LENGTH_JITTER, self.passes)
        self._groups = by_length(shapes, replace(config, batch_size=size), tasks, run.device, jitter)
        self._table, self._config = table.to(run.device), config
        self._room = torch.cuda.mem_get_info(run.device)[0] // 8 if run.device.type == "cuda" else _KEPT_BYTES
        self._kept: dict[int, Batch] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Batch]:
        """With every question."""
        return self._whole(range(len(self)))

    def batches(self, order: Iterable[int], epoch: int) -> Iterator[Batch]:
        """For training. Successive epochs take other questions."""
        for batch in self._whole(order):
            yield batch.every(self.stride, epoch) if self.stride > 1 else batch

    def _whole(self, order: Iterable[int]) -> Iterator[Batch]:
        with ThreadPoolExecutor(_WORKERS) as workers:
            coming: deque[tuple[int, Future[Batch] | None]] = deque()
            for index in order:
                coming.append((index, None if index in self._kept else workers.submit(self._made, index)))
                if len(coming) > _AHEAD:
                    yield self._taken(*coming.popleft())
            while coming:
                yield self._taken(*coming.popleft())

    def _taken(self, index: int, making: Future[Batch] | None) -> Batch:
        if making is None:
            return self._kept[index]
        batch = making.result()
        if batch.nbytes < self._room:
            self._kept[index], self._room = batch, self._room - batch.nbytes
        return batch

    def _made(self, index: int) -> Batch:
        rows = [self._shaped(self._columns.read(row)) for row in self._groups[index].tolist()]
        return Batch.collate(rows, self._table, self._config).to(self._table.device)

    @staticmethod
    def _shaped(row: Arrays) -> Arrays:
        q, m = len(row["times"]), len(row["tokens"])
        for name in (row.keys() - INPUTS) | {"demographics", "mask"}:
            row[name] = row[name].reshape(q, len(row[name]) // q)
        return row | {"mask": np.unpackbits(row["mask"], axis=1, count=m).view(bool)}
