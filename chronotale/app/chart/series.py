"""Items of one concept as one series, so that 430 dialyses take one row."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from hashlib import blake2s
from typing import NamedTuple

from chronotale.app import wording
from chronotale.core.records import DrugStatus, Encounter, EncounterKind, EventKind
from chronotale.core.timeline import Basis, Item, Timing, name_of, series_keys


class Lane(StrEnum):
    STAYS = "stays"
    PROBLEMS = "problems"
    DRUGS = "drugs"
    PROCEDURES = "procedures"
    RESULTS = "results"
    NOTES = "notes"


LANES = {
    EventKind.ENCOUNTER: Lane.STAYS,
    EventKind.PROBLEM: Lane.PROBLEMS,
    EventKind.MEDICATION: Lane.DRUGS,
    EventKind.PROCEDURE: Lane.PROCEDURES,
    EventKind.TEST: Lane.RESULTS,
    EventKind.OTHER: Lane.RESULTS,
}
_ENOUGH_TO_WEIGH = 200  # the latest items of a series


class Measure(NamedTuple):
    value: float
    unit: str | None
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Series:
    id: str  # for URLs, which should not spell out a diagnosis
    lane: Lane
    items: Sequence[Item]

    @cached_property
    def name(self) -> str:
        last = next((item for item in reversed(self.items) if item.basis is Basis.CODED), None)
        if last is None:
            if self.is_measured:
                return wording.sentence_case(self.items[0].sources[0].mention.text)
            return wording.sentence_case(min((item.label for item in self.items), key=len))
        if last.stay:
            return "Visits" if last.stay.kind is EncounterKind.OUTPATIENT else wording.brief(last.label)
        return wording.brief(name_of(last.coded[-1].code))

    @cached_property
    def is_measured(self) -> bool:
        return self.lane is Lane.RESULTS and any(measure_of(item) for item in self.items)

    @property
    def unit(self) -> str | None:
        return next(filter(None, (item.unit for item in self.items)), None) if self.is_measured else None

    @property
    def label(self) -> str:
        """A diagnosis that is billed again has not happened again, so it is not counted."""
        count = len(self.items)
        repeats = count > 1 and self.lane in (Lane.STAYS, Lane.PROCEDURES, Lane.RESULTS)
        return wording.shortened(self.name) + f" ({self.unit})" * bool(self.unit) + f" ×{count:,}" * repeats

    @cached_property
    def weight(self) -> float:
        """How much the record makes of it, to compare within a lane."""
        return math.fsum(map(_weight, self.items[-_ENOUGH_TO_WEIGH:]))

    def is_new(self, since: datetime | None) -> bool:
        return since is not None and all(is_new(item, since) for item in self.items)


def series_of(items: Iterable[Item]) -> list[Series]:
    """Only what happened to this patient. Each series keeps the order of the items."""
    groups: dict[tuple[EventKind, Hashable], list[Item]] = defaultdict(list)
    happened = [item for item in items if item.assertion.happened]
    for item, key in zip(happened, series_keys(happened), strict=True):
        groups[(item.kind, _stay_key(item.stay, item.label)) if item.stay else key].append(item)
    return [
        Series(blake2s(repr(key).encode(errors="replace"), digest_size=5).hexdigest(), LANES[key[0]], group)
        for key, group in groups.items()
    ]


def is_new(item: Item, since: datetime) -> bool:
    return item.known is not None and item.known > since


def measure_of(item: Item) -> Measure | None:
    if item.value is None:
        return None
    low, high = (item.coded[0].low, item.coded[0].high) if item.coded else (None, None)
    return Measure(item.value, item.unit, low, high)


def side_of_range(result: Measure) -> int:
    """1 above its reference range, -1 below it, else 0."""
    above = result.high is not None and result.value > result.high
    return 1 if above else -1 if result.low is not None and result.value < result.low else 0


def _stay_key(stay: Encounter, label: str) -> Hashable:
    return stay.kind, stay.kind is EncounterKind.OUTPATIENT or wording.brief(label)


def _weight(item: Item) -> float:
    """What a doctor chose to write about, or what is amiss, outweighs what is merely frequent."""
    if item.stay:
        return 4 if item.stay.kind in (EncounterKind.INPATIENT, EncounterKind.INTENSIVE_CARE) else 0.5
    weight = 0.0 if item.kind is EventKind.ENCOUNTER else 0.5 * len(item.sources)
    if item.timing is Timing.CODED:
        return weight + sum(5 if event.principal else 1 for event in item.coded)
    if result := measure_of(item):
        return weight + (1 if side_of_range(result) else 0.2)
    if item.status is DrugStatus.INPATIENT_ONLY:
        return weight + 0.2
    return weight + (5 if item.status in (DrugStatus.ACTIVE, DrugStatus.HELD) else len(item.coded))
