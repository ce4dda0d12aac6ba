"""Quarters and halves of a year: "Q3 2022", "the first half of next year", "the year-earlier period"."""

from dataclasses import replace

from chronotale.core.times.parser import numerals
from chronotale.core.times.parser.grammar.base import cover, rule
from chronotale.core.times.parser.grammar.dates import AnyYear
from chronotale.core.times.scate.operators import (
    NOW,
    Before,
    Intersection,
    IntervalNode,
    Last,
    Nth,
    Shift,
    This,
)
from chronotale.core.times.scate.periods import CalendarField, CalendarInterval, Number, Part, Word
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import grain_of


@rule("Quarter", "Ordinal -? fiscal? Unit")
def quarter(n: Number, unit: Word) -> Part | None:
    return (
        Part(cover(n, unit), CalendarField.QUARTER, int(n.value))
        if unit.meaning == "QUARTER" and 1 <= n.value <= 4
        else None
    )


@rule("Point", "q Integer of? YearNumber")
def quarter_code(n: Number, year: AnyYear) -> AnyYear | None:
    return replace(year, sub=numerals.part(CalendarField.QUARTER, n)) if 1 <= n.value <= 4 else None


@rule("WholeYear", "Point")
def whole_year(point: IntervalNode) -> IntervalNode | None:
    """ "2019", "last year" or "year-earlier", but not "two years later"."""
    counted = isinstance(point, Nth) or (isinstance(point, Shift) and not isinstance(point, Before))
    return point if grain_of(point) is Unit.YEAR and not counted else None


@rule("Point", "WholeYear ' s Quarter")
def quarter_of_year(year: IntervalNode, part: Part) -> Intersection:
    return Intersection(part.span, year, part)


@rule("Point", "WholeYear Quarter")
def year_ago_quarter(year: IntervalNode, part: Part) -> Intersection | None:
    """the year-earlier third quarter"""
    return quarter_of_year(year, part) if isinstance(year, Before) else None


@rule("Point", "the? HalfOfYear of WholeYear")
def half_of_year(half: Word, year: IntervalNode) -> Intersection:
    return Intersection(half.span, year, Part(half.span, CalendarField.HALF, int(half.meaning)))


@rule(
    "Point",
    "the? comparable|corresponding|same? WholeYear Reported",
    "WholeYear ' s comparable|corresponding? Reported",
)
def same_quarter(year: IntervalNode, word: Word) -> This:
    """ "the year-earlier period" and "the 2019 quarter" are the report's own quarter, in another year."""
    return This(word.span, year, CalendarInterval(word.span, Unit.QUARTER))


@rule("Point", "the comparable|corresponding|same Reported of|in? WholeYear")
def same_quarter_of(word: Word, year: IntervalNode) -> This:
    return same_quarter(year, word)


@rule("Point", "the latest Reported")
def latest_quarter(word: Word) -> Last:
    return Last(word.span, NOW, CalendarInterval(word.span, Unit.QUARTER))
