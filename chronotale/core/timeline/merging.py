"""A patient's timeline: mentions of one event become one item, which joins the coded event that it describes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate

from chronotale.core.intervals import Interval
from chronotale.core.records import Assertion, DrugStatus, Encounter, EventKind, History
from chronotale.core.timeline.clusters import Cluster
from chronotale.core.timeline.coded import coded_items, coded_term
from chronotale.core.timeline.items import Item, Timing
from chronotale.core.timeline.known import TaggedNotes, known_on, record_end
from chronotale.core.timeline.summing import summed
from chronotale.core.timeline.tellings import Telling, tellings, whole_days

# Only what has the same name, and of which the same is claimed, can be one event.
_Key = tuple[frozenset[str], Assertion]
_BEFORE_A_VISIT = timedelta(days=14)  # how long before its visit an illness that is billed may have begun
_MOST_CANDIDATES = 12  # coded events weighed for a mention: the latest that could be meant


def build_timeline(history: History, notes: TaggedNotes, as_known_on: datetime | None = None) -> list[Item]:
    """Items in time order, and the unplaced ones last."""
    if as_known_on:
        history, notes = known_on(history, notes, as_known_on)
    stays = {stay.id: stay for stay in history.encounters}
    told: dict[_Key, list[Telling]] = defaultdict(list)
    for note, tagging in notes:
        for telling in tellings(note, tagging, stays.get(note.encounter_id or "")):
            told[_key(telling.term.name, telling.mention.assertion)].append(telling)
    items: list[Item] = []
    coded: dict[_Key, list[Item]] = defaultdict(list)
    for item in coded_items(history, as_known_on or record_end(history, notes)):
        key = _key(coded_term(item).name, item.assertion)
        (coded[key] if key in told else items).append(item)
    for key, its_tellings in told.items():
        items += _merged(its_tellings, _Coded(coded[key], stays))
    return sorted(items, key=lambda item: item.earliest or item.latest or datetime.max)


def _key(name: frozenset[str], assertion: Assertion) -> _Key:
    return name, Assertion.PRESENT if assertion is Assertion.HISTORICAL else assertion


def _window(item: Item, stays: dict[str, Encounter]) -> tuple[datetime, datetime]:
    """The time in which a note could place a coded item."""
    start, end = item.earliest or datetime.min, item.latest or datetime.max
    if item.timing is Timing.CODED:
        stay = stays.get(item.coded[-1].encounter_id or "")
        start = max(start, datetime.min + _BEFORE_A_VISIT) - _BEFORE_A_VISIT
        return start, max(end, stay.end.end) if stay and stay.end else end
    standing = item.status in (DrugStatus.ACTIVE, DrugStatus.HELD)
    if item.kind is EventKind.MEDICATION and item.earliest and not (item.latest or standing):
        return start, whole_days(start, start).end  # a missing end does not mean ongoing
    return start, end


class _Coded:
    """The coded items of one name, found by time. Few of them are ever mentioned, so clusters are made late."""

    def __init__(self, items: list[Item], stays: dict[str, Encounter]) -> None:
        placed = sorted(((_window(item, stays), item) for item in items), key=lambda pair: pair[0][0])
        self._windows = [window for window, _ in placed]
        self._items = [item for _, item in placed]
        self._furthest = list(accumulate((end for _, end in self._windows), max))
        self._clusters: dict[int, Cluster] = {}

    def within(self, sought: Interval) -> Iterator[Cluster]:
        left = _MOST_CANDIDATES
        for at in range(bisect_left(self._windows, (sought.end,)) - 1, -1, -1):
            if not left or self._furthest[at] <= sought.start:
                return
            if self._windows[at][1] > sought.start:
                if at not in self._clusters:
                    self._clusters[at] = Cluster.around(self._items[at])
                left -= 1
                yield self._clusters[at]

    def items(self) -> Iterator[Item]:
        for at, item in enumerate(self._items):
            cluster = self._clusters.get(at)
            yield summed(cluster) if cluster and cluster.told else item


def _merged(told: list[Telling], coded: _Coded) -> Iterator[Item]:
    """The most exactly dated mentions go first, so that a vague one cannot bridge two events."""
    uncoded: list[Cluster] = []
    copied: dict[tuple[str, str], tuple[str, Cluster]] = {}
    for telling in sorted(
        told, key=lambda t: (t.date is None, t.date and t.date.end - t.date.start, t.written)
    ):
        passage = telling.passage
        if passage and passage in copied and copied[passage][0] != telling.source.note_id:
            cluster = copied[passage][1]
        else:
            candidates = [*coded.within(telling.sought), *uncoded[-_MOST_CANDIDATES:]]
            fitting = [cluster for cluster in candidates if cluster.takes(telling)]
            if not fitting:
                uncoded.append(Cluster(telling.term))
            cluster = max(fitting, key=lambda cluster: cluster.rank(telling)) if fitting else uncoded[-1]
        cluster.add(telling)
        if passage:
            copied.setdefault(passage, (telling.source.note_id, cluster))
    yield from coded.items()
    yield from map(summed, uncoded)
