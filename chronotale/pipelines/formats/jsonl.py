"""JSON Lines: the record that `tag` writes, and gold files of the same shape."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.mentions import Mention, Span
from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.formats.dates import written_dates
from chronotale.pipelines.formats.documents import (
    Annotation,
    Document,
    EventAnnotation,
    Quote,
    TimeAnnotation,
    time_type,
    unannotated,
)
from chronotale.pipelines.formats.notes import PlainNote


def read(note: PlainNote, record: Mapping[str, Any]) -> Document:
    """The note with the annotations that its record has."""
    times, events = record.get("times"), record.get("events")
    try:
        document = replace(
            unannotated(note),
            times=None if times is None else tuple(map(_read_time, times)),
            events=None if events is None else tuple(map(_read_event, events)),
            before=tuple((int(first), int(second)) for first, second in record.get("before") or ()),
            quotes=(*_quotes("time", times or ()), *_quotes("event", events or ())),
        )
        kinds = record.get("event_kinds", [event.kind for event in document.events or () if event.kind])
        document = replace(document, event_kinds=frozenset(map(EventKind, kinds)))
    except KeyError as error:
        raise ValueError(f'a time or an event has no {error}. Give each its "start" and "end".') from None
    except (TypeError, AttributeError, OverflowError):
        raise ValueError(
            '"times" and "events" must be lists of objects with a "start" and an "end".'
        ) from None
    for event in document.events or ():
        if not all(0 <= index < len(document.times or ()) for index in event.times):
            raise ValueError('an event\'s time is no index into "times". Count them from 0.')
    return document


def write(document: Document, *, with_text: bool) -> str:
    record: Json = {"id": document.id}
    if document.patient_id:
        record["patient_id"] = document.patient_id
    if with_text:
        record |= {"title": document.title} if document.title else {}
        record |= written_dates(document.dates) | {"text": document.text}
    if document.times is not None:
        record["times"] = [_time_record(time, document.text) for time in document.times]
    if document.events is not None:
        record["events"] = [_event_record(event, document.text) for event in document.events]
        if with_text:
            record["event_kinds"] = sorted(document.event_kinds)
    if document.before:
        record["before"] = document.before
    line = json.dumps(record, ensure_ascii=False)
    # Some readers, Python's splitlines among them, would break a line at these.
    return line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029") + "\n"


def _offset(given: Any) -> int:
    try:
        return int(given)
    except (ValueError, TypeError, OverflowError):
        raise ValueError(f"an offset is {str(given)[:20]!r}. Offsets are whole numbers.") from None


def _quotes(kind: str, records: Iterable[Mapping[str, Any]]) -> Iterator[Quote]:
    for number, record in enumerate(records, 1):
        if isinstance(words := record.get("text"), str) and words:
            yield Quote(f"{kind} {number}", [Span(_offset(record["start"]), _offset(record["end"]))], words)


def _read_time(record: Mapping[str, Any]) -> TimeAnnotation:
    values = record.get("values", [record["value"]] if "value" in record else [])
    if record.get("type") and not time_type(record["type"]):
        raise ValueError(f"{record['type']!r} is no type of time. Use DATE, TIME, DURATION or SET.")
    return TimeAnnotation(
        start=_offset(record["start"]),
        end=_offset(record["end"]),
        optional=bool(record.get("optional")),
        type=time_type(record.get("type")),
        values=tuple(
            None if value is None else str(value)
            for value in ([values] if isinstance(values, str) else values)
        ),
        mod=record.get("mod"),
        freq=record.get("freq"),
        relative=bool(record.get("relative")),
    )


def _read_event(record: Mapping[str, Any]) -> EventAnnotation:
    kind, time, order = record.get("kind"), record.get("time"), record.get("order")
    if kind and kind.upper() not in EventKind.__members__:
        raise ValueError(
            f"{kind!r} is no kind of event. Use problem, medication, procedure, test or encounter."
        )
    assertion = Assertion.NEGATED if record.get("negated") else _assertion(record.get("assertion"))
    return EventAnnotation(
        start=_offset(record["start"]),
        end=_offset(record["end"]),
        optional=bool(record.get("optional")),
        kind=EventKind(kind.lower()) if kind else None,
        assertion=assertion,
        times=tuple(map(int, record.get("times", [] if time is None else [time]))),
        order=None if order is None else int(order),
        concept=concept if isinstance(concept := record.get("concept"), str) else None,
    )


def _assertion(given: str | None) -> Assertion:
    try:
        return Assertion((given or "present").strip().lower())
    except ValueError:
        raise ValueError(f"{given!r} is no assertion. Use one of {', '.join(Assertion)}.") from None


def _time_record(time: TimeAnnotation, text: str) -> Json:
    record = _span(time, text) | {"type": time.type, "value": time.value, "mod": time.mod, "freq": time.freq}
    if len(time.values) != 1:
        record["values"] = time.values
    if time.relative:
        record["relative"] = True
    if time.mention:
        record |= _interval(time.mention) | {"anchor": time.mention.anchor} | _grounds(time.mention)
    return record


def _event_record(event: EventAnnotation, text: str) -> Json:
    record = _span(event, text) | {
        "kind": event.kind,
        "negated": event.negated,
        "time": event.times[0] if event.times else None,
        "order": event.order,
        "assertion": event.assertion,
    }
    if len(event.times) > 1:
        record["times"] = event.times
    if mention := event.mention:
        concept = concept_by_id(mention.concept) if mention.concept else None
        record |= {
            "label": mention.label,
            "concept": mention.concept,
            "concept_name": concept and concept.name,
        }
        record |= {"change": mention.change, "resolved": mention.resolved}
        record |= {"value": mention.value, "unit": mention.unit} | _interval(mention) | _grounds(mention)
    return record


def _span(annotation: Annotation, text: str) -> Json:
    record: Json = {
        "start": annotation.start,
        "end": annotation.end,
        "text": text[annotation.start : annotation.end],
    }
    return record | {"optional": True} if annotation.optional else record


def _interval(mention: Mention) -> Json:
    record: Json = {
        "earliest": mention.earliest and mention.earliest.isoformat(timespec="seconds"),
        "latest": mention.latest and mention.latest.isoformat(timespec="seconds"),
    }
    return record | {"offset": asdict(mention.offset)} if mention.offset else record


def _grounds(mention: Mention) -> Json:
    record: Json = {"confidence": round(mention.confidence, 3), "why": mention.why}
    return record | {"corrected": True} if mention.corrected else record
