"""Finds a user's own tables among files, and decides how each is read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import polars as pl

from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.formats.decoding import WINDOWS
from chronotale.pipelines.sources.column_formats import column_formats
from chronotale.pipelines.sources.custom_tables import wide_tables
from chronotale.pipelines.sources.custom_tables.headings import (
    HEADINGS,
    NAMING,
    OF_THE_ROW,
    column_headed,
    columns_of,
    further_events,
)
from chronotale.pipelines.sources.custom_tables.meanings import (
    claim_of_every_row,
    unknown_statuses,
    with_claiming_columns,
)
from chronotale.pipelines.sources.custom_tables.note_lines import with_line_columns, with_whole_notes
from chronotale.pipelines.sources.custom_tables.records import ColumnMap
from chronotale.pipelines.sources.declared import Records, converted
from chronotale.pipelines.sources.fields import AMOUNTS, RowSource
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import NOT_READ, RESULTS, Hints, ParsedChunk, Plan, UndecidedError
from chronotale.pipelines.sources.sheets import TABLE_SUFFIXES, Sheet, sheets_of

_DATES = ("time", "end", "known", "born", "died", "admitted", "discharged", "changed")
_STANDS_FOR = {  # a record's time, and the table's fields that may fill it
    "note_time": ["time"],
    "start": ["admitted", "time"],
    "time": ["time", "admitted"],
    "end": ["end", "discharged"],
    "known": ["known", "discharged"],
}
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_STATUSES_NAMED = 5


@dataclass(frozen=True)
class _Reading:
    records: Sequence[Records]
    row_source: RowSource
    statuses: Sequence[str]  # the columns
    where: pl.Expr


@dataclass(frozen=True)
class Table:
    file: File
    sheet: Sheet
    hints: Hints

    @property
    def name(self) -> str:
        return self.sheet.name.replace(str(self.file), str(self.file.name), 1)

    @cached_property
    def columns(self) -> Mapping[str, str]:
        """By field."""
        given = {field: name for name, field in self._chosen.items() if field in HEADINGS}
        columns = columns_of(self._recognisable, {**self.hints.columns, **given})
        holds = self._map(columns).holds if "patient_id" in columns else None
        if holds == "notes":
            return with_line_columns(self._recognisable, columns)
        return with_claiming_columns(self._recognisable, columns) if holds == "events" else columns

    @cached_property
    def event_columns(self) -> list[str]:
        """Those that have no field, because each of their cells is an event."""
        return [*self._further, *(self._wide.used if self._wide else [])]

    @property
    def unread(self) -> list[str]:
        used = {*self.columns.values(), *self.event_columns}
        return [heading for name, heading in self.sheet.headings.items() if heading and name not in used]

    @cached_property
    def readings(self) -> list[tuple[Sheet, _Reading]]:
        """One for the table's own rows, one for each column such as "Diagnosis 2", and one for its tests."""
        if "patient_id" not in self.columns:
            raise _lacks(self.sheet, "patient_id", "the patient")
        own, wide = self._map(self.columns), self._wide
        if not wide:
            return self._own_readings(own)
        tests = replace(own, columns=wide.columns, headings=wide.sheet.headings)
        if "time" not in self.columns and "(time)" in wide.sheet.headings:
            return [self._reading(wide.sheet, tests, self.name)]
        others = self._own_readings(own) if own.holds else []
        return [*others, self._reading(wide.sheet, tests, self.name + ", results" * bool(others))]

    def chunks(self) -> Iterator[tuple[_Reading, pl.DataFrame]]:
        return ((each, frame.filter(each.where)) for sheet, each in self.readings for frame in sheet.frames())

    def sample(self, rows: int) -> ParsedChunk:
        """The first rows, in each of the ways that they are read."""
        tops = (
            (each, frame.head(rows)) for sheet, each in self.readings for frame in islice(sheet.frames(), 1)
        )
        return ParsedChunk.joined([_convert((each, top.filter(each.where))) for each, top in tops])

    @property
    def _chosen(self) -> Mapping[str, str]:
        return self.hints.tables.get(self.name, {})

    @cached_property
    def _recognisable(self) -> Sheet:
        """Without the columns that the user said have no field."""
        fieldless = {name for name, field in self._chosen.items() if field in (NOT_READ, RESULTS)}
        headings = {name: heading for name, heading in self.sheet.headings.items() if name not in fieldless}
        return replace(self.sheet, headings=headings)

    def _map(self, columns: Mapping[str, str]) -> ColumnMap:
        return ColumnMap(columns, self.sheet.headings, self.hints)

    @cached_property
    def _further(self) -> dict[str, str]:
        return (
            further_events(self._recognisable, self.columns)
            if self._map(self.columns).holds == "events"
            else {}
        )

    @cached_property
    def _wide(self) -> wide_tables.Lengthened | None:
        own = self._map(self.columns)
        taken = {*self.columns.values(), *self._further}
        free = [
            name for name in self.sheet.columns if name not in taken and self._chosen.get(name) != NOT_READ
        ]
        if not own.has("patient_id"):
            return None
        if not own.has("time", "admitted") and own.has("value", "text", *NAMING):
            return None if own.has("value") else wide_tables.by_date(self.sheet, self.columns, free)
        is_full = own.holds == "events" or own.has("admitted") or (own.has("text") and not own.has_remarks)
        return wide_tables.by_test(self.sheet, self.columns, free, self._chosen.keys(), need_units=is_full)

    def _own_readings(self, own: ColumnMap) -> list[tuple[Sheet, _Reading]]:
        sheet, further = self.sheet, self._further
        if not own.holds:
            raise _lacks(sheet, "code", "a code, a description or a note's text")
        if own.holds == "notes":
            filled = pl.col(own.columns["text"]).is_not_null() if self._wide else None
            return [self._reading(with_whole_notes(sheet, own.columns), own, self.name, filled)]
        if not further:
            return [self._reading(sheet, own, self.name)]
        named = pl.any_horizontal(
            pl.col(own.columns[field]).is_not_null() for field in NAMING if own.has(field)
        )
        shared = {field: name for field, name in own.columns.items() if field in OF_THE_ROW}
        return [
            self._reading(sheet, own, self.name, named | pl.all_horizontal(pl.col(list(further)).is_null())),
            *(
                self._reading(
                    sheet,
                    self._map(shared | {field: name}),
                    f"{self.name}, {name}",
                    pl.col(name).is_not_null(),
                )
                for name, field in further.items()
            ),
        ]

    def _reading(
        self, sheet: Sheet, column_map: ColumnMap, tally: str, where: pl.Expr | None = None
    ) -> tuple[Sheet, _Reading]:
        columns = column_map.columns
        if column_map.holds == "events":
            is_own = sheet is self.sheet  # the results of a wide table are results, whatever it is called
            claim = claim_of_every_row(sheet, self.file.name.name, columns, self.hints) if is_own else None
            column_map = replace(column_map, claim=claim, shared_ids=_shared_ids(sheet, column_map))
            if not (claim or column_map.has("time", "admitted", "reaction", "relative")):
                raise _lacks(sheet, "time", "the date")
        times, amounts = (
            [columns[f] for f in fields if f in columns] for fields in (_DATES, sorted(AMOUNTS))
        )
        by_column = column_formats(sheet, times, amounts, self.hints)
        formats = {field: by_column[name] for field, name in columns.items() if name in by_column}
        for alias, fields in _STANDS_FOR.items():
            if given := [field for field in fields if field in columns]:
                formats[alias] = by_column[columns[given[0]]]
        statuses = [columns[field] for field in ("status", "verification") if field in columns]
        return sheet, _Reading(
            column_map.records(),
            RowSource(tally, sheet.name, formats),
            statuses if column_map.holds == "events" else [],
            pl.lit(True) if where is None else where,
        )


