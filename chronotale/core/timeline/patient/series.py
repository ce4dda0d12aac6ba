"""Groups a timeline's items by concept, so that 430 dialyses are one series."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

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


def series_keys(items: Iterable[Item]) -> list[SeriesKey]:
    """For each item, a key that it shares with the others of its series.

    Coded results go by their code and unit, since glucose in blood and in urine must not share a plot.
    A result from a note joins the coded ones of its name.
    """
    items = list(items)
    keys = list(map(_own_key, items))
    coded: dict[Hashable, dict[SeriesKey, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item, key in zip(items, keys, strict=True):
        if item.coded and item.value is not None:
            coded[coded_concept(item).identity][key].append(item)
    for at, item in enumerate(items):
        if not item.coded and item.value is not None:
            namesakes = coded[item_concept(item).identity]
            fitting = [key for key, results in namesakes.items() if _fits(item, results)]
            keys[at] = max(fitting, key=lambda key: len(namesakes[key]), default=keys[at])
    return keys


def _own_key(item: Item) -> SeriesKey:
    if item.stay:
        return item.kind, (item.stay.kind, item.stay.kind is EncounterKind.OUTPATIENT or item.label)
    if item.coded and item.kind in _RESULTS:
        event = item.coded[0]
        return item.kind, (event.code.system, event.code.code, event.unit)
    identity = item_concept(item).identity
    return item.kind, (identity, _plain(item.unit)) if item.unit else identity


def _fits(result: Item, coded: list[Item]) -> bool:
    if result.unit:
        return _plain(result.unit) == _plain(coded[0].unit or "")
    values = [item.value or 0 for item in coded[-50:]]
    return min(values) / _FURTHEST <= (result.value or 0) <= max(values) * _FURTHEST


def _plain(unit: str) -> str:
    return "".join(filter(str.isalnum, unit.lower().replace("µ", "u").replace("μ", "u"))) or unit
