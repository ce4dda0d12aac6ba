"""Sets of times: "twice a week", "every other day", q6h, b.i.d."""

from dataclasses import replace

from chronotale.core.times.parser.grammar.base import alias, cover, modifier, rule
from chronotale.core.times.scate.periods import (
    CalendarField,
    CalendarInterval,
    EveryNth,
    Frequency,
    Length,
    Number,
    Part,
    Period,
    Union,
    Word,
)
from chronotale.core.times.scate.resolved_times import Unit

alias("Repeats", "Amount -? times|time|x", "x Whole")


@rule("Repeats", "Times")
def twice(word: Word) -> Number:
    return Number(word.span, int(word.meaning))


@rule("Repeats", "Times or|to Repeats")
def once_or_twice(word: Word, high: Number) -> Number:
    return Number(cover(word, high), int(word.meaning), high.value)


@rule("Set", "Rate")
def rate(word: Word) -> Frequency:
    times, count, unit = word.meaning.split()
    period = Period(word.span, Unit[unit], Number(word.span, int(count)) if count != "1" else None)
    return Frequency(word.span, period, Number(word.span, int(times)) if times != "1" else None)


@rule("Set", "Amount -? Rate")
def four_hourly(count: Number, word: Word) -> Frequency | None:
    times, every, unit = word.meaning.split()
    if (times, every) != ("1", "1") or unit in ("DAY", "YEAR") or count.vague or not 1 < count.value <= 12:
        return None
    return Frequency(word.span, Period(word.span, Unit[unit], count))


@rule("Set", "Every -? Period")
def every_period(word: Word, length: Length) -> Frequency | None:
    return Frequency(word.span, length) if length.counted else None


@rule("Set", "Period intervals", "intervals of Period")
def at_intervals(length: Length) -> Frequency | None:
    return Frequency(length.span, length) if length.counted else None


@rule("Set", "Every Amount . Unit|Units|Letter")
def dotted(word: Word, amount: Number, unit: Word) -> Frequency:
    """ "q.3.d."."""
    return Frequency(word.span, Period(unit.span, Unit[unit.meaning], amount))


@rule("Set", "q .? Whole|Range °?")
def every_so_many_hours(hours: Number) -> Frequency | None:
    """ "q6", whose unit goes without saying."""
    usual = hours.value in (1, 2, 3, 4, 6, 8, 12, 24, 48, 72)
    return Frequency(hours.span, Period(hours.span, Unit.HOUR, hours)) if usual else None


@rule("Set", "Every single? Calendar")
def every_unit(word: Word, of: CalendarInterval) -> Frequency:
    return Frequency(word.span, Period(of.span, of.unit))


@rule("Set", "per Calendar")
@rule("Per", "a|an|per|/ Calendar", "in a|an Calendar")
def per(of: CalendarInterval) -> Frequency:
    return Frequency(of.span, Period(of.span, of.unit))


@rule("Set", "per DayPart")
@rule("Per", "a|per|/ DayPart", "/ Letter")
def per_night(word: Part | Word) -> Frequency:
    unit = Unit[word.meaning] if isinstance(word, Word) else Unit.DAY
    return Frequency(word.span, Period(word.span, unit))


@rule("Set", "Every Selectable|HalfDay|Days", "Every Weekdays")
def every_part(word: Word, part: Part | Union) -> Frequency:
    return Frequency(word.span, part)


@rule("Set", "Weekdays", "Days")
def on_mondays(days: Part | Union) -> Frequency | None:
    return Frequency(days.span, days) if isinstance(days, Part) or len(days.parts) > 2 else None


@rule("Set", "Weekdays and|,|& Weekdays")
def mondays_and_fridays(first: Part, second: Part) -> Frequency:
    return Frequency(cover(first, second), Union(cover(first, second), (first, second)))


@rule("Set", "Weekday DayParts", "Weekday nights")
def tuesday_nights(day: Part, _part: Word | None = None) -> Frequency:
    return Frequency(day.span, day)


@rule("Set", "DayParts")
def mornings(word: Word) -> Frequency:
    return Frequency(word.span, Part(word.span, CalendarField.DAY_PART, name=word.meaning))


@rule("Days", "Weekday|Weekdays|Days ,|/|&|and|-? Weekday|Weekdays", "Days , and Weekday|Weekdays")
def days_of_week(first: Part | Union, last: Part) -> Union:
    return Union(cover(first, last), (*(first.parts if isinstance(first, Union) else (first,)), last))


@rule("Days", "Schedule")
def schedule(word: Word) -> Union:
    return Union(
        word.span, tuple(Part(word.span, CalendarField.WEEKDAY, name=day) for day in word.meaning.split())
    )


@rule("Set", "Every other|alternate Calendar|Selectable")
def every_other(word: Word, of: CalendarInterval | Part) -> Frequency:
    return Frequency(word.span, EveryNth(word.span, 2, of))


@rule("Set", "Every Ordinal Calendar|Selectable")
def every_nth(word: Word, n: Number, of: CalendarInterval | Part) -> Frequency:
    return Frequency(word.span, EveryNth(n.span, int(n.value), of))


@rule("Set", "Repeats -? Per|Set")
def times_in(times: Number, frequency: Frequency) -> Frequency | None:
    return None if frequency.times else Frequency(times.span, frequency.every, times)


@rule("Set", "Amount Per")
def so_many_a_day(times: Number, frequency: Frequency) -> Frequency | None:
    """ "3/week". More than a few, or in less than a day, is a dose or a rate."""
    slow = isinstance(frequency.every, Length) and frequency.every.unit >= Unit.DAY
    return times_in(times, frequency) if slow and 1 <= times.value <= 12 and times.value % 1 == 0 else None


@rule("Set", "Period Per", "Period each|every Calendar", "Period of the Calendar")
def days_a_week(length: Length, cycle: Frequency | CalendarInterval) -> Frequency | None:
    """5 days a week"""
    frequency = cycle if isinstance(cycle, Frequency) else per(cycle)
    longer = isinstance(frequency.every, Length) and frequency.every.unit > Unit.DAY
    if not (longer and isinstance(length, Period) and length.number and length.of is Unit.DAY):
        return None
    return replace(frequency, times=length.number)


@rule("Set", "Set at|in the? TimeOfDay")
def daily_at(frequency: Frequency, time: Part) -> Frequency | None:
    daily = isinstance(frequency.every, Period) and frequency.every.quantities[0][:2] == (Unit.DAY, 1)
    return frequency if daily and time.field is CalendarField.DAY_PART else None


@rule("Set", "Hedge Set")
def hedged(hedge: Word, frequency: Frequency) -> Frequency | None:
    return None if frequency.modifier else replace(frequency, modifier=modifier(hedge))
