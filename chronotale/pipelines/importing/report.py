"""The report of an import: rows read, stored, repeated and rejected, and the file of rejected rows."""

import csv
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from chronotale.db.loading.counts import LoadCounts, Reject
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.formats.output import as_text

_FILES_NAMED = 40
_OUTDATED = "A newer version is stored, so these replace nothing. Give a correction its time of change"


class RejectsFile:
    """Made with the first reject, under a name that is free, for its owner's eyes only."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stream: TextIO | None = None

    def write(self, rejects: Iterable[Reject]) -> None:
        for reject in rejects:
            if not self._stream:
                self._stream = self._create()
                csv.writer(self._stream).writerow(Reject._fields)
            csv.writer(self._stream).writerow(as_text("" if cell is None else str(cell)) for cell in reject)

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def discard(self) -> None:
        if self._stream:
            self.close()
            self.path.unlink()

    def _create(self) -> TextIO:
        stem, number = self.path.stem, 1
        while self.path.exists():
            number += 1
            self.path = self.path.with_stem(f"{stem}-{number}")
        descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        return os.fdopen(descriptor, "w", encoding="utf-8-sig", errors="replace", newline="")


@dataclass
class ImportReport:
    source: str
    formats: list[str]
    read: Counter[str] = field(default_factory=Counter)
    stored: Counter[str] = field(default_factory=Counter)
    repeated: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    first_reject: Reject | None = None
    warnings: Counter[str] = field(default_factory=Counter)  # with the number of rows
    advice: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    number: int | None = None  # the import's, once it is stored
    new_patients: int = 0
    changed_patients: int = 0
    superseded: int = 0  # stored events and notes that it corrected or withdrew

    def reject(self, rejects: list[Reject], file: RejectsFile) -> None:
        self.rejected.update(reject.table for reject in rejects)
        self.first_reject = self.first_reject or next(iter(rejects), None)
        file.write(rejects)

    def add(self, counts: LoadCounts, file: RejectsFile) -> None:
        self.stored.update(counts.stored)
        self.repeated.update(counts.repeated)
        self.reject(counts.rejected, file)
        self.new_patients += counts.new_patients
        self.changed_patients += counts.changed_patients
        self.superseded += counts.superseded
        if counts.outdated:
            self.warnings[_OUTDATED] += counts.outdated

    def summary(self) -> str:
        tallies = (self.read, self.stored, self.repeated, self.rejected)
        rows = [[table, *(f"{tally[table]:,}" for tally in tallies)] for table in +self.read]
        lines = [
            f"Source {self.source} ({', '.join(self.formats)}): {counted(self.new_patients, 'new patient')}.",
            text_table(["table", "read", "stored", "repeated", "rejected"], rows),
        ]
        if self.changed_patients:
            lines.append(
                f"Earlier patients whose record changed: {self.changed_patients:,}. "
                f"Events and notes corrected or withdrawn: {self.superseded:,}."
            )
        if self.unread:
            more = len(self.unread) - _FILES_NAMED
            lines.append(
                f"Not read: {', '.join(self.unread[:_FILES_NAMED])}"
                + (f" and {more:,} more" if more > 0 else "")
            )
        return "\n".join(lines)

    def cautions(self, rejects: Path | None = None) -> list[str]:
        found = [f"{words} ({counted(rows, 'row')})." for words, rows in self.warnings.items()] + self.advice
        if self.first_reject:
            count = counted(self.rejected.total(), "rejected row")
            found.append(f"{count}, with reasons, in {rejects}. The first is {described(self.first_reject)}")
        return found


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def described(reject: Reject) -> str:
    location = reject.file if reject.row is None else f"{reject.file}, row {reject.row}"
    return f"{location}: {reject.reason.removesuffix('.')}."
