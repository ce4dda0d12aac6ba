"""A record as known at one time, with all that is derived from it, each worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from chronotale.app.timeline.axis import Axis, axes_for
from chronotale.app.timeline.rows import KeyedNote, Row, RowCache, summary_rows
from chronotale.app.timeline.series import Lane, Series
from chronotale.app.timeline.windows import windows_of
from chronotale.core.intervals import Interval
from chronotale.core.records import History
from chronotale.core.summary import Summary, opening_rows, sensitive_entries, without_sensitive
from chronotale.core.summary.entries import Entry
from chronotale.core.timeline import Item, item_concept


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
    row_cache: RowCache = field(default_factory=RowCache)
    _windows: dict[Axis, dict[str, Interval]] = field(default_factory=dict)
    _rows: dict[Axis, dict[str, Row]] = field(default_factory=dict)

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
        return axes_for(self.items)

    @cached_property
    def set_aside(self) -> list[Item]:
        """What did not happen to this patient, and what has no place on any axis."""
        return [
            item
            for item in self.items
            if not (
                (item.earliest or item.latest or item.offset or item.conflict) and item.assertion.happened
            )
            and (self.sensitive or not item.sensitive)
        ]

    def rows(self, axis: Axis) -> dict[str, Row]:
        """By id, the most important first."""
        if axis not in self._rows:
            keys = {keyed.note.id: keyed.key for keyed in self.notes}
            drugs = {drug.key: drug for drug in self.summary.drugs}
            rows = [] if axis.origin else list(summary_rows(self.summary, keys))
            for series in self.series:
                drug = (
                    drugs.pop(item_concept(series.items[-1]).identity[0], None)
                    if series.lane is Lane.DRUGS
                    else None
                )
                rows.append(self.row_cache.row(series, drug, axis, keys))
            self._rows[axis] = {row.id: row for row in rows if row.marks}
        return self._rows[axis]

    def opening_rows(self, axis: Axis) -> list[Row]:
        """The summary's key events, then its courses and what is due."""
        rows, ids = self.rows(axis), {one.ranked: one.id for one in self.series}
        told = (rows.get(ids[each]) for each in opening_rows(self.summary.series, sensitive=self.sensitive))
        own = (row for row in rows.values() if row.lane is Lane.DUE or row.is_a_long_course)
        return [*filter(None, told), *(row for row in own if self.sensitive or not row.sensitive)]

    def background(self, axis: Axis) -> list[str]:
        """The ids of the rows that no window shows unasked. What was ordered or measured is never one."""
        rows = self.rows(axis).values()
        short = [row.id for row in rows if row.lane is Lane.TREATMENT and not row.is_a_long_course]
        return short + [
            one.id
            for one in self.series
            if one.ranked.importance <= 0
            and not (one.lane in (Lane.DRUGS, Lane.RESULTS) and one.items[-1].coded)
        ]

    def windows(self, axis: Axis) -> dict[str, Interval]:
        if axis not in self._windows:
            times = (keyed.note.dates.note_time for keyed in self.notes if not axis.origin)
            written = [time.start for time in times if time]
            end = None if axis.origin else self.history.patient.follow_up_end
            rows, followed = list(self.rows(axis).values()), end and min(end, self.now)
            self._windows[axis] = windows_of(rows, self.opening_rows(axis), written, followed)
        return self._windows[axis]
