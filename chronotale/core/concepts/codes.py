"""From a code to its concept, by the code itself and by its description.

A condition's code that the vocabulary lacks is a concept by itself, below the nearest one that it has.
"""

import csv
import re
import tomllib
from dataclasses import replace
from functools import cache, lru_cache
from os.path import commonprefix

from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.linking import general_condition, kind_of_condition, senses
from chronotale.core.concepts.normalising import FOLDER
from chronotale.core.concepts.systems import icd_file
from chronotale.core.concepts.vocabulary import concept_by_code
from chronotale.core.records import Code

# What such a code asserts is kept apart from what it is about.
_ASSERTED = re.compile(r"(?i)^(?:(?:personal |family |past )?history of |allergy (?:status )?to )+")


@lru_cache(maxsize=1 << 16)
def concept_of_code(code: Code, domain: Domain) -> Concept | None:
    is_icd = code.system in ("ICD9CM", "ICD10CM", "ICD10")
    if not is_icd and (known := concept_by_code(code.system, code.code)) and known.domain is domain:
        return known
    name = _ASSERTED.sub("", code.description)
    named = chosen_sense(senses(name, domain))
    if domain is Domain.DRUG:
        return named
    icd10, is_exact = (
        _icd9_to_icd10().get(code.code, ("", False)) if code.system == "ICD9CM" else (code.code, True)
    )
    above = (concept_by_code("ICD10CM", icd10[:width]) for width in range(len(icd10) * is_icd, 2, -1))
    placed = next(filter(None, above), None)
    # A title can say less than its code, as "Diabetes with ketoacidosis, type II" does up to its comma.
    says_less = named and placed and named.id in placed.broader
    # Or it can lose a word that matters, as "Other secondary pulmonary hypertension" does.
    is_elsewhere = named and placed and name.startswith("Other ") and named.icd10[:2] != icd10[:2]
    if named and not (says_less or is_elsewhere):
        return named
    if placed and is_exact and placed == concept_by_code("ICD10CM", icd10):
        return placed
    parent = placed or general_condition(name)
    if parent and not is_icd:
        return kind_of_condition(name, parent)
    return parent and replace(
        parent,
        id=f"{code.system}:{code.code}",
        name=name or parent.name,
        icd10=icd10 if placed else "",
        broader=(parent.id, *parent.broader),
    )


def is_coded_by(concept: Concept, code: Code) -> bool:
    """Whether the code names it, a kind of it, or an illness that it has complicated."""
    pattern = _complications().get(concept.id, {}).get(code.system)
    found = concept_of_code(code, concept.domain)
    return bool((found and concept.covers(found)) or (pattern and re.match(pattern, code.code)))


@cache
def _complications() -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / "complications.toml").read_text("utf-8"))


@cache
def _icd9_to_icd10() -> dict[str, tuple[str, bool]]:
    """By the General Equivalence Mappings: what all its matches begin with, and whether that is exact."""
    found: dict[str, tuple[str, bool]] = {}
    for row in csv.DictReader(icd_file("icd9toicd10cmgem.csv").read_text("utf-8").splitlines()):
        if earlier := found.get(row["icd9cm"]):
            found[row["icd9cm"]] = commonprefix([earlier[0], row["icd10cm"]]), False  # noqa: RUF071
        elif row["no_map"] == "0":
            found[row["icd9cm"]] = row["icd10cm"], row["approximate"] == "0"
    return found
