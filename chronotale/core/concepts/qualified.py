"""A concept with the site, side and figures that a label adds. Events are merged on it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from chronotale.core.concepts.concept import Chronicity, Concept, Domain
from chronotale.core.concepts.linking import general_condition, kind_of_condition
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.core.concepts.terms import ASIDE, take_terms, word_list
from chronotale.core.concepts.vocabulary import concept_by_key
from chronotale.core.text.phrases import read_table, words_of

# What follows says how, why or with what, and not which event.
_TAIL = re.compile(r",\s| (?:with|without|due to|associated with|in serum|in blood|by) ")


@dataclass(frozen=True, slots=True)
class QualifiedConcept:
    concept: Concept | None
    key: str  # the same for all that can be one event: the concept's family, or else the label's own words
    chronicity: Chronicity
    sites: frozenset[str]  # those that the concept does not imply
    sides: frozenset[str]
    figures: tuple[float, ...]  # a dose or a result
    is_vague: bool = False  # as "pain" or "biopsy" is with no site
    happens_once: bool = False  # on one side, as a nephrectomy does

    @property
    def identity(self) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        """Equal for two names of the very same thing."""
        name = self.concept.id if self.concept else self.key
        return name, tuple(sorted(self.sites)), tuple(sorted(self.sides))

    def may_be(self, other: Self) -> bool:
        """Whether two with one key agree. One may say less than the other."""
        if (self.sides and other.sides and self.sides != other.sides) or self.is_vague != other.is_vague:
            return False
        if self.concept and other.concept and self.concept.id != other.concept.id:
            return self.concept.covers(other.concept) or other.concept.covers(self.concept)
        return self.sites <= other.sites or other.sites <= self.sites

    def together_with(self, other: Self) -> Self:
        """All that either says."""
        narrower = other if self.concept and other.concept and self.concept.covers(other.concept) else self
        sites, sides = self.sites | other.sites, self.sides | other.sides
        return replace(narrower, sites=sites, sides=sides, figures=self.figures or other.figures)


@lru_cache(maxsize=1 << 16)
def qualified(label: str, concept: Concept | None, domain: Domain | None) -> QualifiedConcept:
    text = label.lower()
    text = next((name for name, how in read_table("terms")["described"].items() if re.match(how, text)), text)
    head, *tail = _TAIL.split(ASIDE.sub(" ", text))
    sides, words = take_terms(words_of(head), "sides")
    if tail and not sides and ", " in text:  # "Fracture of carpal bone, left wrist"
        sides, _ = take_terms(words_of(tail[0]), "sides")
    figures = tuple(float(word) for word in words if word[0].isdecimal())
    general = general_condition(head) if domain is Domain.CONDITION and not concept else None
    if general and general.chronicity in (Chronicity.LASTING, Chronicity.PASSING):
        concept = kind_of_condition(head, general)
    if concept:
        sites = _added_sites(words, concept)
        is_vague = not sites and not word_list("vague").isdisjoint(map(key_of, (concept.name, head)))
        return QualifiedConcept(
            concept, concept.family, concept.chronicity, sites, frozenset(sides), figures, is_vague
        )
    once, words = take_terms(words, "once")
    terms, words = take_terms(words, "synonyms")
    places, words = take_terms(words, "sites")
    others = key_words(" ".join(word for word in words if word.isalpha() and word not in word_list("filler")))
    name = {*once, *terms, *others} or set(places) or {text}
    return QualifiedConcept(
        None,
        " ".join(sorted(name)),
        general.chronicity if general else Chronicity.UNKNOWN,
        frozenset(places),
        frozenset(sides),
        figures,
        is_vague=not places and name <= word_list("vague"),
        happens_once=bool(once) and not others,
    )


def _added_sites(words: list[str], concept: Concept) -> frozenset[str]:
    """The calf of "calf cellulitis", but not the heart of "heart attack"."""
    sites, rest = take_terms(words, "sites")
    bare = without(key_words(" ".join(rest)), "severity", "positions", "course")
    if not sites or concept_by_key(key_of(bare), concept.domain) != concept:
        return frozenset()
    return frozenset(sites).difference(take_terms(words_of(concept.name), "sites")[0])
