"""Clusters the mentions of one concept, and joins each cluster to the coded event that it describes."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from chronotale.core.intervals import Interval
from chronotale.core.records import DrugStatus, Encounter, EventKind
from chronotale.core.timeline.patient.cluster_items import cluster_item
from chronotale.core.timeline.patient.clusters import Cluster
from chronotale.core.timeline.patient.items import Item, Timing
from chronotale.core.timeline.patient.note_mentions import NoteMention, whole_days

_BEFORE_A_VISIT = timedelta(days=14)  # how long before its visit an illness that is billed may have begun
_MOST_CANDIDATES = 24  # coded items weighed for a mention: the latest that could be meant
_NEIGHBOURS = 8  # and uncoded ones: the nearest in time


class Merged(NamedTuple):
    joined: dict[int, Item]  # coded items with their new sources, by their position among all coded items
    uncoded: list[Item]


class CodedIndex:
    """The coded items of one name, found by time."""

    def __init__(
        self, items: Sequence[Item], positions: Sequence[int], stays: Mapping[str, Encounter]
    ) -> None:
        self.items = items
        self._windows = sorted((*_window(items[position], stays), position) for position in positions)
        self._furthest = list(accumulate((end for _, end, _ in self._windows), max))

    def within(self, window: Interval) -> Iterator[int]:
        left = _MOST_CANDIDATES
        for at in range(bisect_left(self._windows, (window.end,)) - 1, -1, -1):
            if not left or self._furthest[at] <= window.start:
                return
            _, end, position = self._windows[at]
            if end > window.start:
                left -= 1
                yield position


def merge(mentions: Sequence[NoteMention], coded: CodedIndex) -> Merged:
    """The most exactly dated mentions go first, so that a vague one cannot bridge two events."""
    around: dict[int, Cluster] = {}
    uncoded = _Uncoded()
    copied: dict[tuple[str, str], Cluster] = {}
    for note_mention in sorted(mentions, key=_exactness):
        passage = note_mention.passage
        cluster = copied.get(passage) if passage else None
        if cluster is None or note_mention.source.note_id in cluster.notes:
            candidates = [
                around.get(position) or around.setdefault(position, Cluster.around(coded.items[position]))
                for position in coded.within(note_mention.window)
            ]
            fitting = [cluster for cluster in candidates if cluster.takes(note_mention)]
            fitting = fitting or [
                cluster for cluster in uncoded.near(note_mention) if cluster.takes(note_mention)
            ]
            if len(fitting) > 1:
                fitting.sort(key=lambda cluster: cluster.rank(note_mention))
            cluster = fitting[-1] if fitting else uncoded.new(note_mention)
        cluster.add(note_mention)
        if passage:
            copied.setdefault(passage, cluster)
    joined = {position: cluster_item(cluster) for position, cluster in around.items() if cluster.mentions}
    return Merged(joined, [cluster_item(cluster) for cluster in uncoded.all])


def _exactness(note_mention: NoteMention) -> tuple[timedelta, datetime]:
    return (
        note_mention.date.end - note_mention.date.start if note_mention.date else timedelta.max,
        note_mention.written,
    )


class _Uncoded:
    """Clusters with no coded item, kept so that a denial in each of 300 notes is not weighed against all."""

    def __init__(self) -> None:
        self.all: list[Cluster] = []
        self._by_time: list[tuple[datetime, int]] = []
        self._by_encounter: dict[str, list[int]] = {}

    def new(self, note_mention: NoteMention) -> Cluster:
        insort(self._by_time, (note_mention.sort_time, len(self.all)))
        self._by_encounter.setdefault(note_mention.encounter, []).append(len(self.all))
        self.all.append(Cluster(note_mention.concept))
        return self.all[-1]

    def near(self, note_mention: NoteMention) -> Sequence[Cluster]:
        if len(self.all) <= _NEIGHBOURS:
            return self.all
        at = bisect_left(self._by_time, (note_mention.sort_time,))
        near = {index for _, index in self._by_time[max(0, at - _NEIGHBOURS // 2) : at + _NEIGHBOURS // 2]}
        near.update(self._by_encounter.get(note_mention.encounter, ())[-_NEIGHBOURS:])
        return [self.all[index] for index in sorted(near)]


def _window(item: Item, stays: Mapping[str, Encounter]) -> tuple[datetime, datetime]:
    """The time in which a note could date a coded item."""
    start, end = item.earliest or datetime.min, item.latest or datetime.max
    if item.timing is Timing.CODED:
        stay = stays.get(item.coded[-1].encounter_id or "")
        start = max(start, datetime.min + _BEFORE_A_VISIT) - _BEFORE_A_VISIT
        return start, max(end, stay.end.end) if stay and stay.end else end
    standing = item.status in (DrugStatus.ACTIVE, DrugStatus.HELD)
    if item.kind is EventKind.MEDICATION and item.earliest and not (item.latest or standing):
        return start, whole_days(start, start).end  # a missing end does not mean ongoing
    return start, end
