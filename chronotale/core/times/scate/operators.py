"""SCATE's intervals and operators. Each resolves to a `ResolvedTime`, given the anchors of its note.

The examples are said on Wednesday 13 March 2024.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import ClassVar, Protocol

from chronotale.core.mentions import Span
from chronotale.core.times.scate.periods import (
    WEEKDAYS,
    CalendarField,
    CalendarInterval,
    Length,
    Node,
    Number,
    Part,
    modified,
)
from chronotale.core.times.scate.resolved_times import Quantity, ResolvedTime, Unit, Unresolved


class Tense(Enum):
    PAST = auto()
    FUTURE = auto()
    UNKNOWN = auto()
    ONWARD = auto()  # a narrative that goes on from its last date, though it may glance back


class Origin(Enum):
    """What a phrase counts from."""

    NOW = auto()  # the time of writing, which in a summary depends on the section
    NARRATIVE = auto()  # the last time mentioned
    NEARBY = auto()  # the last time mentioned if it is close by, or else now
    START = auto()  # the start of the stay, or of whatever is counted in "day 5"
    ADMISSION = auto()
    PRESENTATION = auto()
    DISCHARGE = auto()
    OPERATION = auto()
    TRANSPLANT = auto()  # day 0, as in "day +30"
    CYCLE = auto()  # day 1 of a cycle of treatment
    BIRTH = auto()
    LIFE = auto()  # day of life 0
    EVENT = auto()  # something else, which the words after the phrase name

    @property
    def word(self) -> str:
        return self.name.lower()


class Frame(Protocol):
    """What a note knows at the point in its text where a phrase stands."""

    def origin(self, origin: Origin) -> ResolvedTime: ...

    def reference(self, node: "Nearest") -> tuple[ResolvedTime, Tense]:
        """Where to start looking for a "Friday" or a "12/18", and which way."""

    def century(self) -> ResolvedTime:
        """A time near enough to give a two-digit year its century."""


@dataclass(frozen=True, slots=True)
class IntervalNode(Node):
    """Anything that resolves to an interval."""

    def resolve(self, frame: Frame) -> ResolvedTime:
        return modified(self._resolve(frame), self.modifier)

    def _resolve(self, frame: Frame) -> ResolvedTime:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Anchor(IntervalNode):
    """A time that the note supplies. Its span is empty unless words name it."""

    origin: Origin

    def _resolve(self, frame: Frame) -> ResolvedTime:
        return frame.origin(self.origin)


@dataclass(frozen=True, slots=True)
class Cycle(Anchor):
    """ "cycle 3", or with no number the cycle that was last named."""

    origin: Origin = Origin.CYCLE
    n: Number | None = None


UNSAID = Span(0, 0)
NOW = Anchor(UNSAID, Origin.NOW)


@dataclass(frozen=True, slots=True)
class Unknown(IntervalNode):
    """A time that cannot be read, such as a masked date."""

    why: str

    def _resolve(self, frame: Frame) -> ResolvedTime:
        raise Unresolved(self.why)


@dataclass(frozen=True, slots=True)
class Year(IntervalNode):
    """ "2011"; "5 March 2011", with a `sub`; "the 1990s", whose `unit` is the decade."""

    value: int
    sub: Part | None = None
    unit: Unit = Unit.YEAR

    def _resolve(self, frame: Frame) -> ResolvedTime:
        start = datetime(self.value, 1, 1)
        year = ResolvedTime(start, start, start, self.unit).moved(start, self.unit.add(start, 1), self.unit)
        return self.sub.within(year) if self.sub else year


@dataclass(frozen=True, slots=True)
class TwoDigitYear(IntervalNode):
    """ "04/09/51" is in 1951, but "due 04/09/31" in 2031."""

    value: int
    sub: Part | None = None
    unit: Unit = Unit.YEAR
    years_ahead: int = 5  # how far past the note it may lie

    def _resolve(self, frame: Frame) -> ResolvedTime:
        near = frame.century()
        last = near.point.year + self.years_ahead
        found = Year(self.span, last - (last - self.value) % 100, self.sub, self.unit).resolve(frame)
        if not self.years_ahead and found.start >= near.end and found.grain <= Unit.DAY:
            found = Year(self.span, found.point.year - 100, self.sub, self.unit).resolve(frame)
        return replace(found, why=f"as written, with the century from {near.why}")


@dataclass(frozen=True, slots=True)
class Intersection(IntervalNode):
    """ "tomorrow afternoon" is 2024-03-14TAF, and "June last year" 2023-06."""

    interval: IntervalNode
    part: Part

    def _resolve(self, frame: Frame) -> ResolvedTime:
        resolved = self.interval.resolve(frame)
        if self.part.field is not CalendarField.WEEKDAY or resolved.grain > Unit.DAY:
            return self.part.within(resolved).then(str(self.part))
        actual = WEEKDAYS[resolved.start.weekday()]
        if resolved.origin or actual == self.part.name:
            return resolved
        return resolved.then(f"though that day is a {actual}, not a {self.part.name}")


def _occurrences(part: Part, near: ResolvedTime, reach: int = 1) -> list[ResolvedTime]:
    """The occurrences of a part in the cycles around a time, in order."""
    if near.origin and part.cycle > Unit.DAY:
        raise Unresolved(f"{near.why}, so {part} cannot be placed")
    if near.grain > max(Unit.DAY, part.cycle) or (near.grain > Unit.DAY and part.cycle <= Unit.WEEK):
        raise Unresolved(f"{near.why} is too vague to place {part}")
    found = []
    for step in range(-reach, reach + 1):
        with suppress(Unresolved):
            found.append(part.within(near.whole(part.cycle, step)))
    if len(found) < 3 and reach < 8:  # a 29 February or a 31st
        return _occurrences(part, near, 8)
    if not found:
        raise Unresolved(f"no such date: {part}")
    return found


@dataclass(frozen=True, slots=True)
class Nearest(IntervalNode):
    """A part of the calendar with no "last" or "next", which tense and context must supply.

    "He vomited on Friday" is 2024-03-08, and "he will come on Friday" 2024-03-15.
    """

    part: Part
    tense: Tense = Tense.UNKNOWN
    weekday: Part | None = None  # the Monday of "Monday 5 February"
    # How many times nearer a date ahead must be than one behind, where the tense leaves both open.
    _ODDS: ClassVar = {Tense.UNKNOWN: 3, Tense.ONWARD: 1 / 3}

    def _resolve(self, frame: Frame) -> ResolvedTime:
        near, tense = frame.reference(self)
        found = _occurrences(self.part, near)
        if self.part.cycle is Unit.DAY and near.grain >= Unit.DAY and not near.label:
            overnight = tense is Tense.FUTURE and self.part.name in ("Morning", "Midnight")
            return found[1 + (overnight and not self.part.sub)].then(str(self.part))
        if self.part.either_half and self.part.value < 12:
            evening = replace(self.part, value=self.part.value + 12)
            found = sorted(found + _occurrences(evening, near), key=lambda resolved: resolved.start)
        behind = [resolved for resolved in found if resolved.start < near.end][-1:]
        ahead = [resolved for resolved in found if resolved.end > near.start][:1]
        if ahead == behind and self.part.field is CalendarField.WEEKDAY and near.anchor != "narrative":
            ahead = found[2:]  # who means today says so
        options = behind + ahead
        if self.weekday:
            options = [p for p in options if WEEKDAYS[p.start.weekday()] == self.weekday.name] or options
        if odds := self._ODDS.get(tense):
            best = min(
                options,
                key=lambda resolved: max((resolved.start - near.end) * odds, near.start - resolved.end),
            )
        else:
            best = options[0 if tense is Tense.PAST else -1]
        return best.then(f"the {'last' if best.start < near.end else 'next'} {self.part}")


@dataclass(frozen=True, slots=True)
class This(IntervalNode):
    """ "this week" is 2024-W11, "this morning" 2024-03-13TMO, and with nothing to select, "now"."""

    interval: IntervalNode
    of: CalendarInterval | Part | Length | None = None

    def _resolve(self, frame: Frame) -> ResolvedTime:
        resolved = self.interval.resolve(frame)
        if isinstance(self.of, CalendarInterval):
            return resolved.whole(self.of.unit).then(f"the same {self.of.unit.word}")
        if isinstance(self.of, Part):
            found = _occurrences(self.of, resolved)
            holding = [
                p
                for p in found
                if self.of.field is CalendarField.SEASON and p.start <= resolved.point < p.end
            ]
            return (holding or [found[len(found) // 2]])[0].then(f"that {self.of}")
        return resolved


@dataclass(frozen=True, slots=True)
class Step(IntervalNode):
    """What Last and Next share."""

    interval: IntervalNode
    of: CalendarInterval | Part | Length | None = None
    sign: ClassVar[int]

    def _resolve(self, frame: Frame) -> ResolvedTime:
        resolved, which = self.interval.resolve(frame), "next" if self.sign > 0 else "previous"
        if isinstance(self.of, CalendarInterval):
            return resolved.whole(self.of.unit, self.sign).then(f"the {which} {self.of.unit.word}")
        if isinstance(self.of, Part):
            found = _occurrences(self.of, resolved, 2)
            if self.of.cycle is Unit.DAY:
                return found[2 + self.sign].then(f"the {which} {self.of}")
            ahead = [p for p in found if p.start >= Unit.DAY.add(Unit.DAY.floor(resolved.point), 1)]
            behind = [p for p in found if Unit.DAY.floor(p.start) < Unit.DAY.floor(resolved.point)]
            behind = [p for p in behind if p.end <= resolved.point]
            if not (options := ahead[:1] if self.sign > 0 else behind[-1:]):
                raise Unresolved(f"no such date: {self.of}")
            return options[0].then(f"the {which} {self.of}")
        if self.of is None or not self.of.counted:
            return resolved.then("some time after" if self.sign > 0 else "some time before")
        side = "from" if self.sign > 0 else "up to"
        return replace(
            resolved.stretched(self.of.quantities, self.sign), why=f"{self.of} {side} {resolved.why}"
        )


@dataclass(frozen=True, slots=True)
class Last(Step):
    """ "last week" is 2024-W10, "last Friday" 2024-03-08, and "the past 4 months" runs from 13 November."""

    sign = -1


@dataclass(frozen=True, slots=True)
class Next(Step):
    """ "next week" is 2024-W12, and "the next 3 days" runs to 16 March."""

    sign = 1


@dataclass(frozen=True, slots=True)
class Shift(IntervalNode):
    """What Before and After share."""

    interval: IntervalNode
    of: Length
    sign: ClassVar[int]

    def _resolve(self, frame: Frame) -> ResolvedTime:
        resolved = self.interval.resolve(frame)
        if not self.of.counted:
            return resolved.then("some time after" if self.sign > 0 else "some time before")
        return resolved.shifted(self.of.quantities, self.sign).then(
            f"{'plus' if self.sign > 0 else 'minus'} {self.of}"
        )


@dataclass(frozen=True, slots=True)
class Before(Shift):
    """ "three weeks ago" is 2024-02-21."""

    sign = -1


@dataclass(frozen=True, slots=True)
class After(Shift):
    """ "10 days from tomorrow" is 2024-03-24. Post-operative day 2 is two days after the operation."""

    sign = 1


@dataclass(frozen=True, slots=True)
class Age(After):
    """ "at age 18" runs from the 18th birthday to the 19th."""

    def _resolve(self, frame: Frame) -> ResolvedTime:
        born = self.interval.resolve(frame)
        *larger, (unit, value, low, high) = self.of.quantities
        exact = born.shifted((*larger, Quantity(unit, value, value, value)), 1)
        start, end = born.start, born.end if born.grain > Unit.DAY else born.start
        for quantity in larger:
            start, end = quantity.unit.add(start, quantity.value), quantity.unit.add(end, quantity.value)
        start, end = Unit.SECOND.floor(unit.add(start, low)), Unit.SECOND.floor(unit.add(end, high + 1))
        return replace(exact, start=start, end=end).then(f"plus {self.of}")


@dataclass(frozen=True, slots=True)
class Nth(IntervalNode):
    """What NthFromStart and NthFromEnd share."""

    interval: IntervalNode
    n: Number
    of: CalendarInterval | Part | Length
    sign: ClassVar[int]

    def _resolve(self, frame: Frame) -> ResolvedTime:
        resolved, steps = self.interval.resolve(frame), int(self.n.value) - 1
        if isinstance(self.interval, Anchor):
            edge = resolved
        else:
            day = resolved.start if self.sign > 0 else Unit.DAY.add(resolved.end, -1)
            edge = resolved.moved(day, Unit.DAY.add(day, 1), Unit.DAY)
        if isinstance(self.of, Length):
            end = "first" if self.sign > 0 else "last"
            return edge.stretched(self.of.quantities, self.sign).then(f"the {end} {self.of}")
        if isinstance(self.of, Part):
            found = _occurrences(self.of, edge)[:: self.sign]
            first = next(p for p in found if (p.end > edge.start if self.sign > 0 else p.start < edge.end))
            return self.of.within(first.whole(self.of.cycle, self.sign * steps)).then(f"{self.of} {self.n}")
        unit, last = self.of.unit, (self.n.high or self.n.value) - 1
        # Week 2 is all of days 8 to 14.
        rest = 1 - Unit.DAY / unit if unit is Unit.WEEK else 0
        why = f"{unit.word} {self.n}, counting {'that' if self.sign > 0 else 'the last'} as {unit.word} 1"
        return edge.shifted((Quantity(unit, steps, steps, last + rest),), self.sign).then(why)


@dataclass(frozen=True, slots=True)
class NthFromStart(Nth):
    """Hospital day 3 is two days after admission, and "the first Monday of April" 2024-04-01."""

    sign = 1


@dataclass(frozen=True, slots=True)
class NthFromEnd(Nth):
    """ "the last day of February" is 2024-02-29."""

    sign = -1


@dataclass(frozen=True, slots=True)
class Between(IntervalNode):
    """ "March 3-5" takes in both of its ends."""

    first: IntervalNode
    last: IntervalNode

    def _resolve(self, frame: Frame) -> ResolvedTime:
        first, last = self.first.resolve(frame), self.last.resolve(frame)
        if first.start >= last.end and isinstance(self.first, Nearest):
            first = self.first.part.within(last.whole(self.first.part.cycle))
            if first.start >= last.end:
                first = self.first.part.within(last.whole(self.first.part.cycle, -1))
        if first.origin != last.origin or first.start >= last.end:
            raise Unresolved("it ends before it starts")
        why = f"from {first.value} to {last.value}" if first.value else first.why
        return replace(first.moved(first.start, last.end, min(first.grain, last.grain)), why=why)
