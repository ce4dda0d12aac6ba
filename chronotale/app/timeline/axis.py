"""The time axis: the calendar, or days from an origin whose date nobody knows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from chronotale.core.mentions import TimeMention
from chronotale.core.timeline import Item

DAY = timedelta(days=1)

# Where an undated origin stands, so that both kinds of axis can count in datetimes. It is never shown.
_ORIGIN = datetime(5000, 1, 1)


@dataclass(frozen=True)
class Axis:
    origin: str | None = None

    @property
    def title(self) -> str:
        if self.origin is None:
            return "Calendar"
        return "Days from " + ("an undated event" if self.origin[-1].isdigit() else f"the {self.origin}")

    def ends(self, thing: Item | TimeMention) -> tuple[datetime | None, datetime | None]:
        if self.origin is None:
            return thing.earliest, thing.latest
        if thing.offset is None or thing.offset.origin != self.origin:
            return None, None
        return shifted(_ORIGIN, thing.offset.earliest - 0.5), shifted(_ORIGIN, thing.offset.latest - 0.5)

    @property
    def zero(self) -> datetime | None:
        return None if self.origin is None else _ORIGIN


CALENDAR = Axis()


def axes_for(things: Iterable[Item | TimeMention]) -> list[Axis]:
    """Each axis that something has a place on, the fullest first."""
    counts = Counter(
        thing.offset.origin if thing.offset else None
        for thing in things
        if thing.earliest or thing.offset or thing.latest
    )
    return [Axis(origin) for origin, _ in counts.most_common()]


def shifted(instant: datetime, days: float) -> datetime:
    """It stops a day short of the calendar's ends."""
    earliest, latest = (datetime.min - instant) / DAY + 1, (datetime.max - instant) / DAY - 1
    return instant + min(max(days, earliest), latest) * DAY
