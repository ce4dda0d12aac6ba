"""The stretches of time that the timeline can be set to."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from chronotale.app.marks import NOTES, Chart, Mark, note_marks
from chronotale.core.intervals import Interval
from chronotale.core.timeline import Basis
from chronotale.pipelines.timeline import TaggedNote

_YEAR, _DAY = timedelta(days=365), timedelta(days=1)
_MARGIN = 0.03


def windows_of(chart: Chart, note: TaggedNote | None) -> dict[str, Interval]:
    """Those that differ, by name. The first is the one to open on."""
    if not (everything := _around(chart.marks)):
        return {}
    recorded = [mark for mark in chart.marks if mark.basis is Basis.CODED]
    windows = {}
    # One childhood illness in a note would squeeze ten years of care into a corner.
    if any(mark.row != NOTES for mark in recorded) and (record := _around(recorded)):
        windows["Record"] = record
    if everything not in windows.values():
        windows["All dates"] = everything
    if everything.end - everything.start > 2 * _YEAR and recorded:
        end = max(mark.start for mark in recorded)
        windows["Last year"] = _padded(end - min(_YEAR, end - datetime.min), end)
    if note and (own := _around(note_marks(note))) and own != everything:
        windows["This note"] = own
    return windows


def _around(marks: Iterable[Mark]) -> Interval | None:
    edges = [edge for mark in marks for edge in (mark.start, mark.end)]
    return _padded(min(edges), max(edges)) if edges else None


def _padded(start: datetime, end: datetime) -> Interval:
    margin = max((end - start) * _MARGIN, _DAY)
    return Interval(start - min(margin, start - datetime.min), end + min(margin, datetime.max - end))
