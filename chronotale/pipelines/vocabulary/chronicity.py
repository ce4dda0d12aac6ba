"""Says whether a condition lasts, passes or is only a finding, from its place in ICD-10-CM."""

import csv
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from statistics import mean

from chronotale.core.concepts.concept import Chronicity, Concept
from chronotale.core.concepts.normalising import key_of, key_words
from chronotale.core.concepts.systems import icd_file, titles
from chronotale.pipelines.vocabulary.sources import Part, additions

_FINDINGS = ("R", "Z")  # the chapters of symptoms and of circumstances
# The Chronic Condition Indicator counts these as chronic for what they leave behind, but they are events.
_EVENTS = ("G45", "I21", "I22", "I26", "I46", "I60", "I61", "I62", "I63")


def add_chronicity(part: Part) -> None:
    for concept in part.concepts.values():
        if concept.icd10:
            part.concepts[concept.id] = replace(concept, chronicity=_chronicity(concept.icd10, concept.name))
    for concept in part.concepts.values():
        if not concept.icd10 and (found := _by_titles(concept) or _by_its_end(part, concept)):
            part.concepts[concept.id] = replace(concept, chronicity=found)
    for chronicity, names in additions("chronicity").items():
        for id_ in (part.names[key_of(name)] for name in names.split("|")):
            part.concepts[id_] = replace(part.concepts[id_], chronicity=Chronicity(chronicity))


def _by_titles(concept: Concept) -> Chronicity | None:
    """That of most of the codes whose titles hold its name."""
    holding = [_codes_by_word().get(word, set()) for word in key_words(concept.name)]
    votes = Counter(_chronicity(code, concept.name) for code in sorted(set.intersection(*holding or [set()])))
    return max(votes, key=votes.__getitem__, default=None)


def _by_its_end(part: Part, concept: Concept) -> Chronicity | None:
    """ "Sigmoid colon cancer" lasts as "colon cancer" does. A disease does not become a finding this way."""
    words = key_words(concept.name.partition(", ")[0])
    ends = (part.names.get(key_of(words[start:])) for start in range(len(words)))
    coded = (part.concepts[end].chronicity for end in ends if end and part.concepts[end].icd10)
    return next((found for found in coded if found is not Chronicity.FINDING), None)


@cache
def _codes_by_word() -> dict[str, set[str]]:
    codes = defaultdict(set)
    for code, title in titles("ICD10CM").items():
        if code[0] not in "OPVWXYZ":  # pregnancy, birth and circumstances name diseases only in passing
            for word in key_words(title.partition(" without ")[0]):
                codes[word].add(code)
    return codes


@cache
def _chronicity(code: str, name: str) -> Chronicity:
    if code.startswith(_FINDINGS):
        return Chronicity.FINDING
    codes, flags = _chronic_condition_indicator()
    first, _, last = code.partition("-")
    under = flags[bisect_left(codes, first) : bisect_left(codes, (last or first) + "~")]
    if not under:
        return _chronicity(first[:-1], name) if len(first) > 3 else Chronicity.UNKNOWN
    lasts = mean(under) >= 0.5 and not code.startswith(_EVENTS)
    return Chronicity.LASTING if lasts or name.lower().startswith("chronic") else Chronicity.PASSING


@cache
def _chronic_condition_indicator() -> tuple[list[str], list[bool]]:
    """AHRQ's word on each billable code, in the codes' order."""
    lines = icd_file("CCIR_v2023-1.csv").read_text("latin-1").splitlines()[3:]
    rows = sorted((row[0].strip("'"), row[2] == "1") for row in csv.reader(lines))
    return [code for code, _ in rows], [flag for _, flag in rows]
