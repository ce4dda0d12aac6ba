"""People's corrections, which point at a span of a note's text and never at a machine's output."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import NoteDates
from chronotale.core.text.sections import segment

WHOLE_NOTE = Span(0, 0)
NO_LINK = "none"
NAMED_ANCHORS = ("note", "admission", "discharge", "birth")


class Field(StrEnum):
    TIME_TYPE = "time_type"  # a TimeType, or None for "not a time"
    TIME_SPAN = "time_span"  # the same, for a span that a person drew
    TIME_VALUE = "time_value"  # a TimeML value, or None for the machine's
    TIME_ANCHOR = "time_anchor"  # one of NAMED_ANCHORS, a pointer to an earlier phrase, or None
    EVENT_KIND = "event_kind"  # an EventKind, or None for "not an event"
    EVENT_SPAN = "event_span"  # the same, for a span that a person drew
    ASSERTION = "assertion"  # an Assertion
    EVENT_LINK = "event_link"  # a pointer to a time, NO_LINK, or None for the machine's
    CONCEPT = "concept"  # a concept's id, NO_LINK, or None for the machine's
    # A note's own dates, in ISO 8601, at WHOLE_NOTE.
    NOTE_TIME = "note_time"
    ADMITTED = "admitted"
    DISCHARGED = "discharged"
    BORN = "born"

    @property
    def decides(self) -> "Field":
        return {Field.TIME_SPAN: Field.TIME_TYPE, Field.EVENT_SPAN: Field.EVENT_KIND}.get(self, self)


DATE_FIELDS = (Field.NOTE_TIME, Field.ADMITTED, Field.DISCHARGED, Field.BORN)


@dataclass(frozen=True, slots=True)
class Correction:
    span: Span
    field: Field
    before: str | None
    after: str | None


def pointer(span: Span) -> str:
    return f"{span.start}:{span.end}"


def pointed_at(value: str | None) -> Span | None:
    start, colon, end = (value or "").partition(":")
    return Span(int(start), int(end)) if colon and start.isdecimal() and end.isdecimal() else None


def latest_values(log: Iterable[Correction], field: Field) -> dict[Span, str | None]:
    """The last word on each span. A later correction replaces every earlier one that it overlaps."""
    values: dict[Span, str | None] = {}
    for correction in log:
        if correction.field.decides is field:
            values = {span: value for span, value in values.items() if not span.overlaps(correction.span)}
            values[correction.span] = correction.after
    return values


def corrected_dates(dates: NoteDates, log: Iterable[Correction]) -> NoteDates:
    given = {str(each.field): each.after for each in log if each.field in DATE_FIELDS}
    return replace(dates, **{name: Moment.parse(text) if text else None for name, text in given.items()})


def moved_to(correction: Correction, old: str, new: str) -> Correction | None:
    """The correction in a later version of its note, if all that it points at is unchanged."""
    if correction.span == WHOLE_NOTE:
        return correction
    span = carried_over(correction.span, old, new)
    if (
        span
        and correction.field in (Field.TIME_ANCHOR, Field.EVENT_LINK)
        and (to := pointed_at(correction.after))
    ):
        target = carried_over(to, old, new)
        return replace(correction, span=span, after=pointer(target)) if target else None
    return replace(correction, span=span) if span else None


def carried_over(span: Span, old: str, new: str) -> Span | None:
    """Where a span stands in a later version of its note, or None if its sentence has changed."""
    old_sentences = segment(old).sentences
    home = next((sentence for sentence in old_sentences if sentence.overlaps(span)), None)
    if home is None:
        return None
    words = old[home.start : home.end]
    copies_before = [s for s in old_sentences if old[s.start : s.end] == words]
    copies_now = [s for s in segment(new).sentences if new[s.start : s.end] == words]
    if len(copies_now) != len(copies_before):  # gone, or repeated so that we cannot tell which is meant
        return None
    shift = copies_now[copies_before.index(home)].start - home.start
    moved = Span(span.start + shift, span.end + shift)
    return moved if new[moved.start : moved.end] == old[span.start : span.end] else None
