"""Turns a table with a column for each test, condition or date into one with a row for each filled cell."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl
from polars import col, lit

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.lookup import concepts_named
from chronotale.core.dates import iso_day
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.sources.custom_tables.headings import NAMING, OF_THE_ROW, WORDS, bracketed, words_in
from chronotale.pipelines.sources.custom_tables.meanings import chosen
from chronotale.pipelines.sources.sheets import FAULT, ROW, Sheet
from chronotale.pipelines.sources.value_parsing import without_blanks

_PATTERNS = {name: "".join(pattern.split()) for name, pattern in WORDS["wide"].items()}
_UNIT = rf"(?i:{_PATTERNS['unit']})"
_ENDS_IN_A_UNIT = re.compile(rf"(.+?)(?:[ ,_]+(?:in )?|(?=%))({_UNIT})")
_KINDS = {Domain.CONDITION: EventKind.PROBLEM, Domain.DRUG: EventKind.MEDICATION}


@dataclass(frozen=True)
class Lengthened:
    sheet: Sheet
    columns: dict[str, str]  # of the new sheet, by field
    used: list[str]  # the old sheet's columns that became rows


def by_test(
    sheet: Sheet, columns: Mapping[str, str], free: list[str], insisted: Collection[str], *, need_units: bool
) -> Lengthened | None:
    """Beside columns of other events, only a unit in its heading marks a column as a test."""
    top = next(sheet.frames(), None) if free else None
    if top is None:
        return None
    below = _second_header(sheet, top, columns["patient_id"], free)
    top = top.slice(bool(below))
    units = below if any(re.fullmatch(_UNIT, each) for each in below.values()) else {}
    headings = sheet.headings if units else _with_subheadings(sheet.headings, below)
    cells = {}
    used: list[str] = []
    own_dates: dict[str, str] = {}
    is_dated = columns.keys() & {"time", "admitted"}
    for name in free:
        label, unit = _label_and_unit(headings[name])
        label = re.sub(r"(?i)(?<=\S) (result|value)$", "", label)
        unit, key = unit or units.get(name), normalised_name(label)
        is_test = name in insisted or bool(re.search(_PATTERNS["in_words"], _spaced(label)))
        is_other = re.search(_PATTERNS["no_test"], _spaced(label)) or (need_units and not unit)
        beside, dated = (
            _beside(key, ends, free) for ends in (("unit", "units", "uom"), ("date", "dt", "datetime"))
        )
        if not key or (is_other and not is_test) or not (dated or is_dated):
            continue
        if fields := _as_event(
            top[name], label, col(beside) if beside else lit(unit, pl.String), bool(unit) or is_test
        ):
            cells[name] = fields
            used += filter(None, [name, beside, dated])
            own_dates |= {name: dated} if dated else {}
    if own_dates:
        for name, fields in cells.items():
            fields["time"] = col(own_dates.get(name) or columns.get("time") or columns["admitted"])
            is_clocked = "clock" in columns and name not in own_dates
            fields["clock"] = col(columns["clock"]) if is_clocked else lit(None, pl.String)
    kept = {field: name for field, name in columns.items() if field in OF_THE_ROW}
    if not need_units:
        kept |= {
            field: columns[field]
            for field in ("id", "revision", "status", "deleted", "ruled_out")
            if field in columns
        }
    return _lengthened(sheet, kept, cells, used, top[ROW][0] if top.height else 0)


def _beside(key: str, ends: tuple[str, ...], free: list[str]) -> str | None:
    """Such as "Sodium unit" for "Sodium"."""
    return next((key + end for end in ends if key + end in free), None)


def by_date(sheet: Sheet, columns: Mapping[str, str], free: list[str]) -> Lengthened | None:
    """A flow sheet, whose rows are tests and whose headings are dates."""
    cells = {
        name: {"time": lit(sheet.headings[name]), "value": col(name)}
        for name in free
        if columns.keys() & {*NAMING} and _is_date(sheet.headings[name])
    }
    return _lengthened(sheet, columns, cells, list(cells), 0)


def _lengthened(
    sheet: Sheet,
    kept: Mapping[str, str],
    cells: Mapping[str, dict[str, pl.Expr]],
    used: list[str],
    first: int,
) -> Lengthened | None:
    if not cells:
        return None
    new = {field: f"({field})" for field in next(iter(cells.values()))}  # no tidy name begins so

    def frames() -> Iterator[pl.DataFrame]:
        for frame in sheet.frames():
            parts = (
                frame.filter(without_blanks(col(name)).is_not_null(), col(ROW) >= first).select(
                    ROW, FAULT, *kept.values(), **{new[field]: cell for field, cell in fields.items()}
                )
                for name, fields in cells.items()
            )
            yield pl.concat(parts).sort(ROW, maintain_order=True)

    headings = {name: sheet.headings[name] for name in kept.values()} | dict.fromkeys(new.values(), "")
    return Lengthened(replace(sheet, headings=headings, frames=frames), {**kept, **new}, used)


def _as_event(cells: pl.Series, label: str, unit: pl.Expr, is_test: bool) -> dict[str, pl.Expr] | None:
    """A column of results, or of yes and no under the name of a condition or a drug."""
    cell, nothing = col(cells.name), lit(None, pl.String)
    filled = cells.to_frame().select(without_blanks(cell)).drop_nulls()
    answer = chosen(cell, "answers")
    kind, value, status = EventKind.TEST, cell, nothing
    if not is_test and filled.height and filled.select(answer.is_not_null().all()).item():
        is_number = filled.to_series().str.contains(r"\d").any()  # a drug's level may be 0 or 1
        if concepts := [
            each for each in concepts_named(label) if not is_number or each.domain is Domain.CONDITION
        ]:
            kind, value = _KINDS[concepts[0].domain], nothing
            status = pl.when(answer == "no").then(lit(Assertion.NEGATED.value))
            status = status.when(answer.is_null()).then(lit(Assertion.POSSIBLE.value))
    elif not is_test and (filled.to_series().str.contains(_PATTERNS["result"]).sum() * 2 <= filled.height):
        return None
    return {
        "description": lit(label),
        "kind": lit(kind.value),
        "value": value,
        "unit": unit,
        "verification": status,
    }


def _label_and_unit(heading: str) -> tuple[str, str | None]:
    label, inside = bracketed(heading)
    if inside and re.fullmatch(_UNIT, inside.replace(" ", "")):
        return label.replace("_", " ").strip(), inside
    if parts := _ENDS_IN_A_UNIT.fullmatch(heading[:200]):
        return parts[1].replace("_", " "), parts[2].replace("_", "/")
    return heading.replace("_", " "), None


def _second_header(sheet: Sheet, top: pl.DataFrame, patient: str, free: list[str]) -> dict[str, str]:
    """Some tables give units or subheadings in a row of their own, below the header."""
    first = top.row(0, named=True) if top.height else {patient: ""}
    if first[patient] not in (None, sheet.headings[patient]):  # a merged heading repeats
        return {}
    cells = {name: first[name] for name in free if first[name] not in (None, sheet.headings[name])}
    bare = {name: cell.strip("()[] ") for name, cell in cells.items()}
    if any(re.fullmatch(_UNIT, each) for each in bare.values()):
        return bare
    return {} if any(re.search(_PATTERNS["result"], cell) for cell in cells.values()) else cells


def _with_subheadings(headings: Mapping[str, str], below: Mapping[str, str]) -> dict[str, str]:
    """A heading spans the blank ones to its right, as "Blood pressure" does above "Diastolic"."""
    whole, above = {}, ""
    for name, heading in headings.items():
        above = heading or above
        whole[name] = f"{above} {below[name]}" if name in below else heading
    return whole


def _spaced(label: str) -> str:
    return "_".join(words_in(label))


def _is_date(heading: str) -> bool:
    day = re.sub(r"[ T]\d\d?:\d\d.*", "", heading[:60])
    with suppress(ValueError):
        return any(iso_day(day, day_first=order, years_until=2000) for order in (False, True))
    return False
