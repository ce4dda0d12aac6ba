"""The callback through which long work reports its progress."""

from collections.abc import Callable

# Called with the step's name, the units done, and their total where it is known.
Progress = Callable[[str, int, int | None], None]


def silent(step: str, done: int, total: int | None) -> None:
    """Progress for callers who do not watch."""
