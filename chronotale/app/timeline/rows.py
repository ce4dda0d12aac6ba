"""The timeline's rows: one for each concept, each treatment's courses and each thing that is due."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import blake2s
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic_core import to_json

from chronotale.app import clinical_names, wording
from chronotale.app.browser import seconds
from chronotale.app.timeline.axis import DAY, Axis
from chronotale.app.timeline.marks import Look, Mark, Shape, marks_of
from chronotale.app.timeline.series import Lane, Series, digest
from chronotale.core.mentions import Span, Tagging
from chronotale.core.records import Note
from chronotale.core.summary import Summary
from chronotale.core.summary.entries import Course, Drug, DueState, Evidence
from chronotale.core.timeline import Basis, Item

_LONG_COURSE = 20 * DAY


class KeyedNote(NamedTuple):
    key: int
    note: Note
    tagging: Tagging


@dataclass(frozen=True, eq=False)
class Row:
    id: str
    lane: Lane
    name: str
    marks: Sequence[Mark]
    note_keys: Mapping[str, int]
    unit: str | None = None
    is_plotted: bool = False
    sensitive: bool = False
    is_a_stay: bool = False

    @cached_property
    def data(self) -> dict[str, Any]:
        """In columns, since a row may have 40,000 marks. A row with the same `version` has the same marks."""
        looks: dict[Look, int] = {}
        numbers = [looks.setdefault(mark.look, len(looks)) for mark in self.marks]
        ends = [mark.end and seconds(mark.end) for mark in self.marks]
        data = {
            "id": self.id,
            "lane": self.lane,
            "name": self.name,
            "label": clinical_names.shortened(self.name),
            "unit": self.unit,
            "sensitive": self.sensitive,
            "isAStay": self.is_a_stay,
            "known": self._first_known(),
            "starts": [seconds(mark.start) for mark in self.marks],
            "ends": ends if any(end is not None for end in ends) else None,
            "values": [mark.value for mark in self.marks] if self.is_plotted else None,
            "looks": [look._asdict() for look in looks],
            "lookOf": numbers if len(looks) > 1 else None,
            "quotes": {
                number: [(self.note_keys[note_id], *span) for note_id, span in quoted]
                for number, mark in enumerate(self.marks)
                if mark.look.label and (quoted := quoted_by(mark))
            },
        }
        return data | {"version": blake2s(to_json(data), digest_size=8).hexdigest()}

    @cached_property
    def edges(self) -> tuple[datetime, datetime]:
        last = self.marks[-1:] if self.is_plotted else self.marks
        return self.marks[0].start, max(mark.end or mark.start for mark in last)

    @cached_property
    def has_coded_marks(self) -> bool:
        return any(mark.look.basis is Basis.CODED for mark in self.marks)

    @property
    def is_a_long_course(self) -> bool:
        """A short one says no more than its drug's own row does."""
        lengths = ((mark.end or mark.start) - mark.start for mark in self.marks)
        return self.lane is Lane.TREATMENT and max(lengths) > _LONG_COURSE

    def _first_known(self) -> int | None:
        grounds = (mark.grounds for mark in self.marks[:20])
        times = [each.known if isinstance(each, Item) else each.time for each in grounds]
        return min((seconds(time) for time in times if time), default=None)


def quoted_by(mark: Mark) -> list[tuple[str, Span]]:
    """The mentions that it rests on, the one that dates it first."""
    if isinstance(grounds := mark.grounds, Evidence):
        return [(grounds.note_id, grounds.span)] if grounds.note_id and grounds.span else []
    sources = sorted(grounds.sources, key=lambda source: source.mention.time is None)
    return [(source.note_id, source.mention.span) for source in sources]


class RowCache:
    """For one record. After a correction, only the rows that it changed are made and sent again."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, Axis], tuple[Sequence[Item], Drug | None, Row]] = {}

    def row(self, series: Series, drug: Drug | None, axis: Axis, note_keys: Mapping[str, int]) -> Row:
        key = series.id, axis
        if not (kept := self._kept.get(key)) or kept[:2] != (series.items, drug):
            marks = marks_of(series.items, drug, axis)
            row = Row(
                series.id,
                series.lane,
                series.name,
                marks,
                note_keys,
                series.unit,
                series.is_measured,
                series.ranked.sensitive,
                series.is_a_stay,
            )
            kept = self._kept[key] = series.items, drug, row
        return kept[2]


def summary_rows(summary: Summary, note_keys: Mapping[str, int]) -> Iterator[Row]:
    for _, group in groupby(sorted(summary.courses, key=attrgetter("key", "start")), attrgetter("key")):
        first, *_ = courses = list(group)
        id_, name = digest((Lane.TREATMENT, first.key, first.start)), wording.sentence_case(first.label)
        marks = list(map(_course_mark, courses))
        yield Row(id_, Lane.TREATMENT, name, marks, note_keys, sensitive=first.sensitive)
    for due in summary.due:
        if due.status is DueState.DONE or not due.evidence:
            continue
        name, planned = wording.sentence_case(due.label), due.evidence[-1].time
        if (at := due.when.start if due.when else planned) != datetime.min:
            shape = Shape.OVERDUE if due.status is DueState.OVERDUE else Shape.DUE
            look = Look(shape, due.basis, f"{name} ({due.status}{', with no date' * (not due.when)})")
            mark = Mark(at, due.when.end if due.when else None, look, due.evidence[-1])
            yield Row(digest((Lane.DUE, due.key)), Lane.DUE, name, [mark], note_keys, sensitive=due.sensitive)


def _course_mark(course: Course) -> Mark:
    caption = ", ".join([f"line {course.line}"] * bool(course.line) + [wording.counted(course.count, "date")])
    look = Look(Shape.BAR, course.basis, f"{wording.sentence_case(course.label)} ({caption})", caption)
    return Mark(course.start, course.end, look, course.evidence[-1])
