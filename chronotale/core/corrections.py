"""People's corrections, which point at a span of a note's text and never at a machine's output."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from chronotale.core.mentions import Span


class Field(StrEnum):
    TIME_TYPE = "time_type"  # a TimeType, or None for "not a time"
    EVENT_KIND = "event_kind"  # an EventKind, or None for "not an event"
    ASSERTION = "assertion"  # an Assertion


@dataclass(frozen=True, slots=True)
class Correction:
    span: Span
    field: Field
    before: str | None
    after: str | None


def standing(log: Iterable[Correction], field: Field) -> dict[Span, str | None]:
    """The last word on each span. A later correction replaces every earlier one that it overlaps."""
    values: dict[Span, str | None] = {}
    for correction in log:
        if correction.field is field:
            values = {span: value for span, value in values.items() if not span.overlaps(correction.span)}
            values[correction.span] = correction.after
    return values
