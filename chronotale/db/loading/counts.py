"""Counts the records that a load stored, found repeated or rejected."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Reject(NamedTuple):
    table: str
    file: str
    row: int | None
    reason: str
    content: str | None = None


@dataclass
class LoadCounts:
    """The counters are by table. None stands for records that are not the first of their row."""

    stored: Counter[str | None] = field(default_factory=Counter)
    repeated: Counter[str | None] = field(default_factory=Counter)
    rejected: list[Reject] = field(default_factory=list)
    new_patients: int = 0
    unlisted_patients: int = 0  # new ones that only other records name
    revised_notes: int = 0

    def count(self, table: str | None, *, added: bool) -> None:
        (self.stored if added else self.repeated)[table] += 1
