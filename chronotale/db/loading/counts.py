"""Counts the records that a load stored, found repeated or rejected."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl


class Reject(NamedTuple):
    table: str
    file: str
    row: int | None
    reason: str
    content: str | None = None


@dataclass
class LoadCounts:
    """The counters are by table. A row counts by the first record that it gives."""

    stored: Counter[str] = field(default_factory=Counter)
    repeated: Counter[str] = field(default_factory=Counter)
    rejected: list[Reject] = field(default_factory=list)
    new_patients: int = 0
    changed_patients: int = 0  # of those who were there before
    superseded: int = 0  # events and notes that were there before, and are now corrected or withdrawn
    outdated: int = 0  # new versions of records that are older than the stored ones

    def count(self, rows: pl.DataFrame) -> None:
        """By their `table`, and whether they are `new`."""
        for table, new, number in (
            rows.select("table", "new").drop_nulls().group_by("table", "new").len().iter_rows()
        ):
            (self.stored if new else self.repeated)[table] += number

    def reject(self, rows: pl.DataFrame, reason: str) -> None:
        counted = rows.drop_nulls("table").select("table", "file", "row")
        self.rejected += [Reject(table, file, row, reason) for table, file, row in counted.iter_rows()]
