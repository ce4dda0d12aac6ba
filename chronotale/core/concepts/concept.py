"""What a name or a code means."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from chronotale.core.records import Assertion, EventKind


class Domain(StrEnum):
    CONDITION = "condition"
    DRUG = "drug"


def domain_of(kind: EventKind, assertion: Assertion) -> Domain | None:
    """Where to look for an event's concept. Tests, procedures and visits have none."""
    if kind is EventKind.MEDICATION or assertion is Assertion.ALLERGY:
        return Domain.DRUG
    return Domain.CONDITION if kind is EventKind.PROBLEM else None


class Chronicity(StrEnum):
    LASTING = "lasting"  # diabetes
    PASSING = "passing"  # pneumonia, which may come again
    FINDING = "finding"  # a symptom, a sign or a circumstance
    UNKNOWN = ""


@dataclass(frozen=True, slots=True)
class Concept:
    """A condition, a drug class, or a drug: the set of its ingredients, whose ids are joined by "+"."""

    id: str
    name: str
    domain: Domain
    icd10: str = ""  # ICD-10-CM without its dot: a code, a category or a range of categories
    chronicity: Chronicity = Chronicity.UNKNOWN
    broader: tuple[str, ...] = ()  # a condition's ancestors, nearest first; a drug's ingredients and classes

    def covers(self, other: "Concept") -> bool:
        """Whether `other` is this, or a kind of it: "anticoagulant" covers apixaban."""
        return self.id == other.id or self.id in other.broader

    @property
    def is_a_class(self) -> bool:
        return self.id.startswith("CLASS:")

    @property
    def comes_in_episodes(self) -> bool:
        """As a passing illness or a symptom does, and a lasting illness or a circumstance does not."""
        return self.chronicity is Chronicity.PASSING or self.icd10.startswith("R")

    @property
    def family(self) -> str:
        """The same for any two concepts that can name one event, as "diabetes" and "type 2 diabetes" can."""
        return self.broader[-1] if self.broader and self.domain is Domain.CONDITION else self.id


def combined_id(ids: Iterable[str]) -> str:
    return "+".join(sorted({part for each in ids for part in each.split("+")}))
