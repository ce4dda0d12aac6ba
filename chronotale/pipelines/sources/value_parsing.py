"""Times and numbers, as exports and people spell them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import polars as pl

from chronotale.core.dates import CLOCK, ZONE, iso_clock, iso_day
from chronotale.core.intervals import Precision
from chronotale.db.loading.batches import PRECISION

BLANKS = ["", "-", "?", "na", "n/a", "nan", "nat", "none", "null", "unknown", "\\n", "#n/a"]

_ISO = rf"^(?:(\d{{4}}(?:-\d\d){{0,2}})|(\d{{4}}-\d\d-\d\d[T ]\d\d(?::\d\d){{0,2}})(?:[.,]\d+)?{ZONE})$"
_ISO_WIDTHS = dict(zip((4, 7, 10, 13, 16, 19), map(str, Precision), strict=True))
_DAY_AND_CLOCK = rf"(?i)^(?<day>.*?)(?:(?:,? +(?:at +)?|T|:)(?<clock>{CLOCK}){ZONE})?$"
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


@dataclass(frozen=True)
class ColumnFormat:
    """How a column is written."""

    day_first: bool | None = None  # with None, a date that could be either is not read
    decimal_comma: bool = False
    years_until: int | None = None  # the latest year that two digits may mean
    midnight_is_day: bool = False  # spreadsheets and OMOP write a bare date with 00:00:00


def without_blanks(text: pl.Expr) -> pl.Expr:
    text = text.str.strip_chars()
    return pl.when(~text.str.to_lowercase().is_in(BLANKS)).then(text)


def moments(written: pl.Series, column: ColumnFormat) -> pl.DataFrame:
    """`start` and `precision` for each, and what was `unreadable`. An offset is dropped."""
    distinct = written.cast(pl.String).unique().to_frame("written")
    text = distinct.select(without_blanks(pl.col("written"))).to_series()
    iso = _iso_part(text)
    if iso.null_count() > text.null_count():
        iso = iso.fill_null(_iso_part(_respelled(text.set(iso.is_not_null(), None), column)))
    if column.midnight_is_day:
        iso = iso.str.replace(r"^(.{10}).00:00(:00)?$", "$1")
    width = pl.col("iso").str.len_bytes()
    start = (
        pl.col("iso").str.replace(" ", "T") + pl.lit("0000-01-01T00:00:00").str.slice(width)
    ).str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="us", strict=False)
    read = distinct.with_columns(iso=iso, text=text).with_columns(start=start)
    real = pl.col("start").dt.year().is_between(1800, 2300).fill_null(False)
    read = read.select(
        "written",
        start=pl.when(real).then("start"),
        precision=pl.when(real).then(width.replace_strict(_ISO_WIDTHS, default=None)).cast(PRECISION),
        unreadable=pl.when(~real).then("text"),
    )
    return written.cast(pl.String).to_frame("written").join(read, "written", "left", maintain_order="left")


def numbers(text: pl.Expr, column: ColumnFormat) -> pl.Expr:
    """Null for what is no number. Only 1,234 and 1.234 need the column's format."""
    text = text.str.strip_chars().str.replace_all("−", "-").str.replace_all(r"(\d)[\s'’](\d{3})\b", "$1$2")
    with_comma = pl.when(text.str.contains(EITHER_MARK)).then(column.decimal_comma)
    plain = (
        pl.when(with_comma.otherwise(text.str.contains(DECIMAL_COMMA)))
        .then(text.str.replace_all(".", "", literal=True).str.replace(",", "."))
        .when(text.str.contains(DECIMAL_POINT))
        .then(text.str.replace_all(",", ""))
    ).cast(pl.Float64, strict=False)
    return pl.when(plain.is_finite()).then(plain)


EITHER_MARK = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# A number with an exponent has no thousands.
DECIMAL_COMMA = r"^[+-]?(\d*(,\d+)?([eE][+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)$"
DECIMAL_POINT = r"^[+-]?(\d*(\.\d*)?([eE][+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$"

_MEASURED = (
    r"^\s*(?<number>[+−-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?)"
    r"(?:\s*(?<sign>%|°[CF]?)|\s+(?<unit>(?:[\pL/]|10[\^*])[^\s+]*))??"
    r"(?:\s*\*|\s+\(?(?:HH?|LL|[Hh]igh|[Ll]ow)\)?|\s*\(L\))?\s*$"  # a bare L may be litres
)


def in_plain_digits(cell: pl.Expr) -> pl.Expr:
    """East Asian keyboards type wide ones."""
    return cell.str.replace_many(list("０１２３４５６７８９．"), list("0123456789."))


def measured(cell: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The number and the unit of "94%" or "5.9 mmol/L (H)". Any other cell stays whole, with no unit."""
    parts = in_plain_digits(cell).str.extract_groups(_MEASURED).struct
    return parts.field("number").fill_null(cell), parts.field("sign").fill_null(parts.field("unit"))


def range_ends(written: pl.Expr) -> dict[str, pl.Expr]:
    """The `low` and `high` of "3.5-5.1", "<200" or ">60"."""
    between = r"^\s*([-−]?[\d.,]+)\s*%?\s*(?:-|–|to)\s*([-−+]?[\d.,]+)"
    return {
        end: written.str.extract(between, group).fill_null(
            written.str.extract(rf"^\s*(?:{sign})\s*([\d.,]+)")
        )
        for end, group, sign in (("low", 1, ">=?|≥"), ("high", 2, "<=?|≤"))
    }


def days_written(text: pl.Series) -> pl.Series:
    """The day's part of each time that is not ISO 8601."""
    other = text.str.strip_chars().set(_iso_part(text.str.strip_chars()).is_not_null(), None)
    return _day_and_clock(other).struct.field("day")


def cell_day(text: str, column: ColumnFormat) -> str | None:
    """The day of a cell in ISO 8601. A spreadsheet may have saved it as a count of days."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return (_SPREADSHEET_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")
    orders = (False, True) if column.day_first is None else (column.day_first,)
    days = {iso_day(text, day_first=order, years_until=column.years_until) for order in orders} - {None}
    return days.pop() if len(days) == 1 else None


def _day_and_clock(text: pl.Series) -> pl.Series:
    """Oracle writes its clock with points, as in 13-MAR-24 02.05.00.000000 PM."""
    with_colons = text.str.replace(r"(\d \d\d?)\.(\d\d)\.(\d\d)\b", "$1:$2:$3")
    return with_colons.str.extract_groups(_DAY_AND_CLOCK)


def _iso_part(text: pl.Series) -> pl.Series:
    parts = text.str.extract_groups(_ISO).struct
    return parts[0].fill_null(parts[1])


def _respelled(text: pl.Series, column: ColumnFormat) -> pl.Series:
    """Days and clock times are few even where their pairs are many, so each is read once."""

    def each(parts: pl.Series, read: Callable[[str], str | None]) -> pl.Series:
        distinct = parts.drop_nulls().unique()
        spelled = pl.Series([read(part) for part in distinct], dtype=pl.String)
        return parts.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)

    parts = _day_and_clock(text.str.replace_all(r"\s+", " ")).struct
    days = each(parts.field("day"), partial(cell_day, column=column))
    return days + each(parts.field("clock"), iso_clock).fill_null("")
