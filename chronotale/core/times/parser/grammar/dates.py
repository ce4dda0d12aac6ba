"""Dates. A Point resolves as it stands. A Recurring, such as "Friday", needs a tense or a "last"."""

from dataclasses import replace

from chronotale.core.mentions import Span
from chronotale.core.times.parser import numerals
from chronotale.core.times.parser.grammar.base import alias, cover, modifier, rule
from chronotale.core.times.scate.operators import (
    Between,
    Intersection,
    IntervalNode,
    Nearest,
    NthFromEnd,
    NthFromStart,
    Step,
    This,
    TwoDigitYear,
    Year,
)
from chronotale.core.times.scate.periods import (
    CalendarField,
    CalendarInterval,
    Length,
    Node,
    Number,
    Part,
    Word,
)
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import grain_of

AnyYear = Year | TwoDigitYear

alias("Point", "YearNumber", "the? year YearNumber")
alias("Yearly", "Month", "MonthDay", "the? Season", "the? Quarter", "the month of Month")
alias("Recurring", "Yearly", "Weekday")


@rule("Month", "MonthName")
def month(word: Word) -> Part:
    return Part(word.span, CalendarField.MONTH, int(word.meaning))


@rule("Weekday", "DayName")
@rule("Weekdays", "DayNames")
def weekday(word: Word) -> Part:
    return Part(word.span, CalendarField.WEEKDAY, name=word.meaning)


@rule("Season", "SeasonName")
def season(word: Word) -> Part:
    return Part(word.span, CalendarField.SEASON, name=word.meaning)


@rule("Yearly", "Holiday")
def holiday(word: Word) -> Part:
    return Part(word.span, CalendarField.HOLIDAY, name=word.meaning)


@rule("Recurring", "the? Weekend")
@rule("Weekdays", "Weekends")
def weekend(word: Word) -> Part:
    return Part(word.span, CalendarField.WEEK_PART, name=word.meaning)


@rule("Point", "week Integer of|, YearNumber")
def week_of_year(n: Number, year: AnyYear) -> AnyYear | None:
    return replace(year, sub=numerals.part(CalendarField.WEEK, n)) if 1 <= n.value <= 53 else None


@rule("BareDay", "Ordinal")
@rule("Recurring", "the Ordinal")
def day_of_month(number: Number) -> Part | None:
    return numerals.part(CalendarField.DAY, number) if 1 <= number.value <= 31 else None


@rule("MonthDay", "Month -|/? Integer", "Month the? Ordinal", "Month Spelled")
def month_day(month: Part, number: Number) -> Part | None:
    day = day_of_month(number)
    return month.holding(day) if day else None


@rule("MonthDay", "Integer -|/|of|.? Month", "the? Ordinal of|-? Month", "the Ordinal day of Month")
def day_month(number: Number, month: Part) -> Part | None:
    return month_day(month, number)


@rule("YearNumber", "' Integer")
def short_year(number: Number) -> AnyYear | None:
    return numerals.year(number) if numerals.width(number) == 2 else None


@rule("YearNumber", "Small Spelled")
def spoken_year(century: Word, rest: Number) -> Year | None:
    """ "nineteen seventy-nine"."""
    spoken = century.meaning in ("18", "19") and 10 <= rest.value < 100
    return Year(cover(century, rest), int(century.meaning) * 100 + int(rest.value)) if spoken else None


@rule("YearNumber", "Spelled")
def spelled_year(number: Number) -> Year | None:
    return Year(number.span, int(number.value)) if 2000 <= number.value < 2100 else None


@rule("Point", "Yearly ,|of|-|/|in? YearNumber")
def in_year(part: Part, year: AnyYear) -> AnyYear:
    return replace(year, sub=part)


@rule("Point", "YearNumber -|/? MonthDay", "the? YearNumber Quarter", "YearNumber -|/ Month")
def year_first(year: AnyYear, part: Part) -> AnyYear | None:
    named = part.field is not CalendarField.MONTH or part.span.end - part.span.start > 2
    return replace(year, sub=part) if named and (not part.sub or part.span < part.sub.span) else None


@rule("Point", "Integer -|/? Month -|/? Integer")
def day_month_year(day: Number, month: Part, year: Number) -> AnyYear | None:
    """ "07-Feb-21"."""
    date = month_day(month, day)
    return numerals.year(year, date) if date and numerals.width(year) == 2 else None


@rule("Point", "Month -|/ DayAndYear")
def month_day_year(month: Part, year: AnyYear) -> AnyYear | None:
    """Feb-07-21"""
    return replace(year, sub=month.holding(year.sub)) if year.sub else None


@rule("Point", "Month Integer , YearNumber")
def impossible_day(month: Part, day: Number, year: AnyYear) -> AnyYear | None:
    """January 32, 2023"""
    return (
        replace(year, sub=month.holding(numerals.part(CalendarField.DAY, day)))
        if 31 < day.value < 40
        else None
    )


@rule("Point", "Month -|/ Integer")
def month_year(month: Part, year: Number) -> AnyYear | None:
    return numerals.year(year, month) if year.value > 31 else None