def tables_in(files: Sequence[File], hints: Hints, *, insist: bool = False) -> Iterator[Table]:
    """A .txt file is a table only if its header names a patient, a date and something more."""
    known = {name for names in HEADINGS.values() for name in names}
    known |= set(map(normalised_name, hints.columns.values()))
    for file in files:
        is_table = insist or file.suffix in TABLE_SUFFIXES
        for sheet in sheets_of(file, known) if is_table or file.suffix == ".txt" else []:
            fields = columns_of(sheet, hints.columns).keys()
            is_dated = fields & {"time", "admitted", "born"} and len(sheet.columns) > 2
            if is_table or ("patient_id" in fields and is_dated):
                yield Table(file, sheet, hints)


def plan(files: Sequence[File], hints: Hints, *, insist: bool = False) -> Plan:
    """A table that names no patient is left unread, unless it is all that the user gave."""
    if unknown := hints.columns.keys() - HEADINGS.keys():
        raise ChronotaleError(f"--column has no field {min(unknown)}. The fields are {', '.join(HEADINGS)}.")
    if files and all(file.suffix in _OTHER_WORKBOOKS for file in files):
        raise ChronotaleError(f"{files[0]} is a kind of workbook that is not read. Save it as .xlsx.")
    found = list(tables_in(files, hints, insist=insist))
    for heading in hints.columns.values() if found else ():
        if not any(column_headed(table.sheet, heading) for table in found):
            raise ChronotaleError(f"No table has a column {heading}. Check the heading in --column.")
    tables = [table for table in found if "patient_id" in table.columns]
    if found and not tables and (insist or all(file.suffix in TABLE_SUFFIXES for file in files)):
        raise _lacks(found[0].sheet, "patient_id", "the patient")
    tables = [each for each in _with_mrns_resolved(tables) if each.readings]  # any doubt is raised here
    taken = list(dict.fromkeys(table.file for table in tables))
    passed_over = Counter(table.name for table in found if table.file in taken and table not in tables)
    passed_over.update(
        f"the columns {' and '.join(each.unread)} of {each.name}" for each in tables if each.unread
    )
    chunks = (chunk for table in tables for chunk in table.chunks())
    advice = [
        f"{file.name} was read in code page 1252. If its letters look wrong, save it as UTF-8."
        for file in dict.fromkeys(table.file for table in tables if not table.sheet.typed)
        if file.encoding == WINDOWS
    ]
    return Plan(taken, chunks, _convert, passed_over=passed_over, advice=advice)


