"""Which series get a row of their own. The rest of a lane shares its heading's row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from chronotale.app.chart.axis import Axis
from chronotale.app.chart.series import Lane, Series
from chronotale.core.intervals import Interval
from chronotale.core.timeline import Item

KEY_ROWS = {Lane.STAYS: 3, Lane.PROBLEMS: 6, Lane.DRUGS: 5, Lane.PROCEDURES: 2, Lane.RESULTS: 3}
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
    series: Sequence[Series], axis: Axis, window: Interval, unfolded: Collection[str], since: datetime | None
) -> list[Row]:
    """Of the series with a mark in the window, the new ones come first, and then the weightiest."""
    shown = [one for one in series if any(is_within(item, axis, window) for item in reversed(one.items))]
    lanes = {
        lane: sorted(
            (one for one in shown if one.lane is lane), key=lambda s: (not s.is_new(since), -s.weight)
        )
        for lane in KEY_ROWS
    }
    quotas = _quotas({lane: sum(one.weight > 0 for one in ranked) for lane, ranked in lanes.items()})
    rows = []
    for lane, ranked in lanes.items():
        if ranked:
            can_fold = lane in unfolded and len(ranked) > quotas[lane]
            own = MOST_ROWS_A_LANE if can_fold else quotas[lane]
            rows.append(Row(lane, lane.title(), ranked[own:], is_heading=True, can_fold=can_fold))
            rows += [Row(lane, one.label, [one], is_new=one.is_new(since)) for one in ranked[:own]]
    return rows


def is_within(item: Item, axis: Axis, window: Interval) -> bool:
    if item.conflict and axis.origin is None:
        return any(window.overlaps(given) for given in item.conflict)
    start, end = axis.ends(item)
    start, end = start or end, end or start
    return start is not None and end is not None and start <= window.end and end >= window.start


def _quotas(counts: dict[Lane, int]) -> dict[Lane, int]:
    """Rows that one lane leaves empty go round the others."""
    quotas = {lane: min(count, KEY_ROWS[lane]) for lane, count in counts.items()}
    spare = sum(KEY_ROWS.values()) - sum(quotas.values())
    while spare and (wanting := [lane for lane in quotas if counts[lane] > quotas[lane]][:spare]):
        for lane in wanting:
            quotas[lane] += 1
        spare -= len(wanting)
    return quotas
