"""Items of one concept as one series, so that 430 dialyses take one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from hashlib import blake2s

from chronotale.app import clinical_names, wording
from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.records import EncounterKind, EventKind
from chronotale.core.summary import RankedSeries
from chronotale.core.timeline import Basis, Item, item_concept, name_of

_NAMED_FROM = 200  # items


class Lane(StrEnum):
    STAYS = "stays"
    PROBLEMS = "problems"
    DRUGS = "drugs"
    TREATMENT = "treatment"
    PROCEDURES = "procedures"
    DUE = "due"
    RESULTS = "results"


LANES = {
    EventKind.ENCOUNTER: Lane.STAYS,
    EventKind.PROBLEM: Lane.PROBLEMS,
    EventKind.MEDICATION: Lane.DRUGS,
    EventKind.PROCEDURE: Lane.PROCEDURES,
    EventKind.TEST: Lane.RESULTS,
    EventKind.OTHER: Lane.RESULTS,
}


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
        return digest(self.ranked.key)

    @cached_property
    def name(self) -> str:
        if self.ranked.name:
            return wording.sentence_case(self.ranked.name)
        concept = item_concept(self.items[-1]).concept
        if concept and self.lane is Lane.DRUGS:
            return wording.sentence_case(concept.name)
        coded = [item for item in self.items[-_NAMED_FROM:] if item.basis is Basis.CODED]
        if not coded:
            if self.is_measured:
                return wording.sentence_case(self.items[0].sources[0].mention.text)
            return wording.sentence_case(min((item.label for item in self.items), key=len))
        if stay := coded[-1].stay:
            diagnosis = chosen_sense(senses(coded[-1].label, Domain.CONDITION))
            return (
                "Visits"
                if stay.kind is EncounterKind.OUTPATIENT
                else clinical_names.plain_name(coded[-1].label, diagnosis)
            )
        names = {
            clinical_names.plain_name(name, concept)
            for name in {name_of(item.coded[-1].code) for item in coded}
        }
        # No one of several names may stand for the others.
        return (
            clinical_names.brief(concept.name) if concept and len(names) > 1 else min(sorted(names), key=len)
        )

    @property
    def is_a_stay(self) -> bool:
        """In hospital, as coded or as a note tells. Intensive care lies within one."""
        if stay := self.items[-1].stay:
            return stay.kind is EncounterKind.INPATIENT
        identity = self.ranked.key[1]
        return self.lane is Lane.STAYS and isinstance(identity, tuple) and identity[0] == "stay"

    @cached_property
    def is_measured(self) -> bool:
        return self.lane is Lane.RESULTS and any(item.value is not None for item in self.items)

    @property
    def unit(self) -> str | None:
        return next(filter(None, (item.unit for item in self.items)), None) if self.is_measured else None


def series_by_id(series: Sequence[Series], id_: str) -> Series | None:
    """Older URLs name a series by the words of its name, and not by its concept."""
    by_words = (one for one in series if id_ and id_ in _ids_by_words(one))
    return next((one for one in series if one.id == id_), None) or next(by_words, None)


def _ids_by_words(series: Series) -> set[str]:
    noted = {item.label: item for item in series.items if not item.coded}
    return set(map(_id_by_words, [series.items[-1], *noted.values()]))


def _id_by_words(item: Item) -> str:
    if item.stay:
        return digest((item.kind, (item.stay.kind, clinical_names.brief(item.label))))
    said = item_concept(item)
    words = tuple(sorted((said.concept.name if said.concept else said.key).lower().split()))
    return digest((item.kind, (words, *said.identity[1:])))


def digest(key: object) -> str:
    return blake2s(repr(key).encode(errors="replace"), digest_size=5).hexdigest()
