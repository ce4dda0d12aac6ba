"""What a source says about patients.

Every fact has two times: when it happened, and when it became known. A fact may be seen at time t
if `known <= t`. Ids are the source's own.
"""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from chronotale.core.intervals import Moment

CODE_STATUS = "CODE_STATUS"  # the system of orders about resuscitation, whose text says what was ordered


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


class EventKind(StrEnum):
    PROBLEM = "problem"
    MEDICATION = "medication"
    PROCEDURE = "procedure"
    TEST = "test"
    ENCOUNTER = "encounter"
    OTHER = "other"  # coded events only


class Assertion(StrEnum):
    """What is claimed of an event. Only PRESENT and HISTORICAL happened to this patient."""

    PRESENT = "present"
    NEGATED = "negated"
    POSSIBLE = "possible"
    CONDITIONAL = "conditional"
    PLANNED = "planned"
    HISTORICAL = "historical"
    SOMEONE_ELSE = "someone_else"
    ALLERGY = "allergy"

    @cached_property
    def happened(self) -> bool:
        return self in (Assertion.PRESENT, Assertion.HISTORICAL)


class DrugStatus(StrEnum):
    ACTIVE = "active"
    HELD = "held"
    STOPPED = "stopped"
    COMPLETED = "completed"  # its course ran out
    INPATIENT_ONLY = "inpatient_only"
    UNKNOWN = "unknown"


class EncounterKind(StrEnum):
    INPATIENT = "inpatient"
    INTENSIVE_CARE = "intensive_care"
    EMERGENCY = "emergency"
    OUTPATIENT = "outpatient"
    OTHER = "other"


class Provenance(NamedTuple):
    """Where a stored fact came from."""

    import_number: int
    file: str | None  # from the imported file or folder down. None if it was not kept, or there was none
    row: int | None

    def __str__(self) -> str:
        place = [self.file, *([f"row {self.row:,}"] if self.row else [])] if self.file else []
        return ", ".join([*place, f"import {self.import_number}"])


@dataclass(frozen=True, slots=True, kw_only=True)
class Patient:
    id: str
    name: str | None = None
    sex: Sex | None = None
    born: Moment | None = None
    died: Moment | None = None
    followed_until: datetime | None = None  # where the source says how long it kept watch
    synthetic: bool = False
    mrn: str | None = None

    @property
    def follow_up_end(self) -> datetime | None:
        """A source may keep watch beyond a death, but the record ends there."""
        until = self.followed_until
        return min(until, self.died.known) if until and self.died else until


@dataclass(frozen=True, slots=True, kw_only=True)
class Encounter:
    """A stay or a visit. Its start and its end each become known as they happen."""

    patient_id: str
    id: str
    kind: EncounterKind
    start: Moment
    end: Moment | None = None  # unknown, which does not mean ongoing
    description: str | None = None
    ended_in_death: bool = False
    part_of: str | None = None  # the id of the admission that an intensive care stay lies in
    provenance: Provenance | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Code:
    """A code in a system, such as ICD9CM, ICD10CM, ICD9PROC, ICD10PCS, SNOMED, LOINC, RXNORM or NDC.

    ICD codes are written without their dot.
    """

    system: str
    code: str
    description: str


UNDATED_DEATH = Code("SNOMED", "419099009", "Dead (date not recorded)")


@dataclass(frozen=True, slots=True, kw_only=True)
class CodedEvent:
    patient_id: str
    kind: EventKind
    code: Code
    time: Moment | None  # None where the source gives none
    known: datetime | None  # None for what holds from the start of the record
    end: Moment | None = None  # becomes known as it happens, and never before `known`
    group: Code | None = None  # what the code rolls up to
    encounter_id: str | None = None
    assertion: Assertion = Assertion.PRESENT
    billing: bool = False  # says when something was coded, not when it began
    principal: bool = False  # its stay's principal diagnosis
    status: DrugStatus | None = None
    value: float | None = None
    text: str | None = None  # a result or a dose in words
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None  # why a drug was stopped or held
    since: datetime | None = None  # when the record came to say this, if it first said otherwise or nothing
    until: datetime | None = None  # when it was corrected or withdrawn, for a version that no longer stands
    provenance: Provenance | None = field(default=None, compare=False)

    @property
    def known_since(self) -> datetime | None:
        """When this version of it became known."""
        return max(self.since, self.known or self.since) if self.since else self.known


@dataclass(frozen=True, slots=True, kw_only=True)
class NoteDates:
    """The times that a note's relative phrases count from."""

    note_time: Moment | None = None
    admitted: Moment | None = None
    discharged: Moment | None = None
    born: Moment | None = None
    last_discharged: Moment | None = None  # from the stay before, for a note that belongs to no stay


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    patient_id: str
    id: str
    text: str
    dates: NoteDates = NoteDates()
    title: str | None = None
    encounter_id: str | None = None
    provenance: Provenance | None = field(default=None, compare=False)


Record = Patient | Encounter | CodedEvent | Note


class Superseded(NamedTuple):
    """A version that stood until its source corrected or withdrew it."""

    record: Patient | Encounter | CodedEvent
    until: datetime


@dataclass(frozen=True, slots=True)
class History:
    """A patient with all their stays and coded events, each in time order."""

    patient: Patient
    encounters: tuple[Encounter, ...]
    events: tuple[CodedEvent, ...]
    superseded: tuple[Superseded, ...] = ()  # the oldest first
