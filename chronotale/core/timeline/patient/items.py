"""The types of a timeline's items and of their sources."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from enum import StrEnum
from typing import NamedTuple

from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import DrugChange, EventMention, Offset
from chronotale.core.records import Assertion, CodedEvent, DrugStatus, Encounter, EventKind, Provenance


class Timing(StrEnum):
    """How to read an item's `earliest` and `latest`."""

    AT = "at"  # it happened, or began, within them
    LASTED = "lasted"  # it went on from one to the other; with no `latest` its end is unknown
    CODED = "coded"  # first and last billed, which is no onset
    BOUNDED = "bounded"  # undated, but not outside them; one may be missing
    UNPLACED = "unplaced"  # neither is known, though there may be an offset


class Basis(StrEnum):
    """The firmest thing that an item rests on."""

    CODED = "coded"
    CONFIRMED = "confirmed"  # read from a note, and a person had the last word
    READ = "read"


@dataclass(frozen=True, slots=True)
class NoteSource:
    note_id: str
    written: Moment | None
    mention: EventMention
    provenance: Provenance | None = field(default=None, compare=False)


class Item(NamedTuple):
    """One event, with all that the record says of it. A tuple, since a long record makes 50,000."""

    kind: EventKind
    label: str
    assertion: Assertion
    timing: Timing
    earliest: datetime | None = None
    latest: datetime | None = None  # exclusive
    coded: tuple[CodedEvent, ...] = ()
    status: DrugStatus | None = None  # a drug's, at the record's end; only an order gives one but UNKNOWN
    sensitive: bool = False  # social or sensitive, so kept out of a header or a printout
    stay: Encounter | None = None  # where the item is a stay or a visit
    sources: tuple[NoteSource, ...] = ()  # oldest note first
    offset: Offset | None = None
    change: DrugChange | None = None  # what a note tells of a drug, or HELD for an order to hold it
    conflict: tuple[Interval, ...] = ()  # the dates given for it, where they cannot all be right
    noted: Interval | None = None  # the date that a note gives to a billed diagnosis

    @property
    def basis(self) -> Basis:
        if self.coded or self.stay:
            return Basis.CODED
        return Basis.CONFIRMED if any(source.mention.corrected for source in self.sources) else Basis.READ

    @property
    def value(self) -> float | None:
        """A result's number, whether it was coded or read from a note."""
        return self._result.value if self._result else None

    @property
    def unit(self) -> str | None:
        return self._result.unit if self._result else None

    @property
    def _result(self) -> CodedEvent | EventMention | None:
        if self.coded:
            return self.coded[0]
        return next((source.mention for source in self.sources if source.mention.value is not None), None)

    @property
    def known(self) -> datetime | None:
        """When the record first held it, if the record says."""
        times = [event.known for event in self.coded if event.known]
        times += [source.written.known for source in self.sources if source.written]
        return min([*times, self.stay.start.known] if self.stay else times, default=None)

    @property
    def provenance(self) -> tuple[Provenance, ...]:
        """The import, file and row of each record that it rests on."""
        records: list[CodedEvent | Encounter | NoteSource | None] = [*self.coded, self.stay, *self.sources]
        return tuple(dict.fromkeys(each.provenance for each in records if each and each.provenance))

    @property
    def when(self) -> str:
        """Its time in words, no more exact than the record."""
        start, end = self.earliest, self.latest
        if self.conflict:
            return "dates disagree: " + " or ".join(_stretch(one.start, one.end) for one in self.conflict)
        if self.timing is Timing.CODED and start and end:
            first, last = start.date(), (end - _TICK).date()
            coded = f"coded {first}" if first == last else f"first coded {first}, last coded {last}"
            return (
                f"{coded}; a note dates it {_stretch(self.noted.start, self.noted.end)}"
                if self.noted
                else coded
            )
        if start and end:
            return ("some time in " if self.timing is Timing.BOUNDED else "") + _stretch(start, end)
        if start:
            return (
                f"from {start.date()}, end unknown"
                if self.timing is Timing.LASTED
                else f"{start.date()} or later"
            )
        if end:
            return f"by {(end - _TICK).date()}"
        return offset_in_words(self.offset) if self.offset else "undated"


_TICK = timedelta(seconds=1)


def _stretch(start: datetime, end: datetime) -> str:
    """By the clock if it is short, and else in whole days, months or years."""
    last, midnights = max(start, end - _TICK), start.time() == end.time() == time.min
    if not midnights and end - start < timedelta(days=1):
        width = len("2024-03-13 15:30")
    elif midnights and start.day == end.day == 1:
        width = len("2024") if start.month == end.month == 1 else len("2024-03")
    else:
        width = len("2024-03-13")
    return " to ".join(dict.fromkeys(edge.isoformat(" ")[:width] for edge in (start, last)))


def offset_in_words(offset: Offset) -> str:
    origin = offset.origin
    origin = (
        "another event" if origin.startswith("event") else origin if origin[-1].isdigit() else f"the {origin}"
    )
    days = (offset.earliest + offset.latest - 1) / 2  # the origin is itself a day long
    if abs(days) < 0.75:
        return f"on the same day as {origin}"
    unit, length = ("year", 365) if abs(days) > 700 else ("month", 30) if abs(days) > 56 else ("day", 1)
    count = round(abs(days) / length)
    about = "about " if offset.latest - offset.earliest > 1 else ""
    return f"{about}{count} {unit}{'s' * (count != 1)} {'before' if days < 0 else 'after'} {origin}"
