"""Times of day, and how they join a date. A Dial, such as 5 or 5.30, needs an "am" to be a Clock."""

from dataclasses import replace

from chronotale.core.times.parser import numerals
from chronotale.core.times.parser.grammar.base import alias, cover, modifier, rule
from chronotale.core.times.scate.operators import (
    Between,
    Intersection,
    IntervalNode,
    Nearest,
    Next,
    Step,
    This,
    TwoDigitYear,
    Year,
)
from chronotale.core.times.scate.periods import CalendarField, Mod, Node, Number, Part, Word
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import grain_of

alias("TimeOfDay", "Clock", "the? DayPart")


@rule("DayPart", "DayPartName")
@rule("TimeOfDay", "Overnight")
def day_part(word: Word) -> Part:
    return Part(word.span, CalendarField.DAY_PART, name=word.meaning)


@rule("HalfDay", "Half")
@rule("TimeOfDay", "the? Half")
def half_day(word: Word) -> Part:
    return Part(word.span, CalendarField.DAY_PART, name="Morning" if word.meaning == "AM" else "Afternoon")


@rule("DayPart", "Edge -? the? DayPart")
def edge_of(edge: Word, part: Part) -> Part | None:
    return None if part.modifier else replace(part, modifier=modifier(edge))


def _dial(hour: Number | Part) -> Part | None:
    part = hour if isinstance(hour, Part) else numerals.part(CalendarField.HOUR, hour)
    return part if 1 <= part.value <= 12 and not part.half else None


@rule("Clock", "Whole|Clock|Dial o ' clock", "Whole oclock", "Whole o clock")
def o_clock(hour: Number | Part) -> Part | None:
    return _dial(hour)


@rule("Clock", "Whole|Clock|Dial Half")
def am_or_pm(hour: Number | Part, half: Word) -> Part | None:
    clock = _dial(hour) or (hour if isinstance(hour, Part) and not hour.half else None)
    return clock and replace(clock, half=half)


@rule("Dial", "Spelled -? Spelled", "Integer : Integer")
def spoken(hour: Number, minute: Number) -> Part | None:
    """ "ten thirty", and "7: 15" with a stray space."""
    if not (1 <= hour.value <= 12 and 10 <= minute.value < 60):
        return None
    return numerals.part(CalendarField.HOUR, hour, numerals.part(CalendarField.MINUTE, minute))


@rule("Clock", "Integer h Integer")
def continental(hour: Number, minute: Number) -> Part | None:
    tight = minute.span.start == hour.span.end + 1 and numerals.width(minute) == 2
    fits = tight and hour.value < 24 and minute.value < 60
    return (
        numerals.part(CalendarField.HOUR, hour, numerals.part(CalendarField.MINUTE, minute)) if fits else None
    )


@rule("Clock", "Share|Unit past Whole")
def past_the_hour(share: Word, hour: Number) -> Part | None:
    minutes = {"0.5": 30, "QUARTER": 15}.get(share.meaning)
    clock = _dial(hour)
    return clock.holding(Part(share.span, CalendarField.MINUTE, minutes)) if clock and minutes else None


@rule("Clock", "Unit to Whole")
def to_the_hour(share: Word, hour: Number) -> Part | None:
    clock = _dial(Number(hour.span, hour.value - 1 or 12))
    return (
        clock.holding(Part(share.span, CalendarField.MINUTE, 45))
        if clock and share.meaning == "QUARTER"
        else None
    )


@rule("Clock", "Clock hours|hrs|hr|h")
def military(clock: Part) -> Part | None:
    return clock if clock.sub and not clock.half else None


@rule("Clock", "Whole|Clock DayPart")
def twelve_noon(hour: Number | Part, part: Part) -> Part | None:
    return part if hour.value == 12 and part.name in ("Noon", "Midnight") else None


@rule("Clock", "Clock Zone")
def zoned(clock: Part, zone: Word) -> Part:
    return replace(clock, zone=zone)


