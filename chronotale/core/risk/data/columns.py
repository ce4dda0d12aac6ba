"""Keeps rows of arrays in temporary files, so that a cohort may be larger than memory."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class _Column:
    """The file is read, not mapped: mapped pages would count as the process's memory."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype, self._offsets = dtype, array("q", [0])
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the column)
        weakref.finalize(self, self._file.close)

    def append(self, values: NDArray[Any]) -> None:
        self._file.seek(end := self._offsets[-1])
        self._offsets.append(end + self._file.write(np.asarray(values, self._dtype).tobytes()))

    def read(self, row: int) -> NDArray[Any]:
        self._file.seek(start := self._offsets[row])
        return np.frombuffer(self._file.read(self._offsets[row + 1] - start), self._dtype)


class Columns:
    """A file for each column. Arrays may differ in length, and come back flat and read-only."""

    def __init__(self) -> None:
        self._columns: dict[str, _Column] = {}
        self._rows = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._rows

    def append(self, arrays: Mapping[str, NDArray[Any]]) -> int:
        """Returns the new row's number. The first row sets the columns' names and types."""
        if not self._rows:
            self._columns = {name: _Column(values.dtype) for name, values in arrays.items()}
        for name, column in self._columns.items():
            column.append(arrays[name])
        self._rows += 1
        return self._rows - 1

    def read(self, row: int, names: Iterable[str] | None = None) -> Arrays:
        with self._lock:
            return {name: self._columns[name].read(row) for name in names or self._columns}
