"""Checks one change that a person asks for, and turns it into a correction."""

from collections.abc import Sequence

from chronotale.app.notes.data import DATE_NAMES
from chronotale.core.concepts.concept import domain_of
from chronotale.core.concepts.lookup import concept_named
from chronotale.core.corrections import (
    DATE_FIELDS,
    NAMED_ANCHORS,
    NO_LINK,
    WHOLE_NOTE,
    Correction,
    Field,
    latest_values,
    pointed_at,
    pointer,
)
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.mentions import EventMention, Span, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.times.normaliser.typed_values import checked_value
from chronotale.db.corrections import in_force
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.notes.timeline import TaggedNote

_LONGEST = 200  # characters
_GONE = "That phrase is no longer marked. Choose it again."
# A note may be written before the stay, or before the birth.
_IN_ORDER = (
    (Field.BORN, Field.ADMITTED),
    (Field.BORN, Field.DISCHARGED),
    (Field.ADMITTED, Field.DISCHARGED),
)


def checked_change(note: TaggedNote, at: Sequence[int], name: str, typed: str | None) -> Correction:
    span, field, typed = Span(*at), Field(name), typed and typed.strip()[:_LONGEST]
    if field in DATE_FIELDS:
        before = getattr(note.stored.note.dates, field)
        after = option_date(DATE_NAMES[field], typed or None)
        _check_order(note.stored.note.dates, field, after)
        return Correction(WHOLE_NOTE, field, *(str(each) if each else None for each in (before, after)))
    if not 0 <= span.start < span.end <= len(note.stored.note.text):
        raise ChronotaleError(_GONE)
    if field in (Field.TIME_SPAN, Field.EVENT_SPAN):
        return Correction(
            span, field, None, (TimeType if field is Field.TIME_SPAN else EventKind)(typed or "")
        )
    if field in (Field.TIME_TYPE, Field.TIME_VALUE, Field.TIME_ANCHOR):
        if time := next((each for each in note.tagging.times if each.span == span), None):
            return Correction(span, field, *_of_a_time(note, time, field, typed))
    elif event := next((each for each in note.tagging.events if each.span == span), None):
        return Correction(span, field, *_of_an_event(note, event, field, typed))
    raise ChronotaleError(_GONE)


def _check_order(dates: NoteDates, field: Field, moment: Moment | None) -> None:
    known = {each: getattr(dates, each) for each in DATE_FIELDS} | {field: moment}
    for first, second in _IN_ORDER:
        early, late = known[first], known[second]
        if field in (first, second) and early and late and late.end <= early.start:
            raise ChronotaleError(
                f"{DATE_NAMES[second]}, {late}, would be before {DATE_NAMES[first]}, {early}. "
                "If the other date is the wrong one, change it first."
            )


def _of_a_time(
    note: TaggedNote, time: TimeMention, field: Field, typed: str | None
) -> tuple[str | None, str | None]:
    """The value before, and the value after."""
    if field is Field.TIME_TYPE:
        return time.type, TimeType(typed) if typed else None
    if field is Field.TIME_VALUE:
        return time.value, checked_value(typed, time.type) if typed else None
    before = latest_values(in_force(note.log), field).get(time.span)
    return before, (typed if typed in NAMED_ANCHORS else _pointer(note, typed)) if typed else None


def _of_an_event(
    note: TaggedNote, event: EventMention, field: Field, typed: str | None
) -> tuple[str | None, str | None]:
    if field is Field.EVENT_KIND:
        return event.kind, EventKind(typed) if typed else None
    if field is Field.ASSERTION:
        return event.assertion, Assertion(typed or "")
    if field is Field.EVENT_LINK:
        before = NO_LINK if event.time is None else pointer(note.tagging.times[event.time].span)
        return before, _pointer(note, typed) if typed else NO_LINK
    if not (domain := domain_of(event.kind, event.assertion)):
        raise ChronotaleError("Only a drug or a condition has a concept.")
    return event.concept, concept_named(typed, domain).id if typed else NO_LINK


def _pointer(note: TaggedNote, typed: str) -> str:
    if pointed_at(typed) not in {time.span for time in note.tagging.times}:
        raise ChronotaleError(_GONE)
    return typed
