"""The stretches of time that the timeline can be set to."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from chronotale.app import clinical_names, wording
from chronotale.app.timeline.axis import DAY, shifted
from chronotale.app.timeline.marks import Shape
from chronotale.app.timeline.rows import Row
from chronotale.app.timeline.series import Lane
from chronotale.core.intervals import Interval
from chronotale.core.records import EncounterKind
from chronotale.core.timeline import Item

_MARGIN = 0.025
_YEAR = 365
_STAYS_OFFERED = 30


def windows_of(
    rows: Sequence[Row], opening: Sequence[Row], written: Sequence[datetime], followed: datetime | None
) -> dict[str, Interval]:
    """By name, the one to open on first. `written` has the times of notes. Follow-up ends at `followed`."""
    coded = [row for row in rows if row.has_coded_marks]
    recorded = [*written, *(edge for row in coded for edge in row.edges)]
    told = [edge for row in opening for edge in row.edges]
    if followed:
        written = [*written, followed]
        # A quiet year of follow-up would squeeze a record of two months into a corner.
        if not recorded or followed - max(recorded) <= max(recorded) - min(recorded):
            recorded.append(followed)
    if len(set(recorded)) > 1:
        # An operation in childhood would squeeze ten years of care into a corner.
        length = max(max(recorded) - min(recorded), _YEAR * DAY) / DAY
        told = [edge for edge in told if edge > shifted(min(recorded), -length / 2)]
    everything = _around([*written, *(edge for row in rows for edge in row.edges)])
    if everything is None:
        return {}
    windows = {"Whole record": _around([*recorded, *told]) or everything}
    if everything != windows["Whole record"]:
        windows["All dates"] = everything
    for name, days in (("Last 5 years", 5 * _YEAR), ("Last year", _YEAR), ("Last month", 31)):
        if recorded and everything.end - everything.start > 1.5 * days * DAY:
            windows[name] = _padded(shifted(max(recorded), -days), max(recorded))
    return windows | dict(_stays(rows))


def _around(edges: Iterable[datetime]) -> Interval | None:
    known = list(edges)
    return _padded(min(known), max(known)) if known else None


def _padded(start: datetime, end: datetime) -> Interval:
    margin = (end - start) / DAY * _MARGIN or 1
    return Interval(
        shifted(start, -margin).replace(microsecond=0), shifted(end, margin).replace(microsecond=0)
    )


def _stays(rows: Sequence[Row]) -> Iterator[tuple[str, Interval]]:
    stays = [
        (mark.start, mark.end, "Stay" if row.sensitive else row.name)
        for row in rows
        if row.lane is Lane.STAYS
        for mark in row.marks
        if mark.end and mark.look.shape is Shape.BAR and isinstance(item := mark.grounds, Item)
        if not item.stay or item.stay.kind is EncounterKind.INPATIENT
    ]
    for start, end, name in sorted(stays, reverse=True)[:_STAYS_OFFERED]:
        yield f"{wording.day(start)}: {clinical_names.shortened(name, 60)}", _padded(start, end)
