"""Walks a SCATE tree, and finds the properties that need no anchor, such as its type and grain."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cache
from typing import Any

from chronotale.core.mentions import TimeType
from chronotale.core.times.scate.operators import (
    Age,
    Anchor,
    Between,
    Intersection,
    Nearest,
    Nth,
    Origin,
    Shift,
    Step,
    This,
    TwoDigitYear,
    Year,
)
from chronotale.core.times.scate.periods import CalendarField, CalendarInterval, Frequency, Length, Node, Part
from chronotale.core.times.scate.resolved_times import Unit

POINTS = (TimeType.DATE, TimeType.TIME)

_GRAINS = {
    CalendarField.HALF: Unit.QUARTER,
    CalendarField.SEASON: Unit.QUARTER,
    CalendarField.QUARTER: Unit.QUARTER,
    CalendarField.MONTH: Unit.MONTH,
    CalendarField.WEEK: Unit.WEEK,
    CalendarField.WEEK_PART: Unit.WEEK,
    CalendarField.DAY_PART: Unit.HOUR,
    CalendarField.HOUR: Unit.MINUTE,
    CalendarField.MINUTE: Unit.MINUTE,
    CalendarField.SECOND: Unit.SECOND,
}


def grain_of(node: Node | None) -> Unit:
    """The smallest unit that it names. A part of the day counts as an hour, and a clock time as a minute."""
    match node:
        case Part():
            finest = node.finest
            return Unit.MINUTE if finest.name in ("Noon", "Midnight") else _GRAINS.get(finest.field, Unit.DAY)
        case Year() | TwoDigitYear():
            return grain_of(node.sub) if node.sub else node.unit
        case Nearest():
            return grain_of(node.part)
        case Intersection():
            return min(grain_of(node.part), grain_of(node.interval))
        case Shift():
            return min(quantity.grain for quantity in node.of.quantities)
        case This() | Step() | Nth():
            return grain_of(node.of)
        case Between():
            return grain_of(node.last)
        case CalendarInterval() | Length():
            return node.unit
    return Unit.DAY


def type_of(node: Node) -> TimeType:
    if isinstance(node, Frequency):
        return TimeType.SET
    if isinstance(node, Length | Between) or (isinstance(node, Step | Nth) and isinstance(node.of, Length)):
        return TimeType.DURATION
    return TimeType.TIME if grain_of(node) < Unit.DAY and not isinstance(node, Age) else TimeType.DATE


_field_names: Callable[[type], tuple[str, ...]] = cache(
    lambda kind: tuple(each.name for each in fields(kind))
)


def walk(node: Node) -> Iterator[Node]:
    """A node and all below it, parents first."""
    yield node
    for name in _field_names(type(node)):
        if isinstance(child := getattr(node, name), Node):
            yield from walk(child)


def mapped(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy with every node changed, children first."""
    children = {name: getattr(node, name) for name in _field_names(type(node))}
    changed: dict[str, Any] = {
        name: mapped(child, change) for name, child in children.items() if isinstance(child, Node)
    }
    same = all(child is children[name] for name, child in changed.items())
    return change(node if same else replace(node, **changed))


def origin_of(node: Node) -> Origin | None:
    return next((child.origin for child in walk(node) if isinstance(child, Anchor)), None)


def length_of(node: Node) -> Length | None:
    """The length of time that a phrase names, whether or not it measures one."""
    return next((child for child in walk(node) if isinstance(child, Length)), None)
