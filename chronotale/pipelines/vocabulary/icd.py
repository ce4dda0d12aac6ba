"""Places each condition in ICD-10-CM, which gives it a code, its ancestors and its chronicity."""

import csv
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean

from chronotale.core.concepts.concept import Chronicity, Concept, Domain
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.core.concepts.systems import icd_file, titles
from chronotale.pipelines.vocabulary.conditions import merged_terms
from chronotale.pipelines.vocabulary.sources import Part, Row, additions, is_abbreviation, read_rows

_FINDINGS = ("R", "Z")  # the chapters of symptoms and of circumstances
# The Chronic Condition Indicator counts these as chronic for what they leave behind, but they are events.
_EVENTS = ("G45", "I21", "I22", "I26", "I46", "I60", "I61", "I62", "I63")
_RESIDUAL = re.compile(r"(?i)\bother\b|not elsewhere classified|classified elsewhere")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def build_conditions(folder: Path) -> Part:
    rows, part = read_rows(folder, "conditions"), Part()
    groups, leaders = merged_terms(rows)
    part.names = {key: term.id for key, term in leaders.items()}
    hpo = (row for row in rows if row["source"] == "hpo")
    part.as_published = {key_of(row["name"]): (row["name"], row["source_id"]) for row in hpo}
    for group in groups:
        leader, code = group[0], next((term.code for term in group if term.code), "")
        is_disease = any(term.source in ("do", "mesh") for term in group)
        chronicity = Chronicity.UNKNOWN if is_disease else Chronicity.FINDING
        part.concepts[leader.id] = Concept(leader.id, leader.name, Domain.CONDITION, code, chronicity)
        part.abbreviations |= {(short, leader.name) for term in group for short in term.abbreviations}
    namesakes = _add_icd_names(part, [row for row in rows if row["source"] == "icd10cm"])
    for name, code in additions("codes").items():
        namesakes[code] = found = part.names[key_of(name)]
        part.concepts[found] = replace(part.concepts[found], icd10=code)
    part.codes = {f"ICD10CM:{code}": concept for code, concept in namesakes.items()}
    _add_ancestors(part, namesakes)
    _add_chronicity(part)
    named = {*part.names.values(), *part.codes.values()}
    part.concepts = {id_: concept for id_, concept in part.concepts.items() if id_ in named}
    return part


def _add_icd_names(part: Part, rows: list[Row]) -> dict[str, str]:
    """Returns the concept that each code stands for. ICD's own code for a name outranks another source's."""
    included: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        included[row["source_id"].replace(".", ""), row["preferred"]].append(row["name"])
    for code, title in titles("ICD10CM").items():
        if code[0] < "S" or code.startswith(
            "U"
        ):  # later chapters repeat each title for every side and encounter
            included.setdefault((code, title), [])
    namesakes: dict[str, str] = {}
    named_by: dict[str, list[str]] = defaultdict(list)
    for (code, title), names in sorted(included.items()):
        words = key_words(_ASIDE.sub("", title))
        keys = [key_of(title), key_of(words), key_of(without(words, "sides"))]
        names = [name for name in names if not is_abbreviation(name)]
        is_residual = bool(_RESIDUAL.search(title))
        found = next(filter(None, map(part.names.get, keys)), None)
        if not (found or is_residual):
            own = (part.names.get(key_of(name)) for name in names if set(key_words(name)) <= set(words))
            found = next(filter(None, own), None)
        if not (found or is_residual) and (names or len(words) <= 5):
            found = _new_concept(part, code, _ASIDE.sub("", title))
        if found:
            namesakes[code] = part.names.setdefault(keys[1], found)
            named_by[found].append(code)
        for number, name in enumerate(names, 1):
            if key_of(name) not in part.names:
                part.names[key_of(name)] = found or _new_concept(part, code, name, f"/{number}")
            elif not (concept := part.concepts[part.names[key_of(name)]]).icd10:
                part.concepts[concept.id] = replace(concept, icd10=code)
    for found, codes in named_by.items():
        concept = part.concepts[found]
        fitting = [code for code in codes if code[:3] == concept.icd10[:3]] or codes
        part.concepts[found] = replace(
            concept, icd10=min(fitting, key=lambda code: (code[0] in "OP", len(code)))
        )
    return namesakes


def _new_concept(part: Part, code: str, name: str, suffix: str = "") -> str:
    id_ = f"ICD10CM:{code}{suffix}"
    name = re.sub(r",? unspecified$|^Unspecified ", "", " ".join(name.split()).replace(" ,", ","))
    part.concepts[id_] = Concept(id_, name, Domain.CONDITION, code)
    return id_


def _add_ancestors(part: Part, namesakes: dict[str, str]) -> None:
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

    def generality(concept: Concept) -> tuple[int, int, str]:
        return (
            -len(_scopes(concept.icd10)),
            len(_scopes(concept.icd10)[0]),
            f"{len(key_words(concept.name)):02}",
        )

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
    for id_ in parents:
        broader = [parents[id_]]
        while broader[-1] in parents:
            broader.append(parents[broader[-1]])
        part.concepts[id_] = replace(part.concepts[id_], broader=tuple(broader))


@cache
def _scopes(code: str) -> list[str]:
    """The starts of the codes that a concept with this code may take in. "Unspecified" stands for its siblings."""
    first, _, last = code.partition("-")
    if last:
        return sorted({each[:3] for each in titles("ICD10CM") if first[:3] <= each[:3] <= last[:3]}) or [
            first
        ]
    title = titles("ICD10CM").get(code, "unspecified" if code.endswith("9") else "")
    return [code[:3] if len(code) > 3 and code[3] == "9" and "nspecified" in title else code]


def _add_chronicity(part: Part) -> None:
    """A concept with no code lasts or passes as the end of its name does: "sigmoid colon cancer" as "colon cancer"."""
    for concept in part.concepts.values():
        if concept.icd10:
            part.concepts[concept.id] = replace(concept, chronicity=_chronicity(concept.icd10, concept.name))
    for concept in list(part.concepts.values()):
        words = key_words(concept.name.partition(", ")[0])
        ends = (part.names.get(key_of(words[start:])) for start in range(len(words)))
        coded = (part.concepts[end] for end in ends if end and part.concepts[end].icd10)
        if not concept.icd10 and (head := next(coded, None)):
            part.concepts[concept.id] = replace(concept, chronicity=head.chronicity)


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