@rule("Point", "the? Edge? YearNumber '? s")
def decade(edge: Word | None, year: AnyYear) -> AnyYear | None:
    span = Span(year.span.start, year.span.end + 1)
    found = replace(year, span=span, unit=Unit.DECADE, modifier=modifier(edge) if edge else None)
    return found if year.value % 10 == 0 else None


@rule("Point", "the Edge? Decade")
def spelled_decade(edge: Word | None, tens: Word) -> AnyYear | None:
    found = decade(edge, TwoDigitYear(tens.span, int(tens.meaning)))
    return found and replace(found, span=tens.span)


@rule("Point", "the? Ordinal -? Unit")
def century(n: Number, unit: Word) -> Year | None:
    fits = unit.meaning == "CENTURY" and 2 <= n.value <= 23
    return Year(cover(n, unit), int(n.value - 1) * 100, unit=Unit.CENTURY) if fits else None


@rule("Recurring", "Weekday ,? MonthDay")
def weekday_and_day(weekday: Part, day: Part) -> Nearest:
    return Nearest(weekday.span, day, weekday=weekday)


@rule("Recurring", "Weekday Integer", "Weekday ,? the? Ordinal")
def weekday_and_number(weekday: Part, number: Number) -> Nearest | None:
    day = day_of_month(number)
    return weekday_and_day(weekday, day) if day else None


@rule("Point", "Weekday ,|of? Point")
def weekday_of(weekday: Part, date: IntervalNode) -> Intersection | None:
    """ "Tuesday, 6/16/2009", "Friday next week"."""
    written = isinstance(date, AnyYear) and grain_of(date) is Unit.DAY
    return Intersection(weekday.span, date, weekday) if written or grain_of(date) is Unit.WEEK else None


@rule("Point", "Point on Weekday")
def on_weekday(week: IntervalNode, weekday: Part) -> Intersection | None:
    return Intersection(weekday.span, week, weekday) if grain_of(week) is Unit.WEEK else None


@rule("Point", "Recurring of|,? Point")
def in_relative(part: Node, whole: IntervalNode) -> Intersection | None:
    """ "June last year", "the 5th of next month"."""
    if not (
        isinstance(part, Part) and isinstance(whole, This | Step) and isinstance(whole.of, CalendarInterval)
    ):
        return None
    return Intersection(part.span, whole, part) if part.cycle is whole.of.unit > Unit.WEEK else None


def resolvable(node: Node) -> IntervalNode:
    if isinstance(node, Part):
        return Nearest(node.span, node)
    assert isinstance(node, IntervalNode)
    return node


@rule("Point", "the? Ordinal Unit|Weekday of|in Point|Yearly")
def nth_of(n: Number, of: Word | Part, whole: Node) -> NthFromStart | None:
    counted = CalendarInterval(of.span, Unit[of.meaning]) if isinstance(of, Word) else of
    if grain_of(counted) >= grain_of(whole) or not 1 <= n.value <= 366:
        return None
    return NthFromStart(n.span, resolvable(whole), n, counted)


@rule("Point", "the? Last Unit|Weekday of|in Point|Yearly")
def last_of(last: Word, of: Word | Part, whole: Node) -> NthFromEnd | None:
    first = nth_of(Number(last.span, 1), of, whole)
    return NthFromEnd(first.span, first.interval, first.n, first.of) if first else None


@rule("Stretch", "the? Ordinal Length of Point")
def first_stretch_of(n: Number, length: Length, whole: IntervalNode) -> NthFromStart | None:
    return NthFromStart(n.span, whole, n, length) if n.value == 1 else None


@rule("Stretch", "the Last Length of Point")
def last_stretch_of(last: Word, length: Length, whole: IntervalNode) -> NthFromEnd | None:
    fits = length.counted and length.unit < grain_of(whole)
    return NthFromEnd(last.span, whole, Number(last.span, 1), length) if fits else None


@rule("Point", "the? Unit|Weekend of Point|MonthDay")
def holding(unit: Word, day: Node) -> This | None:
    """ "the week of March 6"."""
    if unit.meaning not in ("WEEK", "Weekend") or grain_of(day) is not Unit.DAY:
        return None
    of = weekend(unit) if unit.meaning == "Weekend" else CalendarInterval(unit.span, Unit.WEEK)
    return This(unit.span, resolvable(day), of)


@rule("Stretch", "Month Range ,? YearNumber?")
def days_of_month(month: Part, days: Number, year: AnyYear | None) -> Between | None:
    """ "March 3-5, 2020"."""
    first, last = (month_day(month, Number(days.span, day or 0)) for day in (days.value, days.high))
    if not (first and last):
        return None
    start, end = (replace(year, sub=day) if year else resolvable(day) for day in (first, last))
    return Between(days.span, start, end)


@rule("Stretch", "Range Month YearNumber?")
def days_then_month(days: Number, month: Part, year: AnyYear | None) -> Between | None:
    return days_of_month(month, days, year)


@rule("Point", "Edge -? Point", "Fiscal -? Point")
@rule("Recurring", "the? Edge -? Recurring", "the? Fiscal Recurring")
def edge_of(edge: Word, node: Node) -> Node | None:
    return None if node.modifier or grain_of(node) < Unit.HOUR else replace(node, modifier=modifier(edge))
