"""Days in cancer care: "cycle 3 day 8" and C2D3, and "day +30" and "day -2" around a transplant."""

from chronotale.core.times.parser.grammar.base import alias, cover, rule
from chronotale.core.times.parser.grammar.lists import Numbers, each
from chronotale.core.times.scate.operators import UNSAID, After, Anchor, Before, Cycle, NthFromStart, Origin
from chronotale.core.times.scate.periods import CalendarInterval, Number, Period, TimeList, Word
from chronotale.core.times.scate.resolved_times import Unit

_TRANSPLANT = Anchor(UNSAID, Origin.TRANSPLANT)

alias("Point", "NumberedCycle")
alias("AnyCycle", "NumberedCycle|ShortCycle|NthCycle")


@rule("NumberedCycle", "CycleWord Index|Progress")
@rule("ShortCycle", "CycleLetter #? Integer")
def cycle(word: Word, n: Number) -> Cycle | None:
    """A bare C4 is a vertebra, so the short form needs its day."""
    return Cycle(cover(word, n), n=n) if n.value < 200 else None


@rule("NthCycle", "the|his|her? Ordinal CycleWord")
def nth_cycle(n: Number, word: Word) -> Cycle:
    return Cycle(cover(n, word), n=n)


@rule("Point", "AnyCycle ,|/|-|:? DayWord Index", "AnyCycle ( DayWord Index )")
def cycle_day(cycle: Cycle, day: Word, n: Number) -> NthFromStart | None:
    return NthFromStart(n.span, cycle, n, CalendarInterval(day.span, Unit.DAY)) if n.value < 100 else None


@rule("Point", "DayWord Index of|,|in? AnyCycle")
def day_of_cycle(day: Word, n: Number, cycle: Cycle) -> NthFromStart | None:
    return cycle_day(cycle, day, n)


@rule("Point", "the? Ordinal DayWord of AnyCycle")
def nth_day_of_cycle(n: Number, day: Word, cycle: Cycle) -> NthFromStart | None:
    return cycle_day(cycle, day, n)


@rule("Point", "cycle DayWord Index", "DayWord Index of this|the current? cycle")
def day_of_this_cycle(day: Word, n: Number) -> NthFromStart | None:
    return cycle_day(Cycle(UNSAID), day, n)


@rule("List", "CycleWord #? Numbers")
def cycles(word: Word, numbers: Numbers) -> TimeList | None:
    return each(numbers, lambda n: Cycle(n.span, n=n))


@rule("List", "AnyCycle ,? DayWord Numbers")
def days_of_cycle(cycle: Cycle, day: Word, numbers: Numbers) -> TimeList | None:
    """cycle 2 days 1, 8 and 15"""
    return each(numbers, lambda n: cycle_day(cycle, day, n))


@rule("Point", "DayWord|TransplantLetter + Integer")
def day_plus(day: Word, n: Number) -> After:
    return After(day.span, _TRANSPLANT, Period(day.span, Unit.DAY, n))


@rule("Point", "DayWord Minus Integer")
def day_minus(day: Word, minus: Word, n: Number) -> Before | None:
    """The dash is a sign in "day -2", and not in "day-2" or "day - 2"."""
    signed = day.span.end < minus.span.start and minus.span.end == n.span.start and n.value <= 30
    return Before(day.span, _TRANSPLANT, Period(day.span, Unit.DAY, n)) if signed else None


@rule("SignedDays", "+ Integer ,|and|& + Integer")
def two_signed(first: Number, second: Number) -> Numbers:
    return first, second


@rule("SignedDays", "SignedDays ,|and|& + Integer", "SignedDays , and + Integer")
def more_signed(numbers: Numbers, last: Number) -> Numbers:
    return *numbers, last


@rule("List", "DayWord SignedDays")
def days_plus(day: Word, numbers: Numbers) -> TimeList | None:
    """days +1, +3 and +6"""
    return each(numbers, lambda n: day_plus(day, n))
