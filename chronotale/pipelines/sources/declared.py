"""Reads a set of tables from a declaration: which column is the patient, the time, the code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.sources.column_formats import column_formats
from chronotale.pipelines.sources.fields import TIMES, RowSource, parse_chunk
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.sheets import FAULT, ROW, TABLE_SUFFIXES, Sheet, sheets_of
from chronotale.pipelines.sources.value_parsing import ColumnFormat, days_written

_SMALL_LOOKUP_BYTES = 10**7
_RESPELLED = r"^\d\d?\D"
_NULLS = ["NULL", "null", "\\N", "NaN", "NaT"]  # as databases and data frames write them


class Records:
    """One record from each row. A field is a column's name, an expression, a flag or a member of an enum."""

    def __init__(self, kind: str, where: pl.Expr | None = None, /, **fields: pl.Expr | str | bool) -> None:
        self.kind, self.where = kind, where
        self.fields = {name: _expression(value) for name, value in fields.items()}

    def columns(self) -> set[str]:
        used = [*self.fields.values(), *([] if self.where is None else [self.where])]
        return {name for expression in used for name in expression.meta.root_names()}


class Join(NamedTuple):
    """Adds another table's columns to each row, under new names."""

    table: str
    on: Mapping[str, str]  # our column, and theirs
    take: Mapping[str, str]  # its new name, and theirs


@dataclass(frozen=True)
class TableSpec:
    name: str
    needs: str  # the columns that it must have; any other may be absent
    records: Sequence[Records]  # a row counts by the first
    joins: Sequence[Join] = ()
    only: pl.Expr | None = None  # other rows say nothing that we keep, and are not counted

    def columns(self) -> set[str]:
        names = set(self.needs.split()).union(*(records.columns() for records in self.records))
        return names.union(*(join.on for join in self.joins))


@dataclass(frozen=True)
class Declaration:
    tables: Sequence[TableSpec]
    column_format: ColumnFormat = field(default_factory=ColumnFormat)
    named_by: tuple[str, str] | None = None  # the table and column that hold the data set's name
    synthetic: bool = False

    def fit(self, files: Sequence[File]) -> int:
        """How many files are tables of this set by name and columns."""
        return sum(not _missing(table, sheet) for table, _, sheet in self._matches(files))

    def plan(self, files: Sequence[File], hints: Hints) -> Plan:
        matches = list(self._matches(files))
        for table, _, sheet in matches:
            if missing := _missing(table, sheet):
                raise ChronotaleError(
                    f"{sheet.name} has no column {missing[0]}.\nExport it whole, with its header."
                )
        joins = {join.table for table, _, _ in matches for join in table.joins}
        lookups = {name: self._lookup(name, files, matches) for name in joins}
        chunks = (chunk for table, _, sheet in matches for chunk in self._chunks(table, sheet, hints))
        about = [self.named_by[0]] if self.named_by else []
        return Plan(
            [file for _, file, _ in matches] + [f for f in files if table_name(f) in (*lookups, *about)],
            chunks,
            partial(self._convert, lookups),
            self._name(files),
            synthetic=self.synthetic,
            followed_to_the_end=self.synthetic,
        )

    @cached_property
    def _by_name(self) -> dict[str, TableSpec]:
        return {table.name: table for table in self.tables}

    def _matches(self, files: Sequence[File]) -> Iterator[tuple[TableSpec, File, Sheet]]:
        named = [(table_name(file), file) for file in files]
        for table in self.tables:
            for file in (file for name, file in named if name == table.name):
                for sheet in sheets_of(file, set(map(normalised_name, table.columns())), whole_rows=True)[:1]:
                    yield table, file, sheet

    def _name(self, files: Sequence[File]) -> str | None:
        if not self.named_by:
            return None
        table, column = self.named_by
        names = (name for frame in _other(table, {column}, files) for name in frame[column].drop_nulls())
        return next(names, None)

    def _lookup(
        self, name: str, files: Sequence[File], matches: Sequence[tuple[TableSpec, File, Sheet]]
    ) -> pl.DataFrame:
        users = [
            (table, sheet, join) for table, _, sheet in matches for join in table.joins if join.table == name
        ]
        keys = list(users[0][2].on.values())
        columns = {column for _, _, join in users for column in (*keys, *join.take.values())}
        frames = _other(name, columns, files)
        if sum(file.packed_size for file in files if table_name(file) == name) > _SMALL_LOOKUP_BYTES:
            used: set[str] = set()
            for table, sheet in {sheet.name: (table, sheet) for table, sheet, _ in users}.values():
                ours = [_key(next(iter(join.on))) for join in table.joins if join.table == name]
                for frame in _frames(table, sheet):
                    used.update(*(frame.select(key.drop_nulls().unique()).to_series() for key in ours))
            wanted = pl.Series(list(used), dtype=pl.String).implode()
            frames = (frame.filter(_key(keys[0]).is_in(wanted)) for frame in frames)
        whole = pl.concat([pl.DataFrame(schema=dict.fromkeys(sorted(columns), pl.String)), *frames])
        return whole.with_columns(map(_key, keys)).unique(keys, keep="first")

    def _chunks(
        self, table: TableSpec, sheet: Sheet, hints: Hints
    ) -> Iterator[tuple[RowSource, pl.DataFrame]]:
        """These formats prescribe ISO 8601, but a table may have been through a spreadsheet."""
        fields = (each for records in table.records for name, each in records.fields.items() if name in TIMES)
        times = sorted(
            {
                name
                for each in fields
                for name in each.meta.root_names()
                if normalised_name(name) in sheet.columns
            }
        )
        times = [name for name in times if re.search("time|date|^(start|stop|do[bd])$", name)]
        column_format = None
        for frame in _frames(table, sheet):
            if not column_format and any(
                days_written(frame[name].unique()).str.contains(_RESPELLED).any() for name in times
            ):
                found = column_formats(sheet, list(map(normalised_name, times)), [], hints).values()
                column_format = replace(
                    self.column_format,
                    day_first=any(each.day_first for each in found),
                    years_until=hints.years_until,
                )
            usual = replace(column_format or self.column_format, decimal_comma=bool(hints.decimal_comma))
            yield RowSource(table.name, sheet.name, usual=usual), frame

    def _convert(
        self, lookups: Mapping[str, pl.DataFrame], chunk: tuple[RowSource, pl.DataFrame]
    ) -> ParsedChunk:
        row_source, rows = chunk
        table, joined = self._by_name[row_source.table], rows
        for join in table.joins:
            keys = {f"#{ours}": pl.col(theirs) for ours, theirs in join.on.items()}
            other = lookups[join.table].select(**keys, **{new: pl.col(old) for new, old in join.take.items()})
            joined = joined.with_columns(_key(ours).alias(f"#{ours}") for ours in join.on)
            joined = joined.join(other, list(keys), "left", maintain_order="left")
        return converted(table.records, joined, row_source, rows)


