"""Converts the tree of one time expression to SCATE entities."""

import re
from dataclasses import replace

from chronotale.core.mentions import Span, TimeMention
from chronotale.core.times.entities.entities import Entities, Properties
from chronotale.core.times.scate.operators import (
    Anchor,
    Between,
    Intersection,
    IntervalNode,
    Nearest,
    Nth,
    Origin,
    Shift,
    Step,
    Tense,
    This,
    TwoDigitYear,
    Year,
)
from chronotale.core.times.scate.periods import (
    MONTHS,
    CalendarField,
    CalendarInterval,
    Difference,
    EveryNth,
    Frequency,
    Length,
    Mod,
    Modifier,
    Node,
    Number,
    Part,
    Period,
    Sum,
    Union,
)
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit

NOT_INCLUDED = "Interval-Not-Included"

_PART_TYPES = {
    CalendarField.SEASON: "Season-Of-Year",
    CalendarField.MONTH: "Month-Of-Year",
    CalendarField.WEEK: "Week-Of-Year",
    CalendarField.DAY: "Day-Of-Month",
    CalendarField.WEEKDAY: "Day-Of-Week",
    CalendarField.WEEK_PART: "Part-Of-Week",
    CalendarField.DAY_PART: "Part-Of-Day",
    CalendarField.HOUR: "Hour-Of-Day",
    CalendarField.MINUTE: "Minute-Of-Hour",
    CalendarField.SECOND: "Second-Of-Minute",
}
_MODIFIERS = {Mod.EQUAL_OR_LESS: Mod.LESS_THAN, Mod.EQUAL_OR_MORE: Mod.MORE_THAN}
_UNKNOWN_DIGITS = {Unit.DECADE: 1, Unit.CENTURY: 2}
# SCATE marks the word that carries the meaning: "prior" of "prior to", and "end" of "the end of".
_CORE = re.compile(r"(?is)(?:(?:the|a|this)\s+)?(.+?)(?:\s+(?:of|to|in|on)|-)?")


