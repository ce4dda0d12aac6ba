"""Gives each condition its ICD-10-CM code, and adds the names that only ICD has."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from chronotale.core.concepts.concept import Chronicity, Concept, Domain
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.core.concepts.systems import titles
from chronotale.core.concepts.terms import ASIDE
from chronotale.pipelines.vocabulary.ancestors import add_ancestors
from chronotale.pipelines.vocabulary.chronicity import add_chronicity
from chronotale.pipelines.vocabulary.conditions import merged_terms, preferred_name
from chronotale.pipelines.vocabulary.sources import Part, Row, additions, is_abbreviation, read_rows

_RESIDUAL = re.compile(r"(?i)\bother\b|not elsewhere classified|classified elsewhere")
_DEFAULT = re.compile(r"(?i)\bnon(?:traumatic|rheumatic)\b|\b(?:of )?unspecified (?:site|part)\b")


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
        part.concepts[leader.id] = Concept(
            leader.id, preferred_name(group), Domain.CONDITION, code, chronicity
        )
        part.abbreviations |= {(short, leader.name) for term in group for short in term.abbreviations}
    namesakes = _add_icd_names(part, [row for row in rows if row["source"] == "icd10cm"])
    for name, code in additions("codes").items():
        namesakes[code] = found = part.names[key_of(name)]
        part.concepts[found] = replace(part.concepts[found], icd10=code)
    part.codes = {f"ICD10CM:{code}": concept for code, concept in namesakes.items()}
    add_chronicity(part)
    add_ancestors(part, namesakes)
    for name in additions("false_names")["conditions"].split("|"):
        part.names.pop(key_of(name), None)
    named = {*part.names.values(), *part.codes.values()}
    part.concepts = {id_: concept for id_, concept in part.concepts.items() if id_ in named}
    return part


def _add_icd_names(part: Part, rows: list[Row]) -> dict[str, str]:
    """Returns the concept that each code stands for. ICD's own code for a name outranks another source's."""
    included: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        included[row["source_id"].replace(".", ""), row["preferred"]].append(row["name"])
    for code, title in titles("ICD10CM").items():
        if code[0] < "S" or code.startswith("U"):  # the rest repeat a title for each side and encounter
            included.setdefault((code, title), [])
    namesakes: dict[str, str] = {}
    named_by: dict[str, list[str]] = defaultdict(list)
    plainly_named_by: dict[str, str] = {}
    for (code, title), names in sorted(included.items()):
        words = key_words(ASIDE.sub("", title))
        keys = [key_of(title), key_of(words), key_of(without(words, "sides"))]
        for name in _named_in(title):
            if (id_ := part.names.get(key_of(name))) and code[0] not in "OP":
                plainly_named_by.setdefault(id_, code)
        names = [name for name in names if not is_abbreviation(name)]
        is_residual = bool(_RESIDUAL.search(title))
        found = next(filter(None, map(part.names.get, keys)), None)
        if not (found or is_residual):
            own = (part.names.get(key_of(name)) for name in names if set(key_words(name)) <= set(words))
            found = next(filter(None, own), None)
        if not (found or is_residual) and (names or len(words) <= 5):
            found = _new_concept(part, code, ASIDE.sub("", title))
        if found:
            namesakes[code] = part.names.setdefault(keys[1], found)
            named_by[found].append(code)
        for number, name in enumerate(names, 1):
            if key_of(name) not in part.names:
                part.names[key_of(name)] = found or _new_concept(part, code, name, f"/{number}")
            elif not (concept := part.concepts[part.names[key_of(name)]]).icd10:
                part.concepts[concept.id] = replace(concept, icd10=code)
    for found, code in plainly_named_by.items():
        part.concepts[found] = replace(part.concepts[found], icd10=part.concepts[found].icd10 or code)
    for found, codes in named_by.items():
        concept = part.concepts[found]
        fitting = [code for code in codes if code[:3] == concept.icd10[:3]] or codes
        best = min(fitting, key=lambda code: (code[0] in "OP", len(code), not code.endswith("9")))
        part.concepts[found] = replace(concept, icd10=best)
    return namesakes


def _named_in(title: str) -> list[str]:
    """What a title comes down to: "Hypo-osmolality and hyponatremia" is the code for each of the two."""
    head = _DEFAULT.sub("", ASIDE.sub("", title)).partition(" without ")[0]
    return [] if _RESIDUAL.search(head) else [head, *(head.split(" and ") if head.count(" ") == 2 else ())]


def _new_concept(part: Part, code: str, name: str, suffix: str = "") -> str:
    id_ = f"ICD10CM:{code}{suffix}"
    name = re.sub(
        r",? unspecified$| of unspecified site|^Unspecified ", "", " ".join(name.split()).replace(" ,", ",")
    )
    part.concepts[id_] = Concept(id_, name, Domain.CONDITION, code)
    return id_
