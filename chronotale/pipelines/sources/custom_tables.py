"""A user's own tables of events, notes, stays or patients, recognised by their headings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from chronotale.core.concepts.systems import KNOWN
from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.sources.column_formats import column_formats
from chronotale.pipelines.sources.custom_records import PERSONAL, WORDS, ColumnMap, kind_in
from chronotale.pipelines.sources.declared import Records, converted
from chronotale.pipelines.sources.fields import AMOUNTS, RowSource
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.sheets import TABLE_SUFFIXES, Sheet, sheets_of

HEADINGS: dict[str, list[str]] = {field: names.split() for field, names in WORDS["headings"].items()}
HEADINGS["code"] += [
    name + end for name in KNOWN if name[:4] not in ("http", "urno", "9", "10") for end in ("", "code")
]

_DATES = ("time", "end", "known", "born", "died", "admitted", "discharged")
_STANDS_FOR = {  # a record's time, and the table's fields that may fill it
    "note_time": ["time"],
    "start": ["admitted", "time"],
    "time": ["time", "admitted"],
    "end": ["end", "discharged"],
    "known": ["known", "discharged"],
}
_NAMING = ("code", "description")
_OF_THE_ROW = ("patient_id", "encounter_id", "time", "clock", "admitted", "discharged")


@dataclass(frozen=True)
class _Reading:
    records: Sequence[Records]
    row_source: RowSource
    where: pl.Expr


def plan(files: Sequence[File], hints: Hints, *, insist: bool = False) -> Plan:
    """A table that names no patient is left unread, unless it is all that the user gave."""
    if unknown := hints.columns.keys() - HEADINGS.keys():
        raise ChronotaleError(f"--column has no field {min(unknown)}. The fields are {', '.join(HEADINGS)}.")
    known = {name for names in HEADINGS.values() for name in names} | set(
        map(normalised_name, hints.columns.values())
    )
    made = Plan([], [], _convert)
    taken, readings, refusals = [], [], []
    for file in files:
        is_table = file.suffix in TABLE_SUFFIXES
        for sheet in sheets_of(file, known) if is_table or file.suffix == ".txt" or insist else []:
            columns = _columns(sheet, hints)
            if "patient_id" in columns if is_table or insist else {"patient_id", "time"} < columns.keys():
                taken.append(file)
                readings += [(sheet, each) for each in _readings(sheet, file, columns, hints)]
                used = {*columns.values(), *_further_events(sheet, columns)}
                if unread := [name for name in sheet.columns if name not in used and name[0] != "("]:
                    made.passed_over[f"the columns {' and '.join(unread)} of {file.name}"] += 1
            elif is_table or insist:
                refusals.append((file, sheet))
    headings = {name for _, sheet in refusals for name in sheet.columns}.union(
        *(s.columns for s, _ in readings)
    )
    if headings and (
        absent := [name for name in hints.columns.values() if normalised_name(name) not in headings]
    ):
        raise ChronotaleError(f"No table has a column {absent[0]}. Check the heading in --column.")
    if refusals and not taken and (insist or all(file.suffix in TABLE_SUFFIXES for file in files)):
        raise _lacks(refusals[0][1], "patient_id", "the patient")
    made.passed_over.update(sheet.name for file, sheet in refusals if file in taken)
    made.files, made.chunks = taken, _chunks(readings)
    return made


def _chunks(readings: Sequence[tuple[Sheet, _Reading]]) -> Iterator[tuple[_Reading, pl.DataFrame]]:
    return ((reading, frame.filter(reading.where)) for sheet, reading in readings for frame in sheet.frames())


def _convert(chunk: tuple[_Reading, pl.DataFrame]) -> ParsedChunk:
    reading, rows = chunk
    return converted(reading.records, rows, reading.row_source, rows)


def _lacks(sheet: Sheet, field: str, what: str) -> ChronotaleError:
    if not sheet.columns:
        return ChronotaleError(f"{sheet.name} is empty. Give a table with a header and rows.")
    with_text = any(frame.height for frame in sheet.frames())  # which also finds a wrong encoding
    return ChronotaleError(
        f"{sheet.name} has no column for {what}{'' if with_text else ', and no rows'}.\n"
        f'Give the table a header, or name the column with --column "{field}=HEADING".'
    )


def _columns(sheet: Sheet, hints: Hints) -> dict[str, str]:
    """The column for each field. No column serves two."""
    columns = {
        field: normalised_name(name)
        for field, name in hints.columns.items()
        if normalised_name(name) in sheet.columns
    }
    for field, names in HEADINGS.items():
        free = [name for name in names if name in sheet.columns and name not in columns.values()]
        if free and field not in columns:
            columns[field] = free[0]
    if "patient_id" not in columns and "id" in columns and columns.keys() & PERSONAL:
        columns["patient_id"] = columns.pop("id")
    if columns.get("name") == "name" and "code" in columns and "description" not in columns:
        columns["description"] = columns.pop("name")
    numbered = {
        name: field for field in _NAMING for name in sheet.columns if _unnumbered(name) in HEADINGS[field]
    }
    if numbered and not columns.keys() & {*_NAMING}:
        name, field = next(iter(numbered.items()))
        columns[field] = name
    if "clock" in columns and "time" not in columns:
        columns["time"] = columns.pop("clock")
    return columns


def _readings(sheet: Sheet, file: File, columns: Mapping[str, str], hints: Hints) -> list[_Reading]:
    """One for the table, and one for each further column of events, such as "Diagnosis 2"."""
    table = sheet.name.replace(str(file), str(file.name), 1)
    column_map = ColumnMap(columns, table.rpartition("/")[2], hints)
    if not column_map.holds:
        raise _lacks(sheet, "code", "a code, a description or a note's text")
    if column_map.holds == "events" and not column_map.has("time", "admitted"):
        raise _lacks(sheet, "time", "the date")
    times, amounts = ([columns[f] for f in fields if f in columns] for fields in (_DATES, sorted(AMOUNTS)))
    by_column = column_formats(sheet, times, amounts, hints)
    formats = {field: by_column[name] for field, name in columns.items() if name in by_column}
    for alias, fields in _STANDS_FOR.items():
        if given := [field for field in fields if field in columns]:
            formats[alias] = by_column[columns[given[0]]]
    row_source, further = RowSource(table, sheet.name, formats), _further_events(sheet, columns)
    if column_map.holds != "events" or not further:
        return [_Reading(column_map.records(), row_source, pl.lit(True))]
    own = pl.any_horizontal(pl.col(columns[field]).is_not_null() for field in _NAMING if field in columns)
    shared = {field: name for field, name in columns.items() if field in _OF_THE_ROW or field in PERSONAL}
    return [
        _Reading(column_map.records(), row_source, own | pl.all_horizontal(pl.col(list(further)).is_null())),
        *(
            _Reading(
                replace(column_map, columns=shared | {field: name}).records(),
                replace(row_source, table=f"{table}, {name}"),
                pl.col(name).is_not_null(),
            )
            for name, field in further.items()
        ),
    ]


def _further_events(sheet: Sheet, columns: Mapping[str, str]) -> dict[str, str]:
    """By column, the field that it gives."""
    kinds = {kind_in(columns[field]) for field in _NAMING if field in columns}
    return {
        name: field
        for name in sheet.columns
        for field in _NAMING
        if name not in columns.values()
        and _unnumbered(name) in HEADINGS[field]
        and (name != _unnumbered(name) or (kind_in(name) and kind_in(name) not in kinds))
    }


def _unnumbered(heading: str) -> str:
    return heading if heading in KNOWN else re.sub(r"\d\d?$", "", heading)
