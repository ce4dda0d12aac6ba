"""The stretches of time that the timeline can be set to."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from chronotale.app import wording
from chronotale.app.chart.axis import DAY, Axis, shifted
from chronotale.app.chart.marks import KeyedNote
from chronotale.app.chart.series import Lane, Series
from chronotale.core.intervals import Interval
from chronotale.core.records import EncounterKind
from chronotale.core.summary import RankedSeries
from chronotale.core.timeline import Basis

NARROWEST = timedelta(minutes=10)
_MARGIN = 0.025
_YEAR = 365
_STAYS_OFFERED = 30


def windows_of(
    series: Sequence[Series], opening: Sequence[RankedSeries], notes: Sequence[KeyedNote], axis: Axis
) -> dict[str, Interval]:
    """By name. The first is the one to open on."""
    coded: list[datetime | None] = []
    read: list[datetime | None] = []
    for one in series:
        for item in one.items:
            (coded if item.basis is Basis.CODED else read).extend(axis.ends(item))
            read += [edge for given in item.conflict if not axis.origin for edge in (given.start, given.end)]
    read += [edge for keyed in notes for time in keyed.tagging.times for edge in axis.ends(time)]
    written = [] if axis.origin else [keyed.note.dates.note_time for keyed in notes]
    written_times = [moment.start for moment in written if moment]
    windows = {}
    # A date that a note gives in passing would squeeze ten years of care into a corner.
    told = [edge for row in opening for item in row.items for edge in axis.ends(item)]
    if record := around([*coded, *told, *written_times]):
        windows["Whole record"] = record
    if (everything := around([*coded, *read, *written_times])) and everything not in windows.values():
        windows["All dates"] = everything
    if last := max(filter(None, [*coded, *written_times]), default=None):
        for name, days in (("Last 5 years", 5 * _YEAR), ("Last year", _YEAR), ("Last month", 31)):
            if everything and everything.end - everything.start > 1.5 * days * DAY:
                windows[name] = padded(shifted(last, -days), last)
    return windows | ({} if axis.origin else _stays(series))


def around(edges: Iterable[datetime | None]) -> Interval | None:
    known = list(filter(None, edges))
    return padded(min(known), max(known)) if known else None


def padded(start: datetime, end: datetime) -> Interval:
    margin = (end - start) / DAY * _MARGIN or 1
    return Interval(
        shifted(start, -margin).replace(microsecond=0), shifted(end, margin).replace(microsecond=0)
    )


def scaled(window: Interval, factor: float) -> Interval:
    """About the same middle."""
    width = max((window.end - window.start) / DAY * factor, NARROWEST / DAY)
    middle = window.start + (window.end - window.start) / 2
    return Interval(shifted(middle, -width / 2), shifted(middle, width / 2))


def _stays(series: Sequence[Series]) -> dict[str, Interval]:
    stays = [
        (item.earliest, item.latest, one.name)
        for one in series
        if one.lane is Lane.STAYS
        for item in one.items
        if item.stay and item.stay.kind is EncounterKind.INPATIENT and item.earliest and item.latest
    ]
    return {
        f"{wording.day(start)}: {wording.shortened(name)}": padded(start, end)
        for start, end, name in sorted(stays, reverse=True)[:_STAYS_OFFERED]
    }
