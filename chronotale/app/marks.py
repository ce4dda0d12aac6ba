"""What the timeline draws, and in which row. Only what happened to this patient is drawn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from chronotale.app import wording
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import CodedEvent, EventKind
from chronotale.core.timeline import Basis, Item, Timing
from chronotale.pipelines.timeline import PatientTimeline, TaggedNote

_DAY = timedelta(days=1)
_CROWDED = 300  # marks in a row, past which those of one day become one
_NAMED_IN_A_CROWD = 6
_OWN_ROWS = {EventKind.PROBLEM: 7, EventKind.MEDICATION: 5}


class Row(NamedTuple):
    group: str
    label: str


STAYS = Row("Stays", "Stays and visits")
DATES, DURATIONS, NOTES = Row("Notes", "Dates"), Row("Notes", "Durations"), Row("Notes", "Notes")
_SHARED_ROWS = {
    EventKind.ENCOUNTER: STAYS,
    EventKind.PROBLEM: Row("Problems", "Other problems"),
    EventKind.MEDICATION: Row("Drugs", "Other drugs"),
    EventKind.PROCEDURE: Row("Care", "Procedures"),
    EventKind.TEST: Row("Care", "Tests"),
    EventKind.OTHER: Row("Care", "Other"),
}


class Shape(Enum):
    POINT = auto()
    BAND = auto()  # somewhere in here
    BAR = auto()  # all through here
    BY = auto()
    FROM = auto()
    DISPUTED = auto()


class Phrase(NamedTuple):
    """What a click on a mark opens."""

    note_key: int
    span: Span | None = None


class Mark(NamedTuple):
    row: Row
    shape: Shape
    start: datetime
    end: datetime
    basis: Basis
    lines: tuple[str, ...]  # what it is, then the details
    phrase: Phrase | None = None


@dataclass(frozen=True)
class Chart:
    rows: Sequence[Row]
    marks: Sequence[Mark]
    _row_of_code: Mapping[tuple[str, str], Row]

    def row_of(self, event: CodedEvent) -> Row | None:
        """None for an event that is not drawn, such as a family's history."""
        if event.kind is EventKind.ENCOUNTER:
            return STAYS if STAYS in self.rows else None
        return self._row_of_code.get((event.code.system, event.code.code))


def is_drawn(item: Item) -> bool:
    return item.assertion.happened and bool(item.earliest or item.latest or item.conflict)


def chart_of(timeline: PatientTimeline) -> Chart:
    items = [item for item in timeline.items if is_drawn(item)]
    own_rows = _own_rows(items)
    note_keys = {note.stored.note.id: note.stored.key for note in timeline.notes}
    by_row: dict[Row, list[Mark]] = defaultdict(list)
    row_of_code = {}
    for item in items:
        row = own_rows.get(_topic(item), _SHARED_ROWS[item.kind])
        by_row[row] += _item_marks(item, row, note_keys)
        row_of_code.update({(event.code.system, event.code.code): row for event in item.coded})
    for note in timeline.notes:
        for mark in note_marks(note):
            by_row[mark.row].append(mark)
    order = [
        row
        for kind, shared in _SHARED_ROWS.items()
        for row in (*(row for (of_kind, _), row in own_rows.items() if of_kind is kind), shared)
    ]
    rows = [row for row in order if by_row[row]] + [DATES, DURATIONS, NOTES] * bool(timeline.notes)
    return Chart(rows, [mark for row in rows for mark in _thinned(by_row[row])], row_of_code)


def note_marks(note: TaggedNote) -> Iterator[Mark]:
    """The note itself, and each of its times that has a place."""
    key, name = note.stored.key, wording.note_name(note.stored.note)
    if written := note.stored.note.dates.note_time:
        yield Mark(NOTES, Shape.POINT, written.start, written.start, Basis.CODED, (name,), Phrase(key))
    for time in note.tagging.times:
        if time.earliest and time.latest and time.type is not TimeType.SET:
            lasted = time.type is TimeType.DURATION
            yield Mark(
                DURATIONS if lasted else DATES,
                Shape.BAR if lasted else _point_or_band(time.earliest, time.latest),
                time.earliest,
                time.latest,
                Basis.CONFIRMED if time.corrected else Basis.READ,
                (f"“{time.text}”", wording.stretch(time.earliest, time.latest), time.why),
                Phrase(key, time.span),
            )


def _topic(item: Item) -> tuple[EventKind, str]:
    return item.kind, _name(item).casefold()


def _name(item: Item) -> str:
    """Orders of one drug share a row, whatever their doses."""
    return item.coded[0].code.description if item.coded else item.label


def _own_rows(items: Iterable[Item]) -> dict[tuple[EventKind, str], Row]:
    """A row for each of the problems and drugs that the record says most about."""
    weights: dict[EventKind, Counter[tuple[EventKind, str]]] = {kind: Counter() for kind in _OWN_ROWS}
    names = {}
    for item in items:
        if item.kind in _OWN_ROWS:
            coding = sum(6 if event.principal else 2 for event in item.coded)
            weights[item.kind][_topic(item)] += coding + len(item.sources)
            names[_topic(item)] = _name(item)
    return {
        topic: Row(_SHARED_ROWS[kind].group, wording.sentence_case(names[topic]))
        for kind, count in _OWN_ROWS.items()
        for topic, _ in weights[kind].most_common(count)
    }


def _item_marks(item: Item, row: Row, note_keys: Mapping[str, int]) -> Iterator[Mark]:
    phrase = None
    lines = [wording.sentence_case(item.label), item.when]
    if item.sources:
        first = item.sources[0]
        phrase = Phrase(note_keys[first.note_id], first.mention.span)
        lines.append(f"In {wording.counted(len({source.note_id for source in item.sources}), 'note')}")
    for shape, start, end in _places(item):
        yield Mark(row, shape, start, end, item.basis, tuple(lines), phrase)


def _places(item: Item) -> Iterator[tuple[Shape, datetime, datetime]]:
    start, end = item.earliest, item.latest
    if item.conflict:
        yield from ((Shape.DISPUTED, given.start, given.end) for given in item.conflict)
    elif item.timing is Timing.CODED:
        times = {event.time.start for event in item.coded if event.time}
        yield from ((Shape.POINT, time, time) for time in sorted(times))
    elif start and end:
        yield Shape.BAR if item.timing is Timing.LASTED else _point_or_band(start, end), start, end
    elif start:
        yield Shape.FROM, start, start
    elif end:
        yield Shape.BY, end, end


def _point_or_band(start: datetime, end: datetime) -> Shape:
    return Shape.POINT if end - start <= _DAY else Shape.BAND


def _thinned(marks: list[Mark]) -> list[Mark]:
    """A browser cannot draw thousands of results, nor a reader tell them apart."""
    if len(marks) <= _CROWDED:
        return marks
    days = defaultdict(list)
    for mark in marks:
        if not mark.phrase:
            days[mark.start.date(), mark.shape].append(mark)
    return [mark for mark in marks if mark.phrase] + [_as_one(crowd) for crowd in days.values()]


def _as_one(crowd: list[Mark]) -> Mark:
    first, others = crowd[0], len(crowd) - _NAMED_IN_A_CROWD
    if len(crowd) == 1:
        return first
    lines = [f"{len(crowd):,} on {wording.day(first.start)}"]
    lines += [mark.lines[0] for mark in crowd[:_NAMED_IN_A_CROWD]] + [f"and {others:,} more"] * (others > 0)
    end = max(mark.end for mark in crowd) if first.shape is Shape.BAR else first.end
    return first._replace(end=end, lines=tuple(lines))
