"""Lets a summary be made again after a correction, without redoing what that left alone."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Keeps each key's last result for as long as its arguments stay equal."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[tuple[object, ...], T]] = {}

    def get(self, key: Hashable, work: Callable[..., T], *arguments: object) -> T:
        kept = self._kept.get(key)
        if kept is None or kept[0] != arguments:
            kept = self._kept[key] = arguments, work(*arguments)
        return kept[1]