def converted(
    records: Sequence[Records], cells: pl.DataFrame, row_source: RowSource, rows: pl.DataFrame
) -> ParsedChunk:
    """`rows` are the cells as the file had them, for the rejects."""
    counted, *passing = records
    parsed_chunks = [parse_chunk(counted.kind, cells.select(ROW, FAULT, **counted.fields), row_source, rows)]
    cells = cells.filter(~pl.col(ROW).is_in([reject.row for reject in parsed_chunks[0].rejects]))
    for each in passing:
        fields = (cells if each.where is None else cells.filter(each.where)).select(ROW, **each.fields)
        parsed_chunks.append(parse_chunk(each.kind, fields, row_source))
    return ParsedChunk.joined(parsed_chunks)


def table_name(file: File) -> str | None:
    """person.csv, 2b_person.csv.gz, person_001.csv and person/part-0.parquet are all `person`."""
    if file.suffix not in TABLE_SUFFIXES:
        return None
    stem = file.plain_name.name.partition(".")[0]
    if re.match(r"part\b|part_|\d+$", stem):
        stem = file.plain_name.parent.name
    return re.sub(r"^\d[a-z\d]?_|[-_]\d+$", "", stem)


def words(*parts: pl.Expr | str, between: str = " ") -> pl.Expr:
    """Those of the columns that are not blank, joined."""
    return pl.concat_str(parts, separator=between, ignore_nulls=True).replace("", None)


def _expression(value: pl.Expr | str | bool) -> pl.Expr:
    if isinstance(value, StrEnum):
        return pl.lit(value.value)
    if isinstance(value, pl.Expr):
        return value
    return pl.col(value) if isinstance(value, str) else pl.lit(value)


def _key(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().str.strip_suffix(".0")


def _missing(table: TableSpec, sheet: Sheet) -> list[str]:
    return [name for name in table.needs.split() if normalised_name(name) not in sheet.columns]


def _as_declared(frame: pl.DataFrame, names: set[str]) -> pl.DataFrame:
    frame = frame.rename({normalised_name(name): name for name in names}, strict=False)
    frame = frame.with_columns(pl.col(name).replace(_NULLS, None) for name in names if name in frame)
    frame = frame.with_columns(_key(name) for name in names if name in frame and name.endswith("concept_id"))
    return frame.with_columns(
        pl.lit(None, pl.String).alias(name) for name in sorted(names) if name not in frame
    )


def _frames(table: TableSpec, sheet: Sheet) -> Iterator[pl.DataFrame]:
    own = table.columns().difference(*(join.take for join in table.joins))
    for frame in sheet.frames():
        frame = _as_declared(frame, own)
        yield frame if table.only is None else frame.filter(table.only)


def _other(table: str, columns: set[str], files: Sequence[File]) -> Iterator[pl.DataFrame]:
    """A table that others draw on. OMOP's tab-separated vocabulary has unpaired quotes."""
    for file in (file for file in files if table_name(file) == table):
        for sheet in sheets_of(file, set(map(normalised_name, columns)), quoted_tabs=False):
            yield from (_as_declared(frame, columns).select(sorted(columns)) for frame in sheet.frames())