def _with_mrns_resolved(tables: list[Table]) -> list[Table]:
    """The store finds a patient by MRN, unless that is also another patient's id. Here the heading tells."""
    by_mrn = [table for table in tables if table.columns["patient_id"] in set(HEADINGS["mrn"]) - {"patid"}]
    pairs = [
        frame.select(id=pl.col(table.columns["patient_id"]), mrn=pl.col(table.columns["mrn"])).unique()
        for table in tables
        if by_mrn and table not in by_mrn and "mrn" in table.columns
        for frame in table.sheet.frames()
    ]
    if not pairs:
        return tables
    both = pl.concat(pairs).drop_nulls()
    holders = dict(both.filter(pl.col("mrn").is_in(both["id"].implode())).select("mrn", "id").iter_rows())

    def resolved(table: Table) -> Table:
        patient, frames = pl.col(table.columns["patient_id"]).replace(holders), table.sheet.frames
        sheet = replace(table.sheet, frames=lambda: (frame.with_columns(patient) for frame in frames()))
        return replace(table, sheet=sheet)

    return [resolved(table) if holders and table in by_mrn else table for table in tables]


def _shared_ids(sheet: Sheet, column_map: ColumnMap) -> pl.Series | None:
    if not column_map.has("id"):
        return None
    fields = {"id": pl.col(column_map.columns["id"]), "event": column_map.what_it_names().hash()}
    pairs = [frame.select(**fields).unique() for frame in sheet.frames()]
    ids = pl.concat(pairs).unique()["id"] if pairs else pl.Series(dtype=pl.String)
    return ids.filter(ids.is_duplicated()).drop_nulls().unique()


def _convert(chunk: tuple[_Reading, pl.DataFrame]) -> ParsedChunk:
    reading, rows = chunk
    parsed = converted(reading.records, rows, reading.row_source, rows)
    for name in reading.statuses:
        for status in unknown_statuses(rows[name])[:_STATUSES_NAMED]:
            words = f"the status “{status[:40]}” is not understood, so its rows are stored as they stand"
            parsed.warnings[f"{reading.row_source.table}: {words}"] += int((rows[name] == status).sum())
    return parsed


def _lacks(sheet: Sheet, field: str, what: str) -> ChronotaleError:
    if not sheet.columns:
        return ChronotaleError(f"{sheet.name} is empty. Give a table with a header and rows.")
    with_text = any(frame.height for frame in sheet.frames())  # which also finds a wrong encoding
    return UndecidedError(
        f"{sheet.name} has no column for {what}{'' if with_text else ', and no rows'}.",
        f'Give the table a header, or name the column with --column "{field}=HEADING".',
        "columns",
    )
