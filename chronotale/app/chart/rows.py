"""Which series get a row of their own. The rest of a lane shares its heading's row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from chronotale.app.chart.axis import Axis
from chronotale.app.chart.series import Lane, Series
from chronotale.core.intervals import Interval
from chronotale.core.summary import opening_rows
from chronotale.core.timeline import Item

MOST_ROWS_A_LANE = 150


@dataclass(frozen=True, eq=False)
class Row:
    lane: Lane
    label: str
    series: Sequence[Series] = ()
    is_heading: bool = False
    is_new: bool = False
    can_fold: bool = False  # a heading whose lane is unfolded

    @property
    def plotted(self) -> Series | None:
        """The results that this row plots by their values."""
        own = self.series[0] if self.series and not self.is_heading else None
        return own if own and own.is_measured else None


def rows_of(
    series: Sequence[Series],
    axis: Axis,
    window: Interval,
    unfolded: Collection[str],
    since: datetime | None,
    *,
    sensitive: bool = False,
) -> list[Row]:
    """Of the series with a mark in the window, the new ones come first, and then the most important."""
    shown = [one for one in series if any(is_within(item, axis, window) for item in reversed(one.items))]
    shown.sort(key=lambda one: not one.is_new(since))
    opening = set(opening_rows((one.ranked for one in shown), sensitive=sensitive))
    rows = []
    for lane in Lane:
        if in_lane := [one for one in shown if one.lane is lane]:
            own = [one for one in in_lane if one.ranked in opening]
            can_fold = lane in unfolded and len(own) < len(in_lane)
            own = in_lane[:MOST_ROWS_A_LANE] if can_fold else own
            rest = [one for one in in_lane if one not in own]
            rows.append(Row(lane, lane.title(), rest, is_heading=True, can_fold=can_fold))
            rows += [Row(lane, one.label, [one], is_new=one.is_new(since)) for one in own]
    return rows


def is_within(item: Item, axis: Axis, window: Interval) -> bool:
    if item.conflict and axis.origin is None:
        return any(window.overlaps(given) for given in item.conflict)
    start, end = axis.ends(item)
    start, end = start or end, end or start
    return start is not None and end is not None and start <= window.end and end >= window.start
