"""The time and event mentions that are found in a note. Offsets count code points in the text as given."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from chronotale.core.records import Assertion, EventKind


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class TimeType(StrEnum):
    DATE = "DATE"
    TIME = "TIME"
    DURATION = "DURATION"
    SET = "SET"


class DrugChange(StrEnum):
    STARTED = "started"
    CONTINUED = "continued"
    HELD = "held"
    STOPPED = "stopped"


@dataclass(frozen=True, slots=True)
class Offset:
    """A time with no calendar date: from `earliest` up to `latest` days after an undated origin."""

    origin: str  # such as "note", "admission" or "operation"; only equal origins compare
    earliest: float
    latest: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention:
    start: int
    end: int
    text: str
    earliest: datetime | None = None
    latest: datetime | None = None  # exclusive
    offset: Offset | None = None
    confidence: float = 1.0
    why: str = ""
    corrected: bool = False  # a person had the last word

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeMention(Mention):
    """A time expression, with TimeML's attributes."""

    type: TimeType
    value: str | None = None
    mod: str | None = None
    freq: str | None = None
    anchor: str | None = None
    attended: tuple[Span, ...] = ()  # the words that the encoder looked at to choose the type


@dataclass(frozen=True, slots=True, kw_only=True)
class EventMention(Mention):
    """An event in a note. With only one of `earliest` and `latest` it is bounded, not dated.

    An event with several listed dates or results has one mention for each, all with the same span.
    """

    kind: EventKind
    label: str = ""  # with its site, side, dose and result
    assertion: Assertion = Assertion.PRESENT
    change: DrugChange | None = None
    time: int | None = None  # an index into the note's times
    order: int = 0
    concept: str | None = None  # the id of a drug or a condition, which is the same for all its names
    resolved: bool = False  # it happened, and has ended
    value: float | None = None  # a result
    unit: str | None = None

    @property
    def negated(self) -> bool:
        return self.assertion is Assertion.NEGATED


@dataclass(frozen=True, slots=True)
class Tagging:
    """A note's times and events, each in reading order."""

    times: tuple[TimeMention, ...] = ()
    events: tuple[EventMention, ...] = ()


@dataclass(frozen=True, slots=True)
class TypeGuess:
    span: Span
    type: TimeType | None  # None where a site has taught that it is no time
    confidence: float
    attended: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class EventGuess:
    span: Span
    kind: EventKind
    confidence: float
    negation: float = 0.0  # the probability that the note denies it


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the encoder says of a note. It is stored, so that what follows it can be redone at once."""

    types: tuple[TypeGuess, ...] = ()
    events: tuple[EventGuess, ...] = ()
