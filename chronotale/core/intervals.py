"""Times as half-open intervals on the site's wall clock."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Self

from dateutil.relativedelta import relativedelta


class Precision(StrEnum):
    """How finely a time was given, from coarse to fine."""

    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    HOUR = "hour"
    MINUTE = "minute"
    SECOND = "second"


_LENGTHS: dict[Precision, timedelta | relativedelta] = {
    Precision.YEAR: relativedelta(years=1),
    Precision.MONTH: relativedelta(months=1),
    Precision.DAY: timedelta(days=1),
    Precision.HOUR: timedelta(hours=1),
    Precision.MINUTE: timedelta(minutes=1),
    Precision.SECOND: timedelta(seconds=1),
}
_ISO_WIDTHS = dict(zip(Precision, (4, 7, 10, 13, 16, 19), strict=True))
_ISO = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)"
    r"(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)?(?: ?Z| ?[+-]\d\d(?::?\d\d)?)?)?)?)?"
)


@dataclass(frozen=True, slots=True, order=True)
class Interval:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    def __contains__(self, instant: datetime) -> bool:
        return self.start <= instant < self.end

    def overlaps(self, other: "Interval") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Moment:
    """A time as precisely as it was given: "2011" is the whole year, not 1 January."""

    start: datetime
    precision: Precision

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ISO 8601 at any precision. A UTC offset is dropped, which leaves the wall clock."""
        match = _ISO.fullmatch(text.strip())
        if not match:
            raise ValueError(f"{text!r} is not a time like 2024-03-13 or 2024-03-13T15:30")
        given = [int(part) for part in match.groups() if part]
        year, month, day, hour, minute, second = given + [1, 1, 1, 0, 0, 0][len(given) :]
        try:
            return cls(datetime(year, month, day, hour, minute, second), list(Precision)[len(given) - 1])
        except ValueError:
            raise ValueError(f"{text!r} is not on the calendar") from None

    @classmethod
    def of(cls, value: "Moment | date | str") -> "Moment":
        """Accept a time in any of the forms that Python callers have one in."""
        if isinstance(value, Moment):
            return value
        return cls.parse(value if isinstance(value, str) else value.isoformat())

    @property
    def end(self) -> datetime:
        try:
            return self.start + _LENGTHS[self.precision]
        except (OverflowError, ValueError):  # exports write 9999-12-31 for "no end"
            return datetime.max

    @property
    def interval(self) -> Interval:
        return Interval(self.start, self.end)

    @property
    def has_clock(self) -> bool:
        return self.precision in (Precision.HOUR, Precision.MINUTE, Precision.SECOND)

    @property
    def known(self) -> datetime:
        """When a fact with this time is surely known: at its clock time, else as its day or year ends."""
        return self.start if self.has_clock else self.end - timedelta(seconds=1)

    def __str__(self) -> str:
        return self.start.isoformat()[: _ISO_WIDTHS[self.precision]]
