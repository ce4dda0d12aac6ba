"""People's corrections, which point at a span of a note's text and never at a machine's output."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from chronotale.core.layout import lay_out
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


def carried_over(span: Span, old: str, new: str) -> Span | None:
    """Where a span stands in a later version of its note, or None if its sentence has changed."""
    old_sentences = lay_out(old).sentences
    home = next((sentence for sentence in old_sentences if sentence.overlaps(span)), None)
    if home is None:
        return None
    words = old[home.start : home.end]
    copies_before = [s for s in old_sentences if old[s.start : s.end] == words]
    copies_now = [s for s in lay_out(new).sentences if new[s.start : s.end] == words]
    if len(copies_now) != len(copies_before):  # gone, or repeated so that we cannot tell which is meant
        return None
    shift = copies_now[copies_before.index(home)].start - home.start
    moved = Span(span.start + shift, span.end + shift)
    return moved if new[moved.start : moved.end] == old[span.start : span.end] else None
