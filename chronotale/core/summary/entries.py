"""The types of a summary. Each entry keeps the evidence that decided it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from chronotale.core.concepts.concept import Concept
from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import Span
from chronotale.core.records import CodedEvent, Encounter, EventKind
from chronotale.core.timeline import Basis, Item


@dataclass(frozen=True, slots=True)
class Evidence:
    """Words in a note, or a coded fact."""

    time: datetime  # when it became known; `datetime.min` where the record does not say
    note_id: str | None = None
    span: Span | None = None
    coded: CodedEvent | Encounter | None = None
    corrected: bool = False

    @property
    def basis(self) -> Basis:
        if self.note_id is None:
            return Basis.CODED
        return Basis.CONFIRMED if self.corrected else Basis.READ


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    key: str  # its concept's id, or else its normalised words
    label: str
    status: str
    evidence: tuple[Evidence, ...]  # the first, and last the one that decided its status
    concept: Concept | None = None
    flags: tuple[str, ...] = ()  # what a reader should check
    sensitive: bool = False
    confirmed_by: str | None = None

    @property
    def basis(self) -> Basis:
        return Basis.CONFIRMED if self.confirmed_by or not self.evidence else self.evidence[-1].basis


class ProblemStatus(StrEnum):
    ACTIVE = "active"
    PAST = "past"


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem(Entry):
    """Also a past operation, or a relative's illness."""

    when: Interval | None = None  # where a source dates it


class DrugState(StrEnum):
    CURRENT = "current"
    HELD = "held"
    UNCLEAR = "unclear"
    STOPPED = "stopped"
    COMPLETED = "completed"
    INPATIENT = "inpatient"  # given only during a stay or a visit


ONGOING = (DrugState.CURRENT, DrugState.HELD)


@dataclass(frozen=True, slots=True)
class DrugStep:
    """A start, a change of dose, a hold or a stop."""

    action: str
    when: Interval | None
    evidence: Evidence
    label: str = ""  # the drug, as it was then named and dosed
    dose: str = ""
    reason: str = ""

    @property
    def time(self) -> datetime:
        return self.when.start if self.when else self.evidence.time

    @property
    def leaves_it_taken(self) -> bool:
        return self.action in ("listed", "started", "resumed", "changed")


@dataclass(frozen=True, slots=True, kw_only=True)
class Drug(Entry):
    since: Interval | None = None  # when it came to have its status
    until: datetime | None = None  # the end of a course that has a length
    reason: str = ""  # for that status
    history: tuple[DrugStep, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Allergy(Entry):
    reaction: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class CodeStatus(Entry):
    since: Interval | None


class DueState(StrEnum):
    OVERDUE = "overdue"
    DUE = "due"
    PENDING = "pending"  # a result that is awaited
    DONE = "done"


@dataclass(frozen=True, slots=True, kw_only=True)
class Due(Entry):
    when: Interval | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Stay(Entry):
    """A stay in hospital, named by its main diagnosis."""

    start: datetime | None
    end: datetime | None  # exclusive


@dataclass(frozen=True, slots=True, kw_only=True)
class Course(Entry):
    """The doses or cycles of one treatment."""

    start: datetime
    end: datetime  # of the last that is known
    count: int
    line: int | None = None  # of cancer treatment


@dataclass(frozen=True, eq=False)
class RankedSeries:
    """The timeline's items of one concept, or of one stay."""

    key: tuple[EventKind, Hashable]
    items: Sequence[Item]
    importance: float
    sensitive: bool
    name: str = ""  # where no one item gives it


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """An empty list means that nothing is recorded, and not that there is nothing."""

    now: datetime  # what "current" counts from
    problems: Sequence[Problem] = ()  # active ones first, and the gravest first
    operations: Sequence[Problem] = ()
    family_history: Sequence[Problem] = ()
    drugs: Sequence[Drug] = ()  # in the order of `DrugState`
    allergies: Sequence[Allergy] = ()
    no_known_allergies: Entry | None = None
    code_status: CodeStatus | None = None
    death: Entry | None = None
    died: Moment | None = None
    stays: Sequence[Stay] = ()
    due: Sequence[Due] = ()  # the most pressing first, and the done ones last
    courses: Sequence[Course] = ()
    struck: Sequence[tuple[str, Entry]] = ()  # what a person took out, with the name of its list
    series: Sequence[RankedSeries] = ()  # all that happened to the patient, the most important first
    withheld: int = 0  # social or sensitive entries that are left out
