"""Lengths of time. A Period is a Length with its hedge, if it has one."""

from dataclasses import replace

from chronotale.core.times.parser.grammar.base import alias, cover, modifier, rule
from chronotale.core.times.scate.periods import Difference, Length, Mod, Modifier, Number, Period, Sum, Word
from chronotale.core.times.scate.resolved_times import Unit

alias("Period", "Length", "Period '? time", "Period ' s time", "Period -? long", "another Length")


@rule("Length", "Amount -? Extra? Unit|Units|Letter")
def counted(amount: Number, _extra: Word | None, unit: Word) -> Period:
    return Period(unit.span, Unit[unit.meaning], amount)


@rule("Length", "Integer LetterM")
def minutes_or_months(amount: Number, letter: Word) -> Period:
    """q15m is in minutes, and "for 3m" in months."""
    return Period(letter.span, Unit.MONTH if amount.value % 5 else Unit.MINUTE, amount)


@rule("Length", "Integer Degrees")
def hours_as_degrees(amount: Number, sign: Word) -> Period | None:
    """for 48°"""
    return Period(sign.span, Unit.HOUR, amount) if amount.value in (12, 24, 48, 72) else None


@rule("Length", "Fraction -? of? a|an -? Unit")
def part_of(fraction: Number, unit: Word) -> Period:
    return Period(unit.span, Unit[unit.meaning], fraction)


@rule("Length", "a|an|another Extra? Unit")
def one(_extra: Word | None, unit: Word) -> Period:
    return Period(unit.span, Unit[unit.meaning])


@rule("Period", "Unit -? long", "UnitLong", "all Unit|Letter", "the whole|entire Unit")
def all_of(unit: Word) -> Period:
    return Period(unit.span, Unit[unit.meaning])


@rule("Period", "Units - old")
@rule("Length", "Units")
def uncounted(units: Word) -> Period:
    return Period(units.span, Unit[units.meaning], plural=True)


@rule("Length", "While")
def a_while(word: Word) -> Period:
    return Period(word.span, None, plural=True)


@rule("Length", "a? Fortnight")
def fortnight(word: Word) -> Period:
    return Period(word.span, Unit.WEEK, Number(word.span, 2))


@rule("Length", "Length and Fraction")
def and_a_half(length: Length, fraction: Number) -> Sum | None:
    if not isinstance(length, Period) or not length.counted:
        return None
    return Sum(cover(length, fraction), length, Period(length.span, length.of, fraction))


@rule("Length", "Length ,|and|+? Length", "Length , and Length")
def several_units(first: Length, second: Length) -> Sum | None:
    if not (isinstance(second, Period) and second.number and first.counted) or second.number.vague:
        return None
    # "2 weeks, 3 days" is one length, but "2 years, 5 days" and "3 days and 96 hours" are lists.
    if not second.unit * second.number.value < first.unit <= 62 * second.unit:
        return None
    return Sum(cover(first, second), first, second)


@rule("Length", "Length less|minus Length")
def less(first: Length, second: Length) -> Difference | None:
    fits = isinstance(second, Period) and first.counted and second.counted and second.unit < first.unit
    return Difference(cover(first, second), first, second) if fits and isinstance(second, Period) else None


@rule("Length", "Length short|shy of Length")
def short_of(second: Length, first: Length) -> Difference | None:
    return less(first, second)


@rule("Length", "Length or Spelled")
def or_two(length: Length, high: Number) -> Period | None:
    if isinstance(length, Period) and not length.number and not length.plural and high.value == 2:
        return replace(length, number=Number(high.span, 1, 2))
    return None


@rule("Length", "Length to|or Length")
def from_to(low: Length, high: Length) -> Length | None:
    """ "6 months to a year" is counted in the smaller unit."""
    if not (isinstance(low, Period) and isinstance(high, Period) and low.of and high.of):
        return None
    if not (low.counted and high.counted):
        return high if low.plural and low.of < high.of else None
    most = round(high.quantity.high * high.of / low.of)
    if not low.quantity.low < most <= 12 * low.quantity.low:
        return None
    return replace(low, number=Number((low.number or low).span, low.quantity.low, most))


@rule("Length", "between Count and Length")
def between(low: Number, high: Length) -> Length | None:
    return from_to(Period(high.span, high.unit, low), high)


@rule("Period", "Hedge Length")
@rule("Overlong", "Over Length")
def hedged(hedge: Word, length: Length) -> Length | None:
    return replace(length, modifier=modifier(hedge)) if length.counted else None


@rule("Period", "Period or so")
def or_so(length: Length) -> Length:
    return replace(length, modifier=Modifier(length.span, Mod.APPROX))
