"""Decides for a whole column whether the day comes first, and whether a comma is the decimal mark."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from chronotale.pipelines.sources.plans import Hints, UndecidedError
from chronotale.pipelines.sources.sheets import ROW, Sheet
from chronotale.pipelines.sources.value_parsing import (
    DECIMAL_COMMA,
    DECIMAL_POINT,
    EITHER_MARK,
    ColumnFormat,
    cell_day,
    days_written,
    measured,
)

# For each column, the first row and cell that show each sign. True and False are the two readings.
_Signs = dict[str, dict[bool | str, tuple[int, str]]]


def column_formats(
    sheet: Sheet, times: Sequence[str], amounts: Sequence[str], hints: Hints
) -> dict[str, ColumnFormat]:
    """A column that shows no format takes that of the others, if they agree."""
    orders: _Signs = defaultdict(dict)
    marks: _Signs = defaultdict(dict)
    for frame in sheet.frames():
        for name in times:
            days = frame.select(ROW, days_written(frame[name])).drop_nulls()
            for row, day in days.unique("day", keep="first", maintain_order=True).iter_rows():
                _check_century(sheet, row, day, hints)
                orders[name].setdefault(_order(day), (row, day))
        for name in amounts:
            shown = frame.select(_mark(measured(pl.col(name))[0].str.strip_chars()).alias("#sign"), ROW, name)
            for sign, row, cell in shown.drop_nulls().unique("#sign", keep="first").iter_rows():
                marks[name].setdefault({"comma": True, "point": False}.get(sign, sign), (row, cell))
    base = ColumnFormat(years_until=hints.years_until, midnight_is_day=True)
    return {name: replace(base, day_first=_day_first(sheet, name, orders, hints)) for name in times} | {
        name: replace(base, decimal_comma=_decimal_comma(sheet, name, marks, hints)) for name in amounts
    }


def _order(day: str) -> bool | str:
    month_first, day_first = (cell_day(day, ColumnFormat(order, years_until=2000)) for order in (False, True))
    if month_first == day_first:
        return "no matter"
    return "either" if month_first and day_first else bool(day_first)


def _mark(cell: pl.Expr) -> pl.Expr:
    comma, point = cell.str.contains(DECIMAL_COMMA), cell.str.contains(DECIMAL_POINT)
    return (
        pl.when(cell.str.contains(EITHER_MARK))
        .then(pl.lit("1") + cell.str.extract("([.,])") + pl.lit("234"))
        .when(comma != point)
        .then(pl.when(comma).then(pl.lit("comma")).otherwise(pl.lit("point")))
    )


def _shown(signs: _Signs, name: str) -> set[bool]:
    own, anywhere = (
        {s for each in names for s in signs[each] if isinstance(s, bool)} for names in ([name], signs)
    )
    return own or anywhere


def _day_first(sheet: Sheet, name: str, orders: _Signs, hints: Hints) -> bool:
    if hints.day_first is not None:
        return hints.day_first
    if stated := re.search(r"(?i)\b(dd\Wmm|mm\Wdd)\Wyy", sheet.headings.get(name, "")):
        return stated[1].lower().startswith("d")
    signs = orders[name]
    shown = _shown(orders, name)
    if True in signs and False in signs:
        raise UndecidedError(
            f"{sheet.name}: row {signs[True][0]} has the day first ({signs[True][1]}), and row "
            f"{signs[False][0]} the month ({signs[False][1]}).",
            "Mend the dates, or give --day-first or --month-first to reject those that do not fit.",
            "day_first",
        )
    if len(shown) != 1 and "either" in signs:
        row, day = signs["either"]
        raise UndecidedError(
            f"{sheet.name}, row {row}: {day} may be day first or month first, and no other date tells.",
            "Give --day-first or --month-first.",
            "day_first",
        )
    return shown == {True}


def _decimal_comma(sheet: Sheet, name: str, marks: _Signs, hints: Hints) -> bool:
    signs = marks[name]
    if sheet.typed and "1,234" not in signs:
        return False
    if hints.decimal_comma is not None:
        return hints.decimal_comma
    shown = _shown(marks, name)
    # With no sign of a comma anywhere, 1.234 is what it is in most files.
    if len(shown) != 1 and (doubt := signs.get("1,234") or (shown and signs.get("1.234"))):
        raise UndecidedError(
            f"{sheet.name}, row {doubt[0]}: {doubt[1]} may have decimals or thousands.",
            "Give --decimal-comma or --decimal-point.",
            "decimal_comma",
        )
    return shown == {True}


def _check_century(sheet: Sheet, row: int, day: str, hints: Hints) -> None:
    def readable(years_until: int | None) -> bool:
        return any(cell_day(day, ColumnFormat(order, years_until=years_until)) for order in (False, True))

    if not readable(hints.years_until) and readable(2000):
        raise UndecidedError(
            f"{sheet.name}, row {row}: {day} does not say its century.",
            "Give the latest year that the dates may have, such as --years-until 2030.",
            "years_until",
        )
