"""Units of time, and `ResolvedTime`: an interval on the time axis with the steps that led to it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple, Self

from dateutil.relativedelta import relativedelta

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Offset

_DAY = 86_400
_MONTH = 2_629_746
_TICK = timedelta(microseconds=1)
# Undated origins stand on a day that no record reaches, so that the same arithmetic serves them.
_NOWHERE = datetime(5000, 1, 1)
# What the calendar raises for a year before 1 or after 9999.
OFF_THE_CALENDAR = (ValueError, OverflowError)


class Unresolved(Exception):
    """A phrase cannot be resolved. The message says why, in words for a clinician."""


class Unit(int, Enum):
    """A unit of time. Its value is its mean length in seconds, so units compare."""

    SECOND = 1
    MINUTE = 60
    HOUR = 3600
    DAY = _DAY
    WEEK = 7 * _DAY
    MONTH = _MONTH
    QUARTER = 3 * _MONTH
    YEAR = 12 * _MONTH
    DECADE = 120 * _MONTH
    QUARTER_CENTURY = 300 * _MONTH
    CENTURY = 1200 * _MONTH
    MILLENNIUM = 12_000 * _MONTH

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")

    def add(self, instant: datetime, count: float) -> datetime:
        if self < Unit.MONTH:
            return instant + timedelta(seconds=count * self)
        months = count * (self // _MONTH)
        return (
            instant + relativedelta(months=int(months)) + timedelta(seconds=(months - int(months)) * _MONTH)
        )

    def floor(self, instant: datetime) -> datetime:
        if self >= Unit.MONTH:
            months = instant.year * 12 + instant.month - 1
            year, month = divmod(months - months % (self // _MONTH), 12)
            return datetime(year, month + 1, 1)
        # The first day of the calendar is a Monday, where ISO weeks begin.
        return instant - (instant - datetime.min) % timedelta(seconds=self.value)


class Quantity(NamedTuple):
    """So many of a unit: `value`, and surely from `low` to `high`."""

    unit: Unit
    value: float
    low: float
    high: float

    @property
    def grain(self) -> Unit:
        """How finely a jump of this length locates a time: weeks to the day, years to the year."""
        whole = self.value == int(self.value)
        if self.unit >= Unit.YEAR:
            return Unit.YEAR if whole or self.unit > Unit.YEAR else Unit.MONTH
        if self.unit >= Unit.MONTH:
            return Unit.MONTH
        return Unit.DAY if self.unit >= Unit.DAY else min(self.unit, Unit.MINUTE)


_FORMATS = {
    Unit.SECOND: "{0.year:04}-{0:%m-%dT%H:%M:%S}",
    Unit.MINUTE: "{0.year:04}-{0:%m-%dT%H:%M}",
    Unit.HOUR: "{0.year:04}-{0:%m-%dT%H}",
    Unit.DAY: "{0.year:04}-{0.month:02}-{0.day:02}",
    Unit.WEEK: "{0:%G-W%V}",
    Unit.MONTH: "{0.year:04}-{0.month:02}",
}
_YEAR_DIGITS = {Unit.DECADE: 3, Unit.CENTURY: 2, Unit.MILLENNIUM: 1}


@dataclass(frozen=True, slots=True)
class ResolvedTime:
    """From `start` up to `end`. `point` is the best guess within, and is written to the `grain`."""

    start: datetime
    end: datetime
    point: datetime
    grain: Unit
    anchor: str = "calendar"
    why: str = "as written"
    origin: str | None = None  # the undated event that it counts from, if it is on no calendar
    label: str | None = None  # its value, where that is a name such as 2024-SU

    @classmethod
    def of(cls, moment: Moment, anchor: str, name: str) -> Self:
        start, end = moment.start, moment.end
        point = start if moment.has_clock else start + (end - start) / 2
        return cls(start, end, point, Unit[moment.precision.name], anchor, f"{name} {moment}")

    @classmethod
    def undated(cls, origin: str, anchor: str, why: str) -> Self:
        day = timedelta(days=1)
        return cls(_NOWHERE, _NOWHERE + day, _NOWHERE + day / 2, Unit.DAY, anchor, why, origin)

    @property
    def value(self) -> str | None:
        """The TimeML value."""
        if self.origin:
            return None
        if self.label:
            return self.label
        if self.grain is Unit.QUARTER:
            return f"{self.point.year:04}-Q{(self.point.month + 2) // 3}"
        if self.grain >= Unit.YEAR:
            return f"{self.point.year:04}"[: _YEAR_DIGITS.get(self.grain, 4)]
        return _FORMATS[self.grain].format(self.point)

    @property
    def offset(self) -> Offset | None:
        if not self.origin:
            return None
        earliest, latest = (
            round((edge - _NOWHERE) / timedelta(days=1), 6) for edge in (self.start, self.end)
        )
        return Offset(self.origin, earliest, latest)

    def then(self, step: str) -> "ResolvedTime":
        return replace(self, why=f"{self.why}, {step}")

    def moved(self, start: datetime, end: datetime, grain: Unit, label: str | None = None) -> "ResolvedTime":
        return ResolvedTime(
            start, end, start + (end - start) / 2, grain, self.anchor, self.why, self.origin, label
        )

    def whole(self, unit: Unit, step: int = 0) -> "ResolvedTime":
        """The calendar day, week, month or year that holds this time, or one `step` of them away."""
        if unit < self.grain or (self.origin and unit > Unit.DAY):
            return self.shifted((Quantity(unit, step, step - 0.5, step + 0.5),), 1)
        named_day = self.label and self.grain is Unit.DAY  # a night belongs to the day on which it starts
        start = unit.add(unit.floor(self.start if named_day else self.point), step)
        return self.moved(start, unit.add(start, 1), unit)

    def shifted(self, quantities: tuple[Quantity, ...], sign: int) -> "ResolvedTime":
        """Jump by a length. The result is no finer than the length, nor than the starting time."""
        start, last, point = self.start, self.end - _TICK, self.point
        grain = min(quantity.grain for quantity in quantities)
        if self.label and self.grain is Unit.DAY <= grain:
            start = last = point = self.start
        for unit, value, low, high in quantities:
            if self.origin and grain > Unit.DAY:  # no calendar to round to
                low, high = low - grain / unit / 2, high + grain / unit / 2
            start = unit.add(start, min(sign * low, sign * high))
            last = unit.add(last, max(sign * low, sign * high))
            point = unit.add(point, sign * value)
        if self.grain > grain or (self.origin and grain > Unit.DAY):
            end = max(last + _TICK, start + timedelta(seconds=1))
            grain = max(grain, self.grain)
            start, end = Unit.SECOND.floor(start), Unit.SECOND.floor(end)
        else:
            start, end = grain.floor(start), grain.add(grain.floor(last), 1)
        return ResolvedTime(start, end, point, grain, self.anchor, self.why, self.origin)

    def stretched(self, quantities: tuple[Quantity, ...], sign: int) -> "ResolvedTime":
        """The stretch of that length which starts here, or with a negative sign ends here."""
        edge = (
            self.start
            if sign < 0 or self.grain <= min(quantity.unit for quantity in quantities)
            else self.end
        )
        for quantity in quantities:
            edge = quantity.unit.add(edge, sign * quantity.high)
        edge = Unit.SECOND.floor(edge)
        return self.moved(min(edge, self.start), max(edge, self.end), self.grain)

    def third(self, index: int) -> "ResolvedTime":
        """Its early, middle or late part, under the same value."""
        unit = Unit.DAY if self.end - self.start > timedelta(days=3) else Unit.SECOND
        start, end = (unit.floor(self.start + (self.end - self.start) * n / 3) for n in (index, index + 1))
        if start >= end:
            return self
        return self.moved(start, self.end if index == 2 else end, self.grain, self.value)
