"""The marks of a row: their shapes, their hover text, and what a click on each does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from chronotale.app import wording
from chronotale.app.chart.axis import DAY, Axis
from chronotale.app.chart.rows import Row, is_within
from chronotale.app.chart.series import Lane, Measure, Series, measure_of, side_of_range
from chronotale.core.intervals import Interval
from chronotale.core.mentions import Tagging, TimeType
from chronotale.core.records import Note
from chronotale.core.timeline import Basis, Item, Timing

_SLOTS = 120  # across the window. In a row with more items than that, those of one slot become one mark.
_NAMED_IN_A_CROWD = 5


class Shape(Enum):
    POINT = auto()
    BAND = auto()  # somewhere in here
    BAR = auto()  # all through here
    BY = auto()
    FROM = auto()
    DISPUTED = auto()


class Mark(NamedTuple):
    shape: Shape
    start: datetime
    end: datetime
    basis: Basis
    lines: Sequence[str]  # what it is, then the details
    click: Mapping[str, object]  # the changes to the page's URL
    result: Measure | None = None


class KeyedNote(NamedTuple):
    key: int
    note: Note
    tagging: Tagging


@dataclass(frozen=True)
class Chart:
    axis: Axis
    window: Interval
    marks: Mapping[Row, Sequence[Mark]]  # from the top row down


def chart_of(rows: Iterable[Row], notes: Sequence[KeyedNote], axis: Axis, window: Interval) -> Chart:
    drawer = _Drawer(axis, window, {keyed.note.id: keyed.key for keyed in notes})
    marks = {row: drawer.row(row) for row in rows}
    if notes:
        times = [mark for keyed in notes for mark in drawer.times(keyed)]
        marks[Row(Lane.NOTES, "Notes", is_heading=True)] = drawer.thinned(drawer.notes(notes))
        marks[Row(Lane.NOTES, "Dates")] = drawer.thinned(m for m in times if m.shape is not Shape.BAR)
        marks[Row(Lane.NOTES, "Durations")] = drawer.thinned(m for m in times if m.shape is Shape.BAR)
    return Chart(axis, window, marks)


@dataclass(frozen=True)
class _Drawer:
    axis: Axis
    window: Interval
    note_keys: Mapping[str, int]

    def row(self, row: Row) -> list[Mark]:
        shown = [
            (one, item) for one in row.series for item in one.items if is_within(item, self.axis, self.window)
        ]
        if len(shown) <= _SLOTS:
            return [mark for one, item in shown for mark in self._item(one, item)]
        # Words are found only for the few that will be named, since a row may hold 40,000 results.
        slots = defaultdict(list)
        for pair in shown:
            start, end = self.axis.ends(pair[1])
            slots[self._slot(start or end or self.window.start)].append(pair)
        return [mark for slot, crowd in slots.items() for mark in self._items_as_one(slot, crowd, row)]

    def notes(self, notes: Iterable[KeyedNote]) -> Iterator[Mark]:
        for key, note, _ in notes:
            if (written := note.dates.note_time) and not self.axis.origin and written.start in self.window:
                click = {"panel": "note", "note": key}
                yield Mark(
                    Shape.POINT, written.start, written.start, Basis.CODED, [wording.note_name(note)], click
                )

    def times(self, keyed: KeyedNote) -> Iterator[Mark]:
        for time in keyed.tagging.times:
            start, end = self.axis.ends(time)
            if start and end and time.type is not TimeType.SET and self.window.overlaps(Interval(start, end)):
                yield Mark(
                    Shape.BAR if time.type is TimeType.DURATION else _point_or_band(start, end),
                    start,
                    end,
                    Basis.CONFIRMED if time.corrected else Basis.READ,
                    [f"“{time.text}”", time.value or "", time.why],
                    {"panel": "note", "note": keyed.key, "start": time.start, "end": time.end},
                )

    def thinned(self, marks: Iterable[Mark]) -> list[Mark]:
        """What a person confirmed always keeps a mark of its own."""
        marks = list(marks)
        if len(marks) <= _SLOTS:
            return marks
        slots = defaultdict(list)
        for mark in marks:
            if mark.basis is not Basis.CONFIRMED:
                slots[self._slot(mark.start)].append(mark)
        return [mark for mark in marks if mark.basis is Basis.CONFIRMED] + [
            self._crowd(slot, crowd[0], len(crowd), [mark.lines[0] for mark in crowd[:_NAMED_IN_A_CROWD]])
            for slot, crowd in slots.items()
        ]

    def _item(self, series: Series, item: Item) -> Iterator[Mark]:
        lines = [wording.sentence_case(item.label), item.when, wording.grounds(item)]
        click: dict[str, object] = {"panel": "details", "series": series.id}
        if item.sources and item.basis is not Basis.CODED and not item.conflict:
            source = next((s for s in item.sources if s.mention.time is not None), item.sources[0])
            start, end = source.mention.span
            click |= {"panel": "note", "note": self.note_keys[source.note_id], "start": start, "end": end}
        for shape, start_time, end_time in self._extents(item):
            at = {"at": start_time.isoformat()}
            yield Mark(shape, start_time, end_time, item.basis, lines, click | at, measure_of(item))

    def _extents(self, item: Item) -> Iterator[tuple[Shape, datetime, datetime]]:
        start, end = self.axis.ends(item)
        if item.conflict and not self.axis.origin:
            yield from ((Shape.DISPUTED, given.start, given.end) for given in item.conflict)
        elif item.timing is Timing.CODED:
            times = sorted({event.time.start for event in item.coded if event.time})
            yield from (
                (Shape.POINT, time, time) for time in {self._slot(time): time for time in times}.values()
            )
        elif start and end:
            yield Shape.BAR if item.timing is Timing.LASTED else _point_or_band(start, end), start, end
        elif start:
            yield Shape.FROM, start, start
        elif end:
            yield Shape.BY, end, end

    def _items_as_one(self, slot: int, crowd: list[tuple[Series, Item]], row: Row) -> list[Mark]:
        """A plotted crowd stands at its most abnormal value, so that thinning hides no spike."""
        marks = list(
            self._item(*(max(crowd, key=lambda pair: _excess(pair[1])) if row.plotted else crowd[0]))
        )
        if len(crowd) == 1:
            return marks
        names = [wording.sentence_case(item.label) for _, item in crowd[:_NAMED_IN_A_CROWD]]
        return [self._crowd(slot, marks[0], len(crowd), names)]

    def _crowd(self, slot: int, first: Mark, count: int, names: list[str]) -> Mark:
        if count == 1:
            return first
        width = (self.window.end - self.window.start) / _SLOTS
        start = self.window.start + max(slot, 0) * width
        lines = [f"{count:,} here. Click to zoom in.", *names, "…" * (count > len(names))]
        return first._replace(
            lines=lines, click={"from": start.isoformat(), "to": (start + width).isoformat()}
        )

    def _slot(self, instant: datetime) -> int:
        return int((instant - self.window.start) / (self.window.end - self.window.start) * _SLOTS)


def _point_or_band(start: datetime, end: datetime) -> Shape:
    return Shape.POINT if end - start <= DAY else Shape.BAND


def _excess(item: Item) -> float:
    """How far a result lies outside its range."""
    result = measure_of(item)
    if result is None:
        return -1
    side = side_of_range(result)
    return abs(result.value - ((result.high if side > 0 else result.low) or 0)) if side else 0
