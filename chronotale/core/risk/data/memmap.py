"""Keeps arrays in files that are mapped into memory, so that a cohort may be larger than memory."""

import tempfile
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Held = TypeVar("Held", bound="DataclassInstance")

_FIRST_BYTES, _MOST_BYTES = 2**20, 2**27
_ALIGNMENT = 8


class MemmapStore:
    """Its files have no names, and go when the last array on them does."""

    def __init__(self) -> None:
        self._free: NDArray[np.uint8] = np.empty(0, np.uint8)
        self._block = _FIRST_BYTES

    def keep(self, held: Held) -> Held:
        """The same dataclass, with its arrays memory-mapped."""
        values = {field.name: getattr(held, field.name) for field in fields(held)}
        return replace(
            held, **{name: self._put(v) for name, v in values.items() if isinstance(v, np.ndarray)}
        )

    def _put(self, array: NDArray[Any]) -> NDArray[Any]:
        if array.nbytes > len(self._free):
            self._block = max(array.nbytes, min(2 * self._block, _MOST_BYTES))
            with tempfile.TemporaryFile() as file:
                file.write(bytes(self._block))  # a full disk is an error here, and would be a crash later
                file.flush()
                self._free = np.asarray(np.memmap(file, np.uint8, "r+"))
        kept = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
        kept[...] = array
        self._free = self._free[-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT :]
        return kept
