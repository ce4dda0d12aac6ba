"""A record as known at one time, with all that is derived from it, each worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from chronotale.app.chart.axis import Axis, axes_for
from chronotale.app.chart.marks import Chart, KeyedNote, chart_of
from chronotale.app.chart.rows import rows_of
from chronotale.app.chart.series import Series, series_of
from chronotale.app.chart.windows import windows_of
from chronotale.core.intervals import Interval
from chronotale.core.records import History
from chronotale.core.summary.overview import Overview, overview
from chronotale.core.timeline import Item, record_end

_CHARTS_KEPT = 8


@dataclass(frozen=True, eq=False)
class View:
    history: History
    notes: Sequence[KeyedNote]
    items: Sequence[Item]
    known_on: datetime | None = None
    unread_notes: int = 0
    undated_notes: int = 0  # left out, since nothing shows that they were written by `known_on`
    _windows: dict[Axis, dict[str, Interval]] = field(default_factory=dict)
    _charts: dict[object, Chart] = field(default_factory=dict)

    @cached_property
    def now(self) -> datetime:
        """What "current" counts from."""
        return self.known_on or record_end(self.history, [(each.note, each.tagging) for each in self.notes])

    @cached_property
    def overview(self) -> Overview:
        return overview(self.items)

    @cached_property
    def series(self) -> list[Series]:
        return series_of(self.items)

    @cached_property
    def axes(self) -> list[Axis]:
        return axes_for([*self.items, *(time for keyed in self.notes for time in keyed.tagging.times)])

    @cached_property
    def set_aside(self) -> list[Item]:
        """What did not happen to this patient, and what has no place on any axis."""
        return [
            item
            for item in self.items
            if not (
                item.assertion.happened and (item.earliest or item.latest or item.offset or item.conflict)
            )
        ]

    @cached_property
    def conflicts(self) -> list[Item]:
        return [item for item in self.items if item.conflict]

    def windows(self, axis: Axis) -> dict[str, Interval]:
        if axis not in self._windows:
            self._windows[axis] = windows_of(self.series, self.notes, axis)
        return self._windows[axis]

    def chart(self, axis: Axis, window: Interval, unfolded: frozenset[str], since: datetime | None) -> Chart:
        key = axis, window, unfolded, since
        if not (chart := self._charts.get(key)):
            chart = chart_of(rows_of(self.series, axis, window, unfolded, since), self.notes, axis, window)
            if len(self._charts) >= _CHARTS_KEPT:
                self._charts.clear()
            self._charts[key] = chart
        return chart
