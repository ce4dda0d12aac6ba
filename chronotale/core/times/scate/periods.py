"""Numbers, lengths of time and repeating parts of the calendar: the leaves of a SCATE tree."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, StrEnum, auto

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta

from chronotale.core.mentions import Span
from chronotale.core.times.scate.resolved_times import Quantity, ResolvedTime, Unit, Unresolved


class Mod(StrEnum):
    """TimeML's modifiers, and SCATE's `Fiscal`."""

    APPROX = "APPROX"
    LESS_THAN = "LESS_THAN"
    MORE_THAN = "MORE_THAN"
    EQUAL_OR_LESS = "EQUAL_OR_LESS"
    EQUAL_OR_MORE = "EQUAL_OR_MORE"
    START = "START"
    MID = "MID"
    END = "END"
    FISCAL = "FISCAL"


@dataclass(frozen=True, slots=True)
class Modifier:
    span: Span
    kind: Mod


@dataclass(frozen=True, slots=True)
class Node:
    span: Span  # the node's own words, without those of its children
    modifier: Modifier | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Number(Node):
    """ "3"; "3 to 5", which has a `high`; or "a few", which is `vague`."""

    value: float
    high: float | None = None
    vague: bool = False

    def __str__(self) -> str:
        return f"{self.value:g}" if self.high is None else f"{self.value:g} to {self.high:g}"


@dataclass(frozen=True, slots=True)
class Length(Node):
    """An amount of time with no position on the time axis."""

    @property
    def periods(self) -> tuple[tuple[int, "Period"], ...]:
        """The periods that it adds up, each with its sign."""
        raise NotImplementedError

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        quantities = []
        for sign, period in self.periods:
            unit, value, low, high = period.quantity
            quantities.append(Quantity(unit, sign * value, sign * low, sign * high))
        unit, value, low, high = quantities[-1]
        below, above = _SLACK.get(self.modifier.kind if self.modifier else None, (0, 0))
        if value > 0:
            quantities[-1] = Quantity(unit, value, low - min(below, low / 2), high + above)
        return tuple(quantities)

    @property
    def unit(self) -> Unit:
        return min(period.quantity.unit for _, period in self.periods)

    @property
    def counted(self) -> bool:
        """False for "weeks" and "a while", which give no amount at all."""
        return all(period.number or not period.plural for _, period in self.periods)

    def __str__(self) -> str:
        words = " ".join(f"{'and' if sign > 0 else 'less'} {period.words}" for sign, period in self.periods)
        return _HEDGES.get(self.modifier.kind if self.modifier else None, "") + words.removeprefix("and ")


# How many units a hedge adds below and above the stated amount.
_SLACK: dict[Mod | None, tuple[float, float]] = {
    Mod.APPROX: (0.5, 0.5),
    Mod.LESS_THAN: (1, 0),
    Mod.EQUAL_OR_LESS: (1, 0),
    Mod.MORE_THAN: (0, 1),
    Mod.EQUAL_OR_MORE: (0, 1),
}
_HEDGES: dict[Mod | None, str] = dict(
    zip(_SLACK, ("about ", "less than ", "up to ", "more than ", "at least "), strict=True)
)


@dataclass(frozen=True, slots=True)
class Period(Length):
    """ "three weeks". "A while" has no unit, and "weeks" no number."""

    of: Unit | None
    number: Number | None = None
    plural: bool = False

    @property
    def periods(self) -> tuple[tuple[int, "Period"], ...]:
        return ((1, self),)

    @property
    def quantity(self) -> Quantity:
        unit, number = self.of or Unit.DAY, self.number
        if number is None:
            return Quantity(unit, 3, 2, 10) if self.plural else Quantity(unit, 1, 1, 1)
        low, high = number.value, number.high or number.value
        return Quantity(unit, low + (high - low) // 3 if number.vague else low, low, high)

    @property
    def words(self) -> str:
        if self.of is None:
            return "some time"
        amount = str(self.number or ("some" if self.plural else 1))
        return f"{amount} {self.of.word}{'s' * (amount != '1')}".replace("rys", "ries").replace("ums", "a")


@dataclass(frozen=True, slots=True)
class Sum(Length):
    """ "1 week 3 days", "two years and a half"."""

    first: Length
    second: Period

    @property
    def periods(self) -> tuple[tuple[int, Period], ...]:
        return (*self.first.periods, (1, self.second))


@dataclass(frozen=True, slots=True)
class Difference(Length):
    """ "a year less two days"."""

    first: Length
    second: Period

    @property
    def periods(self) -> tuple[tuple[int, Period], ...]:
        return (*self.first.periods, (-1, self.second))


@dataclass(frozen=True, slots=True)
class CalendarInterval(Node):
    """The weeks, months or years of the calendar, as in "last week"."""

    unit: Unit


class CalendarField(Enum):
    HALF = auto()
    SEASON = auto()
    QUARTER = auto()
    HOLIDAY = auto()
    MONTH = auto()
    WEEK = auto()
    DAY = auto()
    WEEKDAY = auto()
    WEEK_PART = auto()
    DAY_PART = auto()
    HOUR = auto()
    MINUTE = auto()
    SECOND = auto()


_CYCLES = dict.fromkeys(
    (
        CalendarField.HALF,
        CalendarField.SEASON,
        CalendarField.QUARTER,
        CalendarField.HOLIDAY,
        CalendarField.MONTH,
        CalendarField.WEEK,
    ),
    Unit.YEAR,
) | {
    CalendarField.DAY: Unit.MONTH,
    CalendarField.WEEKDAY: Unit.WEEK,
    CalendarField.WEEK_PART: Unit.WEEK,
    CalendarField.DAY_PART: Unit.DAY,
    CalendarField.HOUR: Unit.DAY,
    CalendarField.MINUTE: Unit.HOUR,
    CalendarField.SECOND: Unit.MINUTE,
}
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Months after 1 January at which each starts, in the northern hemisphere, and its TimeML code.
_SEASONS = {"Winter": (-1, "WI"), "Spring": (2, "SP"), "Summer": (5, "SU"), "Fall": (8, "FA")}
_DAY_PARTS = {
    "Dawn": (4, 8, "MO"),
    "Morning": (4, 12, "MO"),
    "Day": (6, 18, "DT"),
    "Afternoon": (12, 18, "AF"),
    "Dusk": (17, 21, "EV"),
    "Evening": (17, 24, "EV"),
    "Night": (20, 30, "NI"),
}
_INSTANTS = {"Noon": 12, "Midnight": 0}
_HOLIDAYS = {
    "New Year's Day": relativedelta(month=1, day=1),
    "Valentine's Day": relativedelta(month=2, day=14),
    "Memorial Day": relativedelta(month=5, day=31, weekday=MO(-1)),
    "Independence Day": relativedelta(month=7, day=4),
    "Labor Day": relativedelta(month=9, day=1, weekday=MO(1)),
    "Halloween": relativedelta(month=10, day=31),
    "Thanksgiving": relativedelta(month=11, day=1, weekday=TH(4)),
    "Christmas Eve": relativedelta(month=12, day=24),
    "Christmas": relativedelta(month=12, day=25),
    "Boxing Day": relativedelta(month=12, day=26),
    "New Year's Eve": relativedelta(month=12, day=31),
}


@dataclass(frozen=True, slots=True)
class Word:
    """Words of the lexicon, with what they mean there."""

    span: Span
    meaning: str


@dataclass(frozen=True, slots=True)
class Part(Node):
    """A repeating interval: every March, every 5th, every Friday, every 4 pm.

    "March 5 at 4 pm" is a March whose `sub` is a 5th, whose `sub` is an hour.
    """

    field: CalendarField
    value: int = 0
    name: str = ""
    sub: "Part | None" = None
    half: Word | None = None  # AM or PM
    zone: Word | None = None
    unpadded: bool = False  # an hour written as 2:30 or "two", and not as 02:30

    @property
    def either_half(self) -> bool:
        return self.unpadded and not self.half

    @property
    def cycle(self) -> Unit:
        return _CYCLES[self.field]

    @property
    def finest(self) -> "Part":
        return self.sub.finest if self.sub else self

    def holding(self, part: "Part") -> "Part":
        return replace(self, sub=self.sub.holding(part) if self.sub else part)

    def within(self, resolved: ResolvedTime) -> ResolvedTime:
        """Its occurrence in a year, month, week or day."""
        if resolved.origin and self.cycle > Unit.DAY:
            raise Unresolved(f"{resolved.why}, so {self} cannot be placed")
        found = self._hour(resolved) if self.field is CalendarField.HOUR else self._own(resolved)
        return modified(self.sub.within(found) if self.sub else found, self.modifier)

    def _own(self, resolved: ResolvedTime) -> ResolvedTime:
        start = self.cycle.floor(resolved.point if resolved.grain is Unit.QUARTER else resolved.start)
        unit, label = Unit.DAY, None
        match self.field:
            case CalendarField.MONTH if not 1 <= self.value <= 12:
                raise Unresolved(f"there is no month {self.value}")
            case CalendarField.MONTH:
                start, unit = start.replace(month=self.value), Unit.MONTH
            case CalendarField.QUARTER:
                start, unit = start.replace(month=3 * self.value - 2), Unit.QUARTER
            case CalendarField.HALF:
                start = start.replace(month=6 * self.value - 5)
                return resolved.moved(
                    start, Unit.MONTH.add(start, 6), Unit.QUARTER, f"{start.year}-H{self.value}"
                )
            case CalendarField.SEASON:
                months, code = _SEASONS[self.name]
                start, unit, label = Unit.MONTH.add(start, months), Unit.QUARTER, f"{start.year}-{code}"
            case CalendarField.HOLIDAY if self.name == "Easter":
                start = datetime.combine(easter(start.year), start.time())
            case CalendarField.HOLIDAY:
                start += _HOLIDAYS[self.name]
            case CalendarField.WEEK:
                start, unit = datetime.fromisocalendar(start.year, self.value, 1), Unit.WEEK
            case CalendarField.DAY:
                days = (Unit.MONTH.add(start, 1) - start).days
                if not 1 <= self.value <= days:
                    raise Unresolved(f"no such date: {MONTHS[start.month - 1]} {start.year} has {days} days")
                start = start.replace(day=self.value)
            case CalendarField.WEEKDAY:
                start += timedelta(days=WEEKDAYS.index(self.name))
            case CalendarField.WEEK_PART:
                first, last, code = (5, 7, "-WE") if self.name == "Weekend" else (0, 5, "")
                days_of_week = (start + timedelta(days=first), start + timedelta(days=last))
                return resolved.moved(*days_of_week, Unit.WEEK, f"{start:%G-W%V}{code}")
            case CalendarField.DAY_PART if self.name in _INSTANTS:
                ends_the_day = self.name == "Midnight" and resolved.label  # as in "tonight at midnight"
                start, unit = (
                    start + timedelta(hours=24 if ends_the_day else _INSTANTS[self.name]),
                    Unit.MINUTE,
                )
            case CalendarField.DAY_PART:
                first, last, code = _DAY_PARTS[self.name]
                hours = (start + timedelta(hours=first), start + timedelta(hours=last))
                return resolved.moved(*hours, Unit.DAY, f"{start:%Y-%m-%d}T{code}")
            case CalendarField.MINUTE:
                start, unit = start.replace(minute=self.value), Unit.MINUTE
            case CalendarField.SECOND:
                start, unit = start.replace(second=self.value), Unit.SECOND
        return resolved.moved(start, unit.add(start, 1), unit, label)

    def _hour(self, resolved: ResolvedTime) -> ResolvedTime:
        """ "At 2" is 14:00 in an afternoon, and in a night 02:00 of the next day."""
        hours = [self.hour, self.hour + 24] if self.half else [self.hour, self.hour + 12, self.hour + 24]
        starts = [Unit.DAY.floor(resolved.start) + timedelta(hours=hour) for hour in hours]
        slack = timedelta(hours=3)
        start = next((s for s in starts if resolved.start - slack <= s < resolved.end + slack), starts[0])
        return replace(resolved.moved(start, start + timedelta(minutes=1), Unit.MINUTE), point=start)

    @property
    def hour(self) -> int:
        return (
            self.value % 12 + 12 * (self.half.meaning == "PM")
            if self.half and self.value <= 12
            else self.value
        )

    def __str__(self) -> str:
        match self.field:
            case CalendarField.HOUR:
                return f"{self.hour:02}:{self.sub.value if self.sub else 0:02}"
            case CalendarField.MONTH if (
                1 <= self.value <= 12 and self.sub and self.sub.field is CalendarField.DAY
            ):
                return f"{self.sub.value} {MONTHS[self.value - 1]} {self.sub.sub or ''}".strip()
            case CalendarField.MONTH if 1 <= self.value <= 12:
                own = MONTHS[self.value - 1]
            case CalendarField.DAY:
                own = f"day {self.value} of a month"
            case CalendarField.SEASON | CalendarField.WEEK_PART | CalendarField.DAY_PART:
                own = self.name.lower()
            case _:
                own = self.name or f"{self.field.name.lower()} {self.value}"
        return f"{own} {self.sub}" if self.sub else own


@dataclass(frozen=True, slots=True)
class Union(Node):
    """ "Mondays and Thursdays"."""

    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class EveryNth(Node):
    """ "every other day", "every third Friday"."""

    n: int
    of: CalendarInterval | Part


@dataclass(frozen=True, slots=True)
class Frequency(Node):
    """ "twice a week" is two `times` in `every` week."""

    every: Length | Part | Union | EveryNth
    times: Number | None = None


@dataclass(frozen=True, slots=True)
class TimeList(Node):
    """Several phrases that share some of their words. Each member has the span of its own number."""

    members: tuple[tuple[Span, Node], ...]


def modified(resolved: ResolvedTime, modifier: Modifier | None) -> ResolvedTime:
    """Narrow "early March" to its first third, and widen "about 4 pm" by half an hour each way."""
    if modifier is None:
        return resolved
    if modifier.kind in (Mod.START, Mod.MID, Mod.END):
        return resolved.third((Mod.START, Mod.MID, Mod.END).index(modifier.kind))
    if modifier.kind is Mod.APPROX:
        slack = timedelta(minutes=30) if resolved.grain < Unit.DAY else resolved.end - resolved.start
        return replace(resolved, start=resolved.start - slack, end=resolved.end + slack, label=resolved.value)
    return resolved
