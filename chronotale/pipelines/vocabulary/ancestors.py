"""Places each condition under the more general ones, by its ICD-10-CM code or else by its name."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

from chronotale.core.concepts.concept import Chronicity, Concept
from chronotale.core.concepts.normalising import key_of, key_words, word_class
from chronotale.core.concepts.systems import titles
from chronotale.pipelines.vocabulary.sources import Part, additions


def add_ancestors(part: Part, namesakes: dict[str, str]) -> None:
    parents = _parents_by_code(part, namesakes)
    for concept in part.concepts.values():
        if concept.id not in parents and (parent := _parent_by_name(part, concept)):
            parents[concept.id] = parent.id
    for parent_name, names in additions("parents").items():
        for name in names.split("|"):
            parents[part.names[key_of(name)]] = part.names[key_of(parent_name)]
    for id_ in parents:
        broader = [parents[id_]]
        while broader[-1] in parents and parents[broader[-1]] not in (id_, *broader):
            broader.append(parents[broader[-1]])
        concept = part.concepts[id_]
        chronicity = concept.chronicity or part.concepts[broader[0]].chronicity
        part.concepts[id_] = replace(concept, broader=tuple(broader), chronicity=chronicity)


def _parent_by_name(part: Part, concept: Concept) -> Concept | None:
    """ "Aspiration pneumonia" is a pneumonia, and "colon adenocarcinoma" a colon cancer.

    A coded condition must also lie near its parent in ICD. For one with no code, a lasting condition's
    single word is not enough, since it has other uses, as in "ST depression".
    """
    words = key_words(concept.name.partition(", ")[0])
    keys = [key_of(words[start:]) for start in range(1, len(words))]
    if words and words[-1] in word_class("cancers"):
        keys += [key_of([word, "cancer"]) for word in words[:-1]]
    for key in keys:
        other = part.concepts.get(part.names.get(key, ""))
        if not (other and other.icd10) or other.id == concept.id:
            continue
        if concept.icd10:
            if concept.icd10[:2] == other.icd10[:2]:
                return other
        elif " " in key or other.chronicity is Chronicity.PASSING:
            return other
    return None


def _parents_by_code(part: Part, namesakes: dict[str, str]) -> dict[str, str]:
    """A parent stands at or above a concept's code, and is either that code's namesake or part of its name.

    So "heart failure" is above "systolic heart failure", and "hypertension" is not above the pulmonary kind.
    """
    keys: dict[str, list[set[str]]] = defaultdict(list)
    for key, id_ in part.names.items():
        keys[id_].append(set(key.split()))
    by_scope: dict[str, list[Concept]] = defaultdict(list)
    coded = [concept for concept in part.concepts.values() if concept.icd10 and keys[concept.id]]
    for concept in coded:
        for scope in _scopes(concept.icd10):
            by_scope[scope].append(concept)

    def generality(concept: Concept) -> tuple[int, int, int]:
        scopes = _scopes(concept.icd10)
        return -len(scopes), len(scopes[0]), len(key_words(concept.name))

    parents = {}
    for concept in coded:
        code = concept.icd10.partition("-")[0]
        above = [
            other
            for width in range(3, len(code) + 1)
            for other in by_scope.get(code[:width], ())
            if generality(other) < generality(concept)
            and (
                any(set(key_words(other.name)) < words for words in keys[concept.id])
                or (other.icd10 == code[:width] != code and namesakes.get(other.icd10) == other.id)
            )
        ]
        if above:
            parents[concept.id] = max(above, key=lambda other: (generality(other), other.id)).id
    return parents


@cache
def _scopes(code: str) -> list[str]:
    """The starts of the codes that this one takes in. An "unspecified" code stands for its siblings."""
    first, _, last = code.partition("-")
    if last:
        return sorted({each[:3] for each in titles("ICD10CM") if first[:3] <= each[:3] <= last[:3]}) or [
            first
        ]
    title = titles("ICD10CM").get(code, "unspecified" if code.endswith("9") else "")
    return [code[:3] if len(code) > 3 and code[3] == "9" and "nspecified" in title else code]
