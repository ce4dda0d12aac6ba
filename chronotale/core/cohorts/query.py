"""A query's steps, and what makes one valid."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Assertion

MOST_STEPS, MOST_DAYS = 6, 40_000
SUBJECTS = ("concept", "code", "result", "stay", "due")
RELATIONS = ("within_days_after", "within_days_before", "within_days", "after", "before")
DEATH = "death"

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Days = Annotated[int, Field(ge=0, le=MOST_DAYS)]
_Age = Annotated[int, Field(ge=0, le=150)]


class Step(BaseModel):
    """Something that happened. Its time is compared with that of the last earlier step that is present."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    concept: _Words | None = None  # a condition, a drug or a class of drugs, or else the name of a procedure
    code: _Words | None = None  # such as "I48*" or "LOINC/2160-0"
    result: _Words | None = None
    stay: Literal["any", "inpatient", "intensive_care", "emergency", "outpatient"] | None = None
    due: _Words | None = None

    above: float | None = None
    below: float | None = None
    unit: _Words | None = None
    overdue: bool = False
    first: bool = False  # only the patient's first
    absent: bool = False
    assertions: Annotated[tuple[Assertion, ...], Field(min_length=1)] = (
        Assertion.PRESENT,
        Assertion.HISTORICAL,
    )

    within_days_after: _Days | None = None
    within_days_before: _Days | None = None
    within_days: _Days | None = None
    after: bool = False
    before: bool = False

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(getattr(self, name) is not None for name in SUBJECTS) != 1:
            raise ValueError(f"give just one of {', '.join(SUBJECTS)}")
        if len(self._relations) > 1:
            raise ValueError(f"give only one of {' and '.join(self._relations)}")
        if not self.result and (self.above, self.below, self.unit) != (None, None, None):
            raise ValueError("only a result can have above, below or unit")
        if self.overdue and not self.due:
            raise ValueError("only something that is due can be overdue")
        return self

    @property
    def _relations(self) -> list[str]:
        return [
            name for name in RELATIONS if getattr(self, name) is not None and getattr(self, name) is not False
        ]

    @property
    def relation(self) -> str | None:
        return next(iter(self._relations), None)

    @property
    def subject(self) -> str:
        return next(name for name in SUBJECTS if getattr(self, name) is not None)

    @property
    def is_death(self) -> bool:
        return (self.concept or "").lower() in (DEATH, "died", "mortality")

    @property
    def days(self) -> int | None:
        return getattr(self, self.relation) if self.relation and "days" in self.relation else None

    @property
    def side(self) -> Literal["after", "before"] | None:
        relation = self.relation or ""
        return "after" if relation.endswith("after") else "before" if relation.endswith("before") else None

    def __str__(self) -> str:
        what = getattr(self, self.subject)
        limits = [
            f"{word} {limit:g}" for word in ("above", "below") if (limit := getattr(self, word)) is not None
        ]
        words = [
            "no" * self.absent,
            "first" * self.first,
            f"{what.replace('_', ' ')} stay" if self.stay else what,
            " and ".join(limits),
            self.unit,
            self.due and ("overdue" if self.overdue else "due"),
            self.days is not None and f"within {self.days:,} days",
            self.side,
        ]
        return " ".join(word for word in words if word)


class Query(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=MOST_STEPS)]
    sex: Literal["female", "male"] | None = None
    min_age: _Age | None = None  # at the first step
    max_age: _Age | None = None

    @model_validator(mode="after")
    def _starts_with_an_event(self) -> Self:
        if self.steps[0].absent or self.steps[0].relation:
            raise ValueError("the first step cannot be absent, or come before or after another")
        return self

    def up_to(self, count: int) -> "Query":
        return self.model_copy(update={"steps": self.steps[:count]})


def read_query(given: Mapping[str, object]) -> Query:
    try:
        return Query.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        where = [f"step {part + 1}" if isinstance(part, int) else part for part in first["loc"][:3]]
        cause = (
            first["msg"]
            .removeprefix("Value error, ")
            .replace("Extra inputs are not permitted", "no such key")
        )
        raise ChronotaleError(": ".join([*(where[1:] or where), cause]) + ".") from None