class TreeWriter:
    """`previous` is the entity of the last time in the narrative, and `now` the note's own time."""

    def __init__(
        self,
        text: str,
        entities: Entities,
        mention: TimeMention,
        now: ResolvedTime | None,
        previous: str | None,
    ) -> None:
        self._text, self._add = text, entities.add
        self._mention, self._now, self._previous = mention, now, previous

    def write(self, node: Node) -> str:
        match node:
            case IntervalNode():
                return self._interval(_modifier_lowered(node))
            case Length():
                return self._length(node)
            case Part():
                return self._part(node)
            case CalendarInterval():
                return self._add(
                    "Calendar-Interval", node.span, {"Type": _unit(node.unit), **self._modified(node)}
                )
            case Union():
                return self._add("Union", node.span, {"Repeating-Intervals": [*map(self.write, node.parts)]})
            case EveryNth():
                return self._add(
                    "Every-Nth", node.span, {"Value": str(node.n), "Repeating-Interval": self.write(node.of)}
                )
            case Frequency():
                return self._frequency(node)
            case Number():
                amount = "?" if node.vague else str(node).replace(" to ", "-")
                return self._add("Number", self._core(node.span), {"Value": amount})
        raise TypeError(f"{type(node).__name__} has no entity")

    def _interval(self, node: IntervalNode) -> str:
        match node:
            case Year(sub=Part(field=CalendarField.QUARTER) as quarter):
                return self._quarter(quarter, self._link(replace(node, sub=None)))
            case Intersection(part=Part(field=CalendarField.QUARTER)):
                return self._quarter(node.part, self._link(node.interval))
            case Nearest(part=Part(field=CalendarField.QUARTER)):
                return self._quarter(node.part, {"Interval-Type": "Unknown"})
            case Year():
                return self._add("Year", node.span, self._year(node, 4) | self._modified(node))
            case TwoDigitYear():
                return self._add(
                    "Two-Digit-Year", node.span, {"Interval-Type": "DocTime", **self._year(node, 2)}
                )
            case Nearest():
                return self._nearest(node)
            case Intersection():
                both: Properties = {
                    "Intervals": self.write(node.interval),
                    "Repeating-Intervals": self.write(node.part),
                }
                return self._add("Intersection", node.span, both)
            case This():
                return self._add(
                    "This", self._core(node.span), self._link(node.interval) | self._operand(node.of)
                )
            case Step() | Shift():
                kind = (("Last", "Next") if isinstance(node, Step) else ("Before", "After"))[node.sign > 0]
                operands = self._link(node.interval) | self._operand(node.of)
                return self._add(kind, self._core(node.span), {"Semantics": NOT_INCLUDED, **operands})
            case Nth():
                operands = self._link(node.interval) | self._operand(node.of)
                return self._add(type(node).__name__, node.span, {"Value": f"{node.n.value:g}", **operands})
            case Between():
                ends = self._link(node.first, "Start-") | self._link(node.last, "End-")
                return self._add(
                    "Between", node.span, {**ends, "Start-Included": "Included", "End-Included": "Included"}
                )
        return self._add("NotNormalizable", self._spoken(node.span))

    def _year(self, year: Year | TwoDigitYear, width: int) -> Properties:
        digits = f"{year.value:0{width}}"[: width - _UNKNOWN_DIGITS.get(year.unit, 0)]
        return {"Value": digits.ljust(width, "?"), "Sub-Interval": self.write(year.sub) if year.sub else None}

    def _nearest(self, node: Nearest) -> str:
        """SCATE has no such operator, so it becomes the Last or Next that the anchors chose."""
        part = self.write(node.part)
        if node.part.cycle is Unit.DAY:
            return part
        if node.weekday:
            part = self._add(
                "Intersection", node.span, {"Repeating-Intervals": [self.write(node.weekday), part]}
            )
        now, earliest, latest = self._now, self._mention.earliest, self._mention.latest
        ahead, today = node.tense is Tense.FUTURE, False
        if now and earliest and latest:
            day = now.whole(Unit.DAY)
            ahead, today = earliest >= day.end, earliest < day.end and latest > day.start
        semantics = "Interval-Included" if today else NOT_INCLUDED
        properties: Properties = {
            "Semantics": semantics,
            "Interval-Type": "DocTime",
            "Repeating-Interval": part,
        }
        return self._add("Next" if ahead else "Last", node.span, properties)

    def _quarter(self, quarter: Part, year: Properties) -> str:
        """SCATE counts quarters from the start of a year: "third" is the operator, "quarter" its unit."""
        start, end = quarter.span
        words = [Span(*word.span()) for word in re.compile(r"\w+").finditer(self._text, start, end)] or [
            quarter.span
        ]
        unit = self._operand(CalendarInterval(words[-1], Unit.QUARTER))
        return self._add("NthFromStart", words[0], {**year, "Value": str(quarter.value), **unit})

    def _link(self, interval: IntervalNode, end: str = "") -> Properties:
        if not isinstance(interval, Anchor):
            target: str | None = self.write(interval)
        elif interval.origin is Origin.NOW or (
            interval.origin is Origin.NEARBY and self._mention.anchor == "note"
        ):
            return {f"{end}Interval-Type": "DocTime"}
        elif interval.origin in (Origin.NARRATIVE, Origin.NEARBY):
            target = self._previous
        else:
            target = self._add("Event", self._spoken(interval.span))
        return {f"{end}Interval-Type": "Link" if target else "Unknown", f"{end}Interval": target}

    def _operand(self, node: Node | None) -> Properties:
        return {
            "Period" if isinstance(node, Length) else "Repeating-Interval": self.write(node) if node else None
        }

    def _length(self, length: Length) -> str:
        if isinstance(length, Sum):
            return self._add(
                "Sum", length.span, {"Periods": [self.write(length.first), self.write(length.second)]}
            )
        if isinstance(length, Difference):
            return self._add(
                "Difference",
                length.span,
                {"Period1": self.write(length.first), "Period2": self.write(length.second)},
            )
        assert isinstance(length, Period)
        kind = _plural(_unit(length.of)) if length.of else "Unknown"
        number = self.write(length.number) if length.number else None
        return self._add("Period", length.span, {"Type": kind, "Number": number, **self._modified(length)})

    def _part(self, part: Part) -> str:
        if part.field not in _PART_TYPES or (part.field is CalendarField.MONTH and not 1 <= part.value <= 12):
            return self._add("NotNormalizable", part.span)
        name = MONTHS[part.value - 1] if part.field is CalendarField.MONTH else part.name
        properties: Properties = {
            "Type" if name else "Value": name or str(part.value),
            "AMPM-Of-Day": self._add("AMPM-Of-Day", self._spoken(part.half.span), {"Type": part.half.meaning})
            if part.half
            else None,
            "Time-Zone": self._add("Time-Zone", part.zone.span) if part.zone else None,
            "Sub-Interval": self.write(part.sub) if part.sub else None,
        }
        return self._add(_PART_TYPES[part.field], part.span, properties | self._modified(part))

    def _frequency(self, frequency: Frequency) -> str:
        """A plain "daily" or "every Monday" is only its repeating interval."""
        every: Node = frequency.every
        if isinstance(every, Period) and every.of and not every.number:
            every = CalendarInterval(every.span, every.of)
        if not frequency.times and not isinstance(every, Length):
            return self.write(every)
        number = self.write(frequency.times) if frequency.times else None
        properties: Properties = {"Type": "Other", "Every": self.write(every), "Number": number}
        return self._add("Frequency", frequency.span, properties | self._modified(frequency))

    def _modified(self, node: Node) -> Properties:
        return {"Modifier": self._modifier(node.modifier) if node.modifier else None}

    def _modifier(self, modifier: Modifier) -> str:
        kind = _MODIFIERS.get(modifier.kind, modifier.kind).replace("_", "-").title()
        return self._add("Modifier", self._core(modifier.span), {"Type": kind})

    def _spoken(self, span: Span) -> Span:
        """What goes unsaid is marked on the whole phrase."""
        return span if span.start < span.end else self._mention.span

    def _core(self, span: Span) -> Span:
        core = _CORE.fullmatch(self._text, *self._spoken(span))
        return Span(*core.span(1)) if core else span


def _modifier_lowered(node: IntervalNode) -> IntervalNode:
    """In SCATE the "early" of "early this week" belongs to the week, and not to "this"."""
    if node.modifier and isinstance(node, This | Step) and node.of:
        return replace(node, modifier=None, of=replace(node.of, modifier=node.modifier))
    return node


def _unit(unit: Unit) -> str:
    return "Quarter-Year" if unit is Unit.QUARTER else unit.word.title()


def _plural(unit: str) -> str:
    return "Millennia" if unit == "Millennium" else re.sub("ry$", "rie", unit) + "s"
