"""Times that count from a stay, an operation or birth: POD 2, "the day of discharge", "at age 18"."""

from dataclasses import replace

from chronotale.core.times.parser.grammar.base import alias, cover, implied, modifier, rule
from chronotale.core.times.scate.operators import (
    UNSAID,
    After,
    Age,
    Anchor,
    IntervalNode,
    NthFromStart,
    Origin,
    This,
)
from chronotale.core.times.scate.periods import CalendarInterval, Length, Number, Part, Period, Sum, Word
from chronotale.core.times.scate.resolved_times import Unit

_BIRTH = Anchor(UNSAID, Origin.BIRTH)

alias("Index", "#|number|no|num|:|-? Whole|Range", "no . Whole")
alias("Progress", "#? OutOf")


@rule("Progress", "Index of Whole")
def out_of(n: Number, total: Number) -> Number | None:
    """The 3 of "day 3 of 7"."""
    return n if n.value <= total.value < 100 else None


@rule(
    "Event",
    "the|his|her|their|this|that|your? Milestone",
    "the|his|her|this current|present|initial Milestone",
)
@rule("Event", "the date|time of Milestone")
def milestone(word: Word) -> Anchor:
    return Anchor(word.span, Origin[word.meaning])


@rule("Point", "the? Calendar|DayPart of Event")
def day_of(of: CalendarInterval | Part, event: Anchor) -> This:
    return This(of.span, event, of)


@rule("Point", "Milestone Calendar")
def admission_day(word: Word, of: CalendarInterval) -> This | None:
    return day_of(of, milestone(word)) if of.unit is Unit.DAY else None


@rule("Point", "MilestoneDay")
def abbreviated_day(word: Word) -> This:
    return day_of(CalendarInterval(word.span, Unit.DAY), milestone(word))


@rule("Point", "Counter Index|Progress")
def numbered_day(counter: Word, n: Number) -> IntervalNode | None:
    """Hospital day 1 is the day of admission, but post-operative day 1 is the day after the operation."""
    if n.value > 999:
        return None
    if counter.meaning in ("OPERATION", "TRANSPLANT", "LIFE"):
        return After(counter.span, implied(counter), Period(counter.span, Unit.DAY, n))
    return NthFromStart(counter.span, implied(counter), n, CalendarInterval(counter.span, Unit.DAY))


@rule("Point", "the? Ordinal Counter")
def nth_counted_day(n: Number, counter: Word) -> IntervalNode | None:
    return numbered_day(counter, n)


@rule("Numbered", "Unit|Units|Letter Index")
def numbered_unit(unit: Word, n: Number) -> NthFromStart | None:
    """ "day 5", "week #2", "days 1-3"."""
    if not Unit.DAY <= Unit[unit.meaning] <= Unit.MONTH or n.value > 999:
        return None
    return NthFromStart(
        n.span, Anchor(UNSAID, Origin.START), n, CalendarInterval(unit.span, Unit[unit.meaning])
    )


@rule("Numbered", "the? Ordinal consecutive|straight|gestational|pregnancy? Unit|Letter")
def nth_unit(n: Number, unit: Word) -> NthFromStart | None:
    if not Unit.HOUR <= Unit[unit.meaning] <= Unit.YEAR or unit.meaning == "QUARTER":
        return None
    return NthFromStart(
        n.span, Anchor(UNSAID, Origin.START), n, CalendarInterval(unit.span, Unit[unit.meaning])
    )


alias("Point", "Numbered")


@rule("Point", "DayWord Progress")
def day_of_course(day: Word, n: Number) -> IntervalNode | None:
    """ "day 3 of 7" and "D3/7" count the days of a course."""
    return numbered_day(Word(day.span, "EVENT"), n)


@rule("Point", "Numbered of|in the|his|her|this? Stay")
def of_stay(nth: NthFromStart, stay: Word) -> IntervalNode | None:
    if stay.meaning == "LIFE" and isinstance(nth.of, CalendarInterval):
        by_day = nth.of.unit is Unit.DAY
        return numbered_day(stay, nth.n) if by_day else replace(nth, interval=_BIRTH)
    return replace(nth, interval=implied(stay))


@rule("Point", "Numbered Since|Later Event?")
def nth_after(nth: NthFromStart, word: Word, event: Anchor | None) -> After | None:
    """ "the third day after surgery", "day 2 post-op"."""
    if not isinstance(nth.of, CalendarInterval):
        return None
    anchor = event or (Anchor(UNSAID, Origin.EVENT) if word.meaning == "after" else implied(word))
    return After(word.span, anchor, Period(nth.of.span, nth.of.unit, nth.n))


@rule("Point", "the? Ordinal DayPartName Since")
def nth_morning_after(n: Number, part: Word, word: Word) -> After:
    return After(word.span, Anchor(UNSAID, Origin.EVENT), Period(part.span, Unit.DAY, n))


@rule("Length", "Integer + Integer gestational? Unit|Units|Letter")
def weeks_and_days(weeks: Number, days: Number, unit: Word) -> Sum | None:
    """ "36+2 weeks"."""
    if unit.meaning != "WEEK" or days.value > 6:
        return None
    return Sum(cover(weeks, days), Period(unit.span, Unit.WEEK, weeks), Period(days.span, Unit.DAY, days))


@rule("Length", "Integer + Integer")
def gestational_age(weeks: Number, days: Number) -> Sum | None:
    """ "28+3"."""
    return weeks_and_days(weeks, days, Word(weeks.span, "WEEK")) if 4 <= weeks.value <= 43 else None


@rule("Length", "Integer -|and? Length Units")
def weeks_and_sevenths(weeks: Number, days: Length, unit: Word) -> Sum | None:
    """ "36 2/7 weeks"."""
    sevenths = (
        isinstance(days, Period)
        and days.of is Unit.DAY
        and days.number
        and days.span.end - days.span.start == 1
    )
    return weeks_and_days(weeks, Number(days.span, days.quantities[0].value), unit) if sevenths else None


@rule("Length", "Amount gestational|postoperative Unit|Units")
def qualified(amount: Number, unit: Word) -> Period:
    return Period(unit.span, Unit[unit.meaning], amount)


@rule("Age", "the? age|ages|aged of? Period", "Period -? old", "Period of age|life")
@rule("Age", "when he|she|i|patient was Period old", "when he|she|i|patient was Period of age")
def age(length: Length) -> Age | None:
    return (
        Age(length.span, _BIRTH, length) if length.counted and length.quantities[0].value < 130 * 12 else None
    )


@rule("Age", "the? age|ages|aged of? Hedge? Amount", "Hedge? Amount yo", "Hedge? Amount y / o")
@rule("Age", "when he|she|i|patient was Hedge? Amount")
def age_in_years(hedge: Word | None, years: Number) -> Age | None:
    if years.vague or years.value >= 130:
        return None
    return age(Period(years.span, Unit.YEAR, years, modifier=modifier(hedge) if hedge else None))


@rule("Age", "his|her|their Ordinal birthday")
def birthday(n: Number) -> Age | None:
    return age_in_years(None, n)


@rule("Age", "his|her|their Edge? Integer '? s", "his|her|their Edge? Decade")
def in_her_forties(edge: Word | None, decade: Number | Word) -> Age | None:
    tens = decade.value if isinstance(decade, Number) else int(decade.meaning)
    low, high = {"START": (0, 3), "MID": (4, 6), "END": (7, 9)}[edge.meaning] if edge else (0, 9)
    return age_in_years(None, Number(decade.span, tens + low, tens + high)) if tens % 10 == 0 else None
