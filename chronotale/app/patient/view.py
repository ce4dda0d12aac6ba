"""A record as known at one time, with all that is derived from it, each worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from chronotale.app.chart.axis import Axis, axes_for
from chronotale.app.chart.marks import Chart, KeyedNote, chart_of
from chronotale.app.chart.rows import rows_of
from chronotale.app.chart.series import Series
from chronotale.app.chart.windows import windows_of
from chronotale.core.intervals import Interval
from chronotale.core.records import History
from chronotale.core.summary import Summary, opening_rows, sensitive_entries, without_sensitive
from chronotale.core.summary.entries import Entry
from chronotale.core.timeline import Item

_CHARTS_KEPT = 8


@dataclass(frozen=True, eq=False)
class View:
    history: History
    notes: Sequence[KeyedNote]
    items: Sequence[Item]
    summary: Summary
    known_on: datetime | None = None
    sensitive: bool = False  # whether social and sensitive findings were asked for
    unread_notes: int = 0
    undated_notes: int = 0  # left out, since nothing shows that they were written by `known_on`
    _windows: dict[Axis, dict[str, Interval]] = field(default_factory=dict)
    _charts: dict[object, Chart] = field(default_factory=dict)

    @property
    def now(self) -> datetime:
        return self.summary.now

    @cached_property
    def shown_summary(self) -> Summary:
        return self.summary if self.sensitive else without_sensitive(self.summary)

    @property
    def withheld(self) -> list[tuple[str, Entry]]:
        return [] if self.sensitive else sensitive_entries(self.summary)

    @cached_property
    def series(self) -> list[Series]:
        """The most important first."""
        return list(map(Series, self.summary.series))

    def note(self, note_id: str) -> KeyedNote:
        return next(keyed for keyed in self.notes if keyed.note.id == note_id)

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
            opening = opening_rows(self.summary.series, sensitive=self.sensitive)
            self._windows[axis] = windows_of(self.series, opening, self.notes, axis)
        return self._windows[axis]

    def chart(self, axis: Axis, window: Interval, unfolded: frozenset[str], since: datetime | None) -> Chart:
        key = axis, window, unfolded, since
        if not (chart := self._charts.get(key)):
            rows = rows_of(self.series, axis, window, unfolded, since, sensitive=self.sensitive)
            chart = chart_of(rows, self.notes, axis, window)
            if len(self._charts) >= _CHARTS_KEPT:
                self._charts.clear()
            self._charts[key] = chart
        return chart
