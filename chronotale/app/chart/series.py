"""Items of one concept as one series, so that 430 dialyses take one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from hashlib import blake2s
from typing import NamedTuple

from chronotale.app import wording
from chronotale.core.records import EncounterKind, EventKind
from chronotale.core.summary import RankedSeries
from chronotale.core.timeline import Basis, Item, item_concept, name_of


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


class Measure(NamedTuple):
    value: float
    unit: str | None
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Series:
    ranked: RankedSeries

    @property
    def items(self) -> Sequence[Item]:
        return self.ranked.items

    @property
    def lane(self) -> Lane:
        return LANES[self.ranked.key[0]]

    @cached_property
    def id(self) -> str:
        """For URLs, which should not spell out a diagnosis."""
        return _digest(self.ranked.key)

    @cached_property
    def name(self) -> str:
        if self.ranked.name:
            return wording.sentence_case(self.ranked.name)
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
        repeats = (
            count > 1 and not self.ranked.name and self.lane in (Lane.STAYS, Lane.PROCEDURES, Lane.RESULTS)
        )
        return wording.shortened(self.name) + f" ({self.unit})" * bool(self.unit) + f" ×{count:,}" * repeats

    def is_new(self, since: datetime | None) -> bool:
        return since is not None and all(is_new(item, since) for item in self.items)


def series_by_id(series: Sequence[Series], id_: str) -> Series | None:
    """Older URLs name a series by the words of its name, and not by its concept."""
    by_words = (one for one in series if id_ and id_ in _ids_by_words(one))
    return next((one for one in series if one.id == id_), None) or next(by_words, None)


def _ids_by_words(series: Series) -> set[str]:
    noted = {item.label: item for item in series.items if not item.coded}
    return set(map(_id_by_words, [series.items[-1], *noted.values()]))


def _id_by_words(item: Item) -> str:
    if item.stay:
        return _digest((item.kind, (item.stay.kind, wording.brief(item.label))))
    said = item_concept(item)
    words = tuple(sorted((said.concept.name if said.concept else said.key).lower().split()))
    return _digest((item.kind, (words, *said.identity[1:])))


def _digest(key: object) -> str:
    return blake2s(repr(key).encode(errors="replace"), digest_size=5).hexdigest()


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
