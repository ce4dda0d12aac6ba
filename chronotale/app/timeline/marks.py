"""The marks of a series: where each stands, its shape, and what it rests on."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from chronotale.app import clinical_names, wording
from chronotale.app.timeline.axis import DAY, Axis
from chronotale.core.records import DrugStatus
from chronotale.core.summary.drug_spans import drug_spans
from chronotale.core.summary.entries import Drug, Evidence
from chronotale.core.timeline import Basis, Item, Timing, dose_of


class Shape(StrEnum):
    POINT = "point"
    BAND = "band"  # somewhere in here
    BAR = "bar"  # all through here
    OPEN = "open"  # a bar that goes on
    HELD = "held"
    STOPPED = "stopped"  # a bar that a stop ended
    BY = "by"
    FROM = "from"
    DISPUTED = "disputed"
    DUE = "due"
    OVERDUE = "overdue"


class Look(NamedTuple):
    """What many marks of a row share."""

    shape: Shape
    basis: Basis
    label: str  # empty for a coded result, whose row and value say it all
    caption: str = ""  # written on a bar
    low: float | None = None
    high: float | None = None


class Mark(NamedTuple):
    start: datetime
    end: datetime | None
    look: Look
    grounds: Item | Evidence
    value: float | None = None

    @property
    def goes_on(self) -> bool:
        return self.end is None and self.look.shape in (Shape.OPEN, Shape.HELD)


def marks_of(items: Sequence[Item], drug: Drug | None, axis: Axis) -> list[Mark]:
    """In order of time. A drug's bars come from its history in the summary, so that the two agree."""
    marks = list(_bars(drug)) if drug and axis.origin is None else []
    has_bars = bool(marks)
    for item in items:
        if item.coded and item.coded[0].value is not None and item.timing is Timing.AT and not axis.origin:
            marks.append(_result(item))
        elif not has_bars or item.status is DrugStatus.INPATIENT_ONLY:
            marks += _marks(item, axis)
        elif item.timing is not Timing.BOUNDED and not item.coded:
            marks += (mark for mark in _marks(item, axis) if mark.look.shape is Shape.POINT)
    return sorted(marks, key=lambda mark: mark.start)


def _result(item: Item) -> Mark:
    event = item.coded[0]
    assert item.earliest
    return Mark(
        item.earliest, None, Look(Shape.POINT, Basis.CODED, "", "", event.low, event.high), item, event.value
    )


def _bars(drug: Drug) -> Iterator[Mark]:
    for span in drug_spans(drug):
        step, shape = span.step, Shape.BAR if span.end else Shape.OPEN
        if span.is_held or span.ended_by.startswith(("stopped", "completed")):
            shape = Shape.HELD if span.is_held else Shape.STOPPED
        began = ": ".join(filter(None, [step.action, step.reason]))
        story = ", then ".join(filter(None, [began, span.ended_by]))
        label = f"{wording.sentence_case(step.label or drug.label)} ({story})"
        caption = "held" if span.is_held else span.dose
        yield Mark(span.start, span.end, Look(shape, step.evidence.basis, label, caption), step.evidence)


def _marks(item: Item, axis: Axis) -> Iterator[Mark]:
    label = clinical_names.brief(item.label) if item.coded else wording.sentence_case(item.label)
    caption = dose_of(item.coded[0]) if item.status and item.coded else ""
    if caption.startswith("0 "):  # how a pharmacy writes a sliding scale
        caption = ""
    for shape, start, end in _extents(item, axis):
        yield Mark(start, end, Look(shape, item.basis, label, caption), item, item.value)


def _extents(item: Item, axis: Axis) -> Iterator[tuple[Shape, datetime, datetime | None]]:
    start, end = axis.ends(item)
    if item.conflict and not axis.origin:
        yield from ((Shape.DISPUTED, given.start, given.end) for given in item.conflict)
    elif item.timing is Timing.CODED and not axis.origin:
        yield from (
            (Shape.POINT, at, None) for at in {event.time.start for event in item.coded if event.time}
        )
    elif start and end and item.timing is Timing.LASTED:
        yield Shape.HELD if item.status is DrugStatus.HELD else Shape.BAR, start, end
    elif start and end:
        yield Shape.POINT if end - start <= DAY else Shape.BAND, start, end
    elif start:
        yield Shape.OPEN if item.status is DrugStatus.ACTIVE else Shape.FROM, start, None
    elif end:
        yield Shape.BY, end, None
