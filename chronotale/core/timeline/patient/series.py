"""Groups a timeline's items by concept, so that 430 dialyses are one series."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime

from chronotale.core.concepts.qualified import QualifiedConcept
from chronotale.core.records import EncounterKind, EventKind
from chronotale.core.timeline.patient.coded import coded_concept
from chronotale.core.timeline.patient.items import Item
from chronotale.core.timeline.patient.note_mentions import mention_concept

SeriesKey = tuple[EventKind, Hashable]
_RESULTS = (EventKind.TEST, EventKind.OTHER)
_FURTHEST = 10  # how many times beyond a test's coded values a result with no unit may lie


def item_concept(item: Item) -> QualifiedConcept:
    if item.coded or item.stay:
        return coded_concept(item)
    mentions = (source.mention for source in item.sources)
    return mention_concept(next(each for each in mentions if (each.label or each.text) == item.label))


class SeriesIndex:
    """It remembers the series of each item that it has seen, so that asking again is quick."""

    def __init__(self) -> None:
        self._numbers: dict[SeriesKey, int] = {}
        self._by_item: dict[int, int] = {}  # by `id`, as an item is slow to hash
        self._items: list[Item] = []  # kept, so that no other gets one of their ids

    def series(self, items: Sequence[Item]) -> dict[SeriesKey, list[Item]]:
        """Each keeps the order of the items.

        Coded results go by their code and unit, since glucose in blood and in urine must not share a plot.
        A result from a note joins the coded ones of its name.
        """
        by_number: dict[int, list[Item]] = defaultdict(list)
        if len(self._items) > 2 * len(items):  # most are of earlier versions of the record
            self._items, self._by_item = [], {}
        for item, number in zip(items, map(self._by_item.get, map(id, items)), strict=True):
            by_number[self._number(item) if number is None else number].append(item)
        keys = list(self._numbers)
        return _with_noted_results({keys[number]: own for number, own in by_number.items()})

    def _number(self, item: Item) -> int:
        self._items.append(item)
        number = self._by_item[id(item)] = self._numbers.setdefault(series_key(item), len(self._numbers))
        return number


def of_kind(series: Mapping[SeriesKey, Sequence[Item]], kind: EventKind) -> list[Item]:
    return [item for key, own in series.items() if key[0] is kind for item in own]


def _with_noted_results(series: dict[SeriesKey, list[Item]]) -> dict[SeriesKey, list[Item]]:
    coded: dict[Hashable, list[list[Item]]] = defaultdict(list)
    for own in series.values():
        if own[-1].coded and own[-1].value is not None:
            coded[coded_concept(own[-1]).identity].append(own)
    for own in [own for key, own in series.items() if key[0] in _RESULTS and not own[0].coded]:
        for item in [item for item in own if item.value is not None]:
            fitting = (results for results in coded[item_concept(item).identity] if _fits(item, results))
            if results := max(fitting, key=len, default=None):
                own.remove(item)
                insort(results, item, key=lambda each: each.earliest or each.latest or datetime.max)
    return {key: own for key, own in series.items() if own}


def series_key(item: Item) -> SeriesKey:
    if item.stay:
        return item.kind, (item.stay.kind, item.stay.kind is EncounterKind.OUTPATIENT or item.label)
    if item.coded and item.kind in _RESULTS:
        event = item.coded[0]
        return item.kind, (event.code.system, event.code.code, event.unit)
    identity = item_concept(item).identity
    return item.kind, (identity, _plain(item.unit)) if item.unit else identity


def _fits(result: Item, coded: list[Item]) -> bool:
    if result.unit:
        return _plain(result.unit) == _plain(next(filter(None, (item.unit for item in coded)), ""))
    values = [item.value or 0 for item in coded[-50:]]
    return min(values) / _FURTHEST <= (result.value or 0) <= max(values) * _FURTHEST


def _plain(unit: str) -> str:
    return "".join(filter(str.isalnum, unit.lower().replace("µ", "u").replace("μ", "u"))) or unit
