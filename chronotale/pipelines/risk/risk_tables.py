"""Reads the tables that `train --labels` and `predict --at` take, as CSV or Parquet in MEDS's label form."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

import polars as pl

from chronotale.core.dates import read_date
from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.data.splits import Split
from chronotale.db.patients import StoredPatient
from chronotale.pipelines.common.cohorts import id_in_two_sources

_ID, _TIME, _LABEL, _SPLIT = "subject_id", "prediction_time", "boolean_value", "split"
_TRUTH = {"true": True, "t": True, "yes": True, "1": True, "1.0": True}
_TRUTH |= {"false": False, "f": False, "no": False, "0": False, "0.0": False}
_SPLITS = {split.value: split for split in Split}
_SPLITS |= {"validation": Split.TUNING, "val": Split.TUNING, "test": Split.HELD_OUT}
_TITLE_ROWS = 20  # that may stand above the header


@dataclass
class Labelled:
    split: Split | None
    labels: dict[datetime, bool] = field(default_factory=dict)


def read_times(path: Path, people: Sequence[StoredPatient]) -> dict[StoredPatient, dict[str, datetime]]:
    """For each patient that the table names, the times asked, by the way that they are written."""
    asked: dict[StoredPatient, dict[str, datetime]] = defaultdict(dict)
    for _, person, time, cells in _entries(path, people, (_ID, _TIME)):
        asked[person][cells[_TIME]] = time
    return dict(asked)


def read_labels(path: Path, people: Sequence[StoredPatient]) -> dict[StoredPatient, Labelled]:
    found: dict[StoredPatient, Labelled] = {}
    for where, person, time, cells in _entries(path, people, (_ID, _TIME, _LABEL)):
        label, split = _TRUTH.get(cells[_LABEL].lower()), _SPLITS.get(_plain(cells.get(_SPLIT, "")))
        if label is None:
            raise ChronotaleError(f"{where}: {_LABEL} is {cells[_LABEL][:40]!r}. Write true or false.")
        if _SPLIT in cells and split is None:
            raise ChronotaleError(f"{where}: split is {cells[_SPLIT][:40]!r}. Write {', '.join(Split)}.")
        theirs = found.setdefault(person, Labelled(split))
        if theirs.split is not split:
            raise ChronotaleError(
                f"{where}: patient {person.patient.id} is in both {theirs.split} and {split}. "
                "Keep all of a patient's rows in one split."
            )
        if theirs.labels.setdefault(time, label) != label:
            raise ChronotaleError(f"{where}: an earlier row has the other label for this time. Remove one.")
    return found


def _entries(
    path: Path, people: Sequence[StoredPatient], columns: Sequence[str]
) -> Iterator[tuple[str, StoredPatient, datetime, dict[str, str]]]:
    """Each row's location in words, its patient, its time and its cells."""
    by_id = defaultdict(list)
    for person in people:
        by_id[person.patient.id].append(person)
    moment = cache(read_date)
    rows = _parquet_rows(path) if path.suffix.lower() == ".parquet" else _csv_rows(path)
    header = [_plain(name) for name in next(rows, (0, []))[1]]
    if missing := [name for name in columns if name not in header]:
        raise ChronotaleError(
            f"{path} has no column {missing[0]}. It must be CSV or Parquet with {', '.join(columns)}."
        )
    if twice := [name for name in (*columns, _SPLIT) if header.count(name) > 1]:
        raise ChronotaleError(f"{path} has two columns named {twice[0]}. Remove one.")
    where = None
    for number, row in rows:
        where = f"{path}, row {number}"
        if any(row[len(header) :]):
            raise ChronotaleError(
                f"{where}: there are more cells than columns. Quote cells that hold commas."
            )
        cells = dict.fromkeys(header, "") | dict(zip(header, row, strict=False))
        # A spreadsheet or a data frame may have turned the ids into decimals.
        matches = by_id.get(cells[_ID]) or by_id.get(cells[_ID].removesuffix(".0"))
        if not matches:
            raise ChronotaleError(
                f"{where}: no patient has the id {cells[_ID][:40]!r}. Import them first, or remove the row."
            )
        if len(matches) > 1:
            raise ChronotaleError(f"{where}: {id_in_two_sources(*matches[:2])}")
        try:
            time = moment(cells[_TIME]).start
        except ValueError as error:
            raise ChronotaleError(f"{where}: {_TIME} {error}.") from None
        yield where, matches[0], time, cells
    if where is None:
        raise ChronotaleError(f"{path} has no rows below its header. Add a row for each patient and time.")


def _parquet_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        with path.open("rb") as file:
            table = pl.read_parquet(file)
        table = table.select(
            column for column in table if _plain(column.name) in (_ID, _TIME, _LABEL, _SPLIT)
        )
        iso_times = pl.selectors.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
        table = table.with_columns(iso_times).cast(pl.String).fill_null("")
    except pl.exceptions.PolarsError:
        raise ChronotaleError(f"{path} cannot be read as a Parquet table. Export it again.") from None
    yield 0, table.columns
    yield from enumerate(map(list, table.iter_rows()), 1)


def _csv_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The header, then the rows that are not blank."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
        start = next((at for at, line in enumerate(lines[:_TITLE_ROWS]) if _TIME in _plain(line)), 0)
        delimiter = max(",;\t|", key="".join(lines[start : start + 1]).count)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield start + reader.line_num, cells
    except (UnicodeDecodeError, csv.Error):
        raise ChronotaleError(f"{path} is not a CSV file in UTF-8. Save it as CSV UTF-8.") from None


def _plain(name: str) -> str:
    return name.strip().lower().replace(" ", "_").replace("-", "_")
