"""Times that count from another: "last week", "three days ago", "10 days from tomorrow"."""

from dataclasses import replace

from chronotale.core.times.parser.grammar.base import alias, implied, modifier, rule
from chronotale.core.times.parser.grammar.dates import resolvable, weekend
from chronotale.core.times.scate.operators import (
    NOW,
    UNSAID,
    After,
    Anchor,
    Before,
    IntervalNode,
    Last,
    Nearest,
    Next,
    NthFromStart,
    Origin,
    This,
)
from chronotale.core.times.scate.periods import (
    CalendarField,
    CalendarInterval,
    Length,
    Node,
    Number,
    Part,
    Period,
    Word,
)
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import grain_of

alias("Offset", "Period", "Overlong")
alias("Selectable", "Month", "MonthDay", "Weekday", "Season", "DayPart")
rule("Selectable", "Weekend")(weekend)


@rule("Calendar", "Unit")
def calendar(unit: Word) -> CalendarInterval | None:
    return CalendarInterval(unit.span, Unit[unit.meaning]) if unit.meaning != "SECOND" else None


@rule("Calendar", "Fiscal Calendar")
def fiscal(word: Word, interval: CalendarInterval) -> CalendarInterval:
    return replace(interval, modifier=modifier(word))


@rule("Point", "NearDay")
def near_day(word: Word) -> IntervalNode:
    days, day = int(word.meaning), CalendarInterval(word.span, Unit.DAY)
    if abs(days) == 2:
        return (After if days > 0 else Before)(
            word.span, NOW, Period(word.span, Unit.DAY, Number(word.span, 2))
        )
    return (This, Next, Last)[days](word.span, NOW, day)


@rule("Point", "Tonight")
def tonight(word: Word) -> This:
    return This(word.span, NOW, Part(word.span, CalendarField.DAY_PART, name=word.meaning))


@rule("Vague", "Present")
def present(word: Word) -> This:
    return This(word.span, NOW)


@rule("Vague", "Past")
def past(word: Word) -> Last:
    return Last(word.span, NOW)


@rule("Vague", "Future")
def future(word: Word) -> Next:
    return Next(word.span, NOW)


@rule("Vague", "Then")
def then(word: Word) -> This:
    return This(word.span, Anchor(UNSAID, Origin.NARRATIVE), Period(word.span, None))


@rule("Point", "This Calendar|Selectable|HalfDay")
def this(word: Word, of: CalendarInterval | Part) -> IntervalNode:
    if isinstance(of, Part) and of.field is CalendarField.WEEKDAY and word.meaning == "NOW":
        return Nearest(word.span, of)
    return This(word.span, implied(word), of)


@rule("Point", "The full|calendar? Calendar")
def the_year(the: Word, of: CalendarInterval) -> This | None:
    origin = Origin.NEARBY if of.unit is Unit.DAY else Origin.NOW
    return This(the.span, Anchor(UNSAID, origin), of) if of.unit >= Unit.DAY else None


@rule("Point", "Calendar -? End", "Calendar ' s End")
def year_end(of: CalendarInterval, end: Word) -> This | None:
    return This(of.span, NOW, of, modifier=modifier(end)) if of.unit >= Unit.MONTH else None


@rule("Point", "the? Last Calendar|Selectable")
def last(word: Word, of: CalendarInterval | Part) -> Last:
    return Last(word.span, implied(word), of)


@rule("Point", "Next Calendar|Selectable")
def next_(word: Word, of: CalendarInterval | Part) -> Next:
    return Next(word.span, implied(word), of)


@rule("Point", "the very? Next Calendar|Selectable")
def the_next(word: Word, of: CalendarInterval | Part) -> Next:
    """ "Next day" and "the next day" continue a narrative, where "next week" counts from now."""
    return Next(word.span, Anchor(UNSAID, Origin.NEARBY if word.meaning == "NOW" else Origin.NARRATIVE), of)


@rule("Stretch", "the? Last Period")
def last_stretch(word: Word, length: Length) -> Last:
    return Last(word.span, implied(word), length)


@rule("Stretch", "the? Next Period")
def next_stretch(word: Word, length: Length) -> Next:
    return Next(word.span, implied(word), length)


@rule("Stretch", "the? Ordinal Period")
def first_stretch(n: Number, length: Length) -> NthFromStart | None:
    return NthFromStart(n.span, Anchor(UNSAID, Origin.START), n, length) if n.value == 1 else None


@rule("Offset", "the Calendar")
def the_day(of: CalendarInterval) -> Period:
    """As in "the day before admission"."""
    return Period(of.span, of.unit)


@rule("Point", "Offset '? -? Ago")
def ago(length: Length, word: Word) -> Before:
    return Before(word.span, implied(word), length)


@rule("Point", "the? Unit -? Ago")
def year_ago(unit: Word, word: Word) -> Before | None:
    return ago(Period(unit.span, Unit[unit.meaning]), word) if Unit[unit.meaning] >= Unit.DAY else None


@rule("Point", "Whole Weekdays Ago")
def fridays_ago(n: Number, part: Part, word: Word) -> Last | None:
    """ "two Fridays ago", "three weekends ago"."""
    weeks = Period(word.span, Unit.WEEK, Number(n.span, n.value - 1))
    return Last(part.span, ago(weeks, word), part) if 2 <= n.value <= 12 else None


@rule("Point", "Offset -? Later")
def later(length: Length, word: Word) -> After:
    return After(word.span, implied(word), length)


@rule("Reference", "Point|Recurring")
def as_reference(node: Node) -> IntervalNode | None:
    return resolvable(node) if grain_of(node) <= Unit.DAY else None


@rule("Point", "Offset Until Reference|Event")
def before(length: Length, word: Word, reference: IntervalNode) -> Before:
    return Before(word.span, reference, length)


@rule("Point", "Offset Since|From Reference|Event")
def after(length: Length, word: Word, reference: IntervalNode) -> After:
    return After(word.span, reference, length)


@rule("Point", "Offset Ago Reference")
def ago_from(length: Length, word: Word, reference: IntervalNode) -> Before | None:
    """a week ago yesterday"""
    weeks = length.unit is Unit.WEEK and grain_of(reference) is Unit.DAY
    return Before(word.span, reference, length) if weeks and word.meaning == "NOW" else None


@rule("Point", "the Calendar|DayPart before last")
def before_last(of: CalendarInterval | Part) -> Last:
    return Last(of.span, Last(of.span, NOW, of), of)


@rule("Point", "the Calendar after next")
def after_next(of: CalendarInterval) -> Next:
    return Next(of.span, Next(of.span, NOW, of), of)


@rule("Point", "Offset Until")
def before_something(length: Length, word: Word) -> Before:
    return Before(word.span, Anchor(UNSAID, Origin.EVENT), length)


@rule("Point", "Offset Since")
def after_something(length: Length, word: Word) -> After:
    return After(word.span, Anchor(UNSAID, Origin.EVENT), length)


@rule("Point", "the? DayPart Until|Since Reference|Event")
def night_before(part: Part, word: Word, reference: IntervalNode) -> IntervalNode:
    return (Last if word.meaning == "before" else Next)(word.span, reference, part)


@rule("Point", "the DayPart|Weekday Ago")
def the_night_before(part: Part, word: Word) -> Last:
    return Last(word.span, implied(word), part)