@rule("Clock", "Hedge Clock")
def about(hedge: Word, clock: Part) -> Part | None:
    return (
        replace(clock, modifier=modifier(hedge))
        if hedge.meaning == Mod.APPROX and not clock.modifier
        else None
    )


@rule("Clock", "Whole|Dial|Clock in the DayPart", "Clock at DayPart")
def in_the_evening(hour: Number | Part, part: Part) -> Part | None:
    clock = hour if isinstance(hour, Part) and hour.field is CalendarField.HOUR else _dial(hour)
    return part.holding(clock) if clock and grain_of(part) is Unit.HOUR else None


@rule("Stretch", "Clock|Dial - Clock", "Dial to Clock")
def from_to(first: Part, last: Part) -> Between:
    if last.half and not first.half and first.value % 12 <= last.value % 12:
        first = replace(first, half=last.half)
    return Between(cover(first, last), Nearest(first.span, first), Nearest(last.span, last))


@rule("Stretch", "Range Half")
def hours_from_to(hours: Number, half: Word) -> Between | None:
    first, last = (_dial(Number(hours.span, hour or 0)) for hour in (hours.value, hours.high))
    return from_to(first, replace(last, half=half)) if first and last else None


@rule(
    "Point",
    "Point ,|at|@|t|-? Clock",
    "Point , at Clock",
    "Point DayPart|HalfDay",
    "Point in|at the? DayPart",
)
@rule("Recurring", "Recurring ,|at|@? Clock", "Recurring DayPart|HalfDay", "Recurring in|at the? DayPart")
def day_and_time(day: Node, time: Part) -> Node | None:
    """A day takes any time of day, and a part of a day takes a clock time."""
    grain = grain_of(day)
    if grain is not Unit.DAY and not (grain is Unit.HOUR and grain_of(time) <= Unit.MINUTE):
        return None
    match day:
        case Part():
            return day.holding(time)
        case Nearest():
            return replace(day, part=day.part.holding(time))
        case Year(sub=Part() as part) | TwoDigitYear(sub=Part() as part):
            return replace(day, sub=part.holding(time))
        case Intersection(interval=Year() | TwoDigitYear() as date):
            timed = day_and_time(date, time)
            return replace(day, interval=timed) if isinstance(timed, IntervalNode) else None
        case IntervalNode():
            return Intersection(time.span, day, time)
    return None


@rule("Point", "Point at|@? Integer|Clock HalfLetter")
@rule("Recurring", "Recurring at|@? Integer|Clock HalfLetter")
def day_and_short_time(day: Node, hour: Number | Part, half: Word) -> Node | None:
    clock = am_or_pm(hour, half)
    return day_and_time(day, clock) if clock and half.span.start == clock.finest.span.end else None


@rule("Point", "Clock ,|on? Point", "the? DayPart of|on the? Point")
@rule("Recurring", "Clock ,|on? Recurring", "the? DayPart of|on the? Recurring")
def time_and_day(time: Part, day: Node) -> Node | None:
    return day_and_time(day, time)


@rule("Point", "DayPart Point")
@rule("Recurring", "DayPart Recurring")
def noon_on(time: Part, day: Node) -> Node | None:
    """ "noon Monday", "mid-afternoon yesterday". Which day "midnight Friday" falls on is anyone's guess."""
    return day_and_time(day, time) if time.name == "Noon" or time.modifier else None


@rule("Point", "at Whole|Dial Point")
def hour_of_day_part(hour: Number | Part, day: IntervalNode) -> Node | None:
    """ "at 7 this morning"."""
    clock = _dial(hour)
    fits = isinstance(day, This | Step | Intersection) and grain_of(day) is Unit.HOUR
    return day_and_time(day, clock) if clock and fits else None


@rule("Point", "Point at Whole|Dial")
def day_at_hour(day: IntervalNode, hour: Number | Part) -> Node | None:
    """tomorrow at 8, tonight at 9. In "it peaked yesterday at 3", the number is no hour."""
    clock = _dial(hour)
    return (
        day_and_time(day, clock) if clock and (isinstance(day, Next) or grain_of(day) is Unit.HOUR) else None
    )
