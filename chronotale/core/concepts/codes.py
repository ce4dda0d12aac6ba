"""From a code to its concept: by the code where the vocabulary has it, and else by its description."""

import csv
import re
from dataclasses import replace
from functools import cache, lru_cache

from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.systems import icd_file
from chronotale.core.concepts.vocabulary import concept_by_code
from chronotale.core.records import Code

# What such a code asserts is kept apart from what it is about.
_ASSERTED = re.compile(r"(?i)^(?:(?:personal |family |past )?history of |allergy (?:status )?to )+")


@lru_cache(maxsize=1 << 16)
def concept_of_code(code: Code, domain: Domain) -> Concept | None:
    system = "ICD10CM" if code.system == "ICD10" else code.system
    known = concept_by_code(system, code.code)
    if known and known.domain is domain and system != "ICD10CM":
        return known
    if found := chosen_sense(senses(_ASSERTED.sub("", code.description), domain)):
        return found
    if domain is Domain.DRUG or system not in ("ICD9CM", "ICD10CM"):
        return None
    icd10 = code.code if system == "ICD10CM" else _icd9_to_icd10().get(code.code, "")
    return concept_by_code("ICD10CM", icd10) or _under_its_category(code, icd10)


def _under_its_category(code: Code, icd10: str) -> Concept | None:
    """A code with no concept in the vocabulary is a concept by itself, below the nearest that has one."""
    above = (concept_by_code("ICD10CM", icd10[:width]) for width in range(len(icd10) - 1, 2, -1))
    parent = next(filter(None, above), None)
    return parent and replace(
        parent,
        id=f"{code.system}:{code.code}",
        name=code.description or parent.name,
        icd10=icd10,
        broader=(parent.id, *parent.broader),
    )


@cache
def _icd9_to_icd10() -> dict[str, str]:
    """The General Equivalence Mappings, where they give one code and no choice."""
    found: dict[str, str] = {}
    for row in csv.DictReader(icd_file("icd9toicd10cmgem.csv").read_text("utf-8").splitlines()):
        found[row["icd9cm"]] = "" if row["icd9cm"] in found or row["no_map"] == "1" else row["icd10cm"]
    return found
