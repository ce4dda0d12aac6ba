"""The vocabulary's tables: sorted lines of text, searched by bisection so that loading builds no index."""

import gzip
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from chronotale.core.concepts.normalising import FOLDER


class SortedTable:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    def rows(self, key: str) -> list[list[str]]:
        """The further columns of each row whose first column is `key`."""
        return [row[1:] for row in self.starting_with(key + "\t")]

    def starting_with(self, prefix: str) -> list[list[str]]:
        first = last = bisect_left(self.lines, prefix)
        while last < len(self.lines) and self.lines[last].startswith(prefix):  # most often not at all
            last += 1
        return [line.split("\t") for line in self.lines[first:last]]


@cache
def table(name: str) -> SortedTable:
    return SortedTable(gzip.decompress((FOLDER / f"{name}.tsv.gz").read_bytes()).decode().split("\n"))


def write_table(folder: Path, name: str, rows: Iterable[Sequence[str]]) -> int:
    """The same rows give the same bytes. Returns their number."""
    lines = sorted({"\t".join(row) for row in rows})
    (folder / f"{name}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    return len(lines)
