"""Numbers that share a month or a counter: "5, 7 and 9 February", "PODs 3 and 5". Each becomes a phrase."""

from collections.abc import Callable
from dataclasses import replace

from chronotale.core.times.parser.grammar.base import alias, cover, rule
from chronotale.core.times.parser.grammar.clinical import nth_unit, numbered_day, numbered_unit, of_stay
from chronotale.core.times.parser.grammar.dates import AnyYear, month_day
from chronotale.core.times.scate.periods import Node, Number, Part, TimeList, Word

Numbers = tuple[Number, ...]

alias("Item", "Whole|Ordinal")


@rule("Ranks", "Ordinal and|& the? Ordinal")
@rule("Items", "Item , Item")
@rule("Numbers", "Item and|& Item")
def two(first: Number, second: Number) -> Numbers | None:
    return more((first,), second)


@rule("Items", "Items , Item")
@rule("Numbers", "Items ,? and|& Item", "Items , Item")
def more(numbers: Numbers, last: Number) -> Numbers | None:
    return (*numbers, last) if numbers[-1].value < last.value else None


def each(numbers: Numbers, build: Callable[[Number], Node | None]) -> TimeList | None:
    members = tuple((number.span, tree) for number in numbers if (tree := build(number)))
    return TimeList(cover(numbers[0], numbers[-1]), members) if len(members) == len(numbers) else None


@rule("List", "Month Numbers|Items YearNumber?", "Month Numbers ,|of YearNumber")
def month_then_days(month: Part, days: Numbers, year: AnyYear | None) -> TimeList | None:
    def date(number: Number) -> Node | None:
        day = month_day(month, number)
        return replace(year, sub=day) if year and day else day

    return each(days, date)


@rule("List", "the? Numbers of? Month YearNumber?")
def days_then_month(days: Numbers, month: Part, year: AnyYear | None) -> TimeList | None:
    return month_then_days(month, days, year)


@rule("List", "Counter #? Numbers")
def counted_days(counter: Word, days: Numbers) -> TimeList | None:
    return each(days, lambda day: numbered_day(counter, day))


@rule("List", "Units Numbers")
def numbered_units(unit: Word, numbers: Numbers) -> TimeList | None:
    """days 1, 8 and 15"""
    return each(numbers, lambda number: numbered_unit(unit, number))


@rule("List", "the Ranks Counter")
def nth_counted_days(days: Numbers, counter: Word) -> TimeList | None:
    return counted_days(counter, days)


@rule("List", "the Ranks Unit|Units of the|his|her? Stay")
def days_of_stay(numbers: Numbers, unit: Word, stay: Word) -> TimeList | None:
    """the 5th and 8th days of admission"""
    return each(numbers, lambda number: of_stay(nth, stay) if (nth := nth_unit(number, unit)) else None)
