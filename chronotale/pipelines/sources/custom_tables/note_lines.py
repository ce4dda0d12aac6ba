"""Joins the rows of a table that splits each note into lines."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl
from polars import col

from chronotale.pipelines.sources.custom_tables.headings import WORDS
from chronotale.pipelines.sources.sheets import FAULT, ROW, Sheet
from chronotale.pipelines.sources.value_parsing import in_plain_digits

_NOTE, _LINE, _LAST = "#note", "#line", "#last"
_SHORTEST_CUT = 250


def with_line_columns(sheet: Sheet, columns: Mapping[str, str]) -> Mapping[str, str]:
    """With the columns that name a line's note and give its number, where their headings did not tell."""
    free = [name for name in sheet.columns if name not in columns.values()]
    report = next((name for name in WORDS["reports"].split() if name in free), None)
    found = dict(columns) if "id" in columns or not report else {**columns, "id": report}
    if "id" in found and "line" not in found and (line := _telling_rows_apart(sheet, found, free)):
        found["line"] = line
    return found if "line" in found else columns


def _telling_rows_apart(sheet: Sheet, columns: Mapping[str, str], free: list[str]) -> str | None:
    """Line numbers begin anew with each note, so they take fewer values than a count of all rows."""
    dated = _note(columns).alias("#dated")
    every = _gathered(sheet, _note({**columns, "line": ROW}), dated, *map(_number, free))
    rows = every.filter(col(_NOTE).is_duplicated())
    of_one_date = rows[_NOTE].n_unique() == rows["#dated"].n_unique()  # or else they may be versions
    fitting = [
        name
        for name in free
        if rows.height and not rows[name].has_nulls() and not rows.select(_NOTE, name).is_duplicated().any()
        if of_one_date or rows.select((col(name).min().over(_NOTE) <= 1).all()).item()
    ]
    return min(fitting, key=lambda name: (every[name].n_unique(), rows[name].sum()), default=None)


def with_whole_notes(sheet: Sheet, columns: Mapping[str, str]) -> Sheet:
    """A note waits only until its last row has been read, so a sorted table needs little memory."""
    if not columns.keys() & {"id", "line"}:
        return sheet
    line = _number(columns["line"]) if "line" in columns else col(ROW)
    rows = _gathered(sheet, _note(columns), line.alias(_LINE))
    if "id" not in columns:
        if rows[_LINE].is_unique().all() and rows[_NOTE].n_unique() > 1:  # it numbers the table's rows
            return sheet
        begun = (col(_LINE) == col(_LINE).min()).cum_sum().clip(1).over(_NOTE)  # notes of one day
        rows = rows.with_columns(pl.struct(_NOTE, begun).hash().alias(_NOTE))
    if rows[_NOTE].is_unique().all():
        return sheet
    in_place = col(_LINE).forward_fill().over(_NOTE).fill_null(0)  # a line with no number
    rows = rows.with_columns(in_place, col(ROW).max().over(_NOTE).alias(_LAST))

    def frames() -> Iterator[pl.DataFrame]:
        waiting: list[pl.DataFrame] = []
        for frame in sheet.frames():
            read = pl.concat([*waiting, frame.join(rows, ROW, maintain_order="left")])
            is_whole = col(_LAST) <= frame[ROW].max()
            waiting = [read.filter(~is_whole)]
            yield _joined(read.filter(is_whole), columns).select(frame.columns)

    return replace(sheet, frames=frames)


def _gathered(sheet: Sheet, *fields: pl.Expr) -> pl.DataFrame:
    frames = [frame.select(ROW, *fields) for frame in sheet.frames()]
    return pl.concat(
        frames or [pl.DataFrame(schema=dict.fromkeys([ROW, *sheet.columns], pl.String)).select(ROW, *fields)]
    )


def _number(name: str) -> pl.Expr:
    return in_plain_digits(col(name)).str.strip_chars().cast(pl.Float64, strict=False)


def _note(columns: Mapping[str, str]) -> pl.Expr:
    """With no line numbers, rows of one id and different dates are versions of a note."""
    fields = ["patient_id", "id", "revision"]
    if not {"id", "line"} <= columns.keys():
        fields += ["time", "clock", "changed", *["encounter_id", "title", "kind"] * ("id" not in columns)]
    key = pl.struct(col(columns[field]).str.strip_chars() for field in fields if field in columns).hash()
    if "id" in columns:
        key = pl.when(col(columns["id"]).is_null()).then(col(ROW).hash()).otherwise(key)
    return key.alias(_NOTE)


def _joined(rows: pl.DataFrame, columns: Mapping[str, str]) -> pl.DataFrame:
    name = columns["text"]
    text, length = col(name).fill_null(""), col(name).str.len_chars()
    # A database cuts long text at a round length, wherever in a word that falls.
    is_cut = (
        (length >= _SHORTEST_CUT) & ((length % 50 == 0) | (length == 255)) & text.str.contains(r"(\w|\S )$")
    )
    ends_its_line = text.str.contains(r"[\r\n]$") | is_cut.fill_null(False)
    return (
        rows.unique([_NOTE, name, *[_LINE] * ("line" in columns)], keep="first", maintain_order=True)
        .sort(_LINE, ROW)
        .group_by(_NOTE)
        .agg(
            pl.exclude(_NOTE, ROW, FAULT, name).drop_nulls().first(),
            col(ROW).min(),
            col(FAULT).drop_nulls().first(),
            pl.when(ends_its_line)
            .then(text)
            .otherwise(text + "\n")
            .str.join()
            .str.strip_suffix("\n")
            .alias(name),
        )
        .with_columns(pl.when(col(name).str.contains(r"\S")).then(name))
        .sort(ROW)
    )
