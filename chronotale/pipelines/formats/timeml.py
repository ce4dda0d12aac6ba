"""TimeML 1.2.1 as TempEval-3 lays it out: TIMEX3 and EVENT inline in TEXT, then instances and links."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element

from chronotale.core.dates import read_date
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import Assertion, NoteDates
from chronotale.pipelines.formats.documents import (
    Annotation,
    Document,
    EventAnnotation,
    Relation,
    TimeAnnotation,
    linked,
    links_of,
    time_type,
)
from chronotale.pipelines.formats.notes import PlainNote
from chronotale.pipelines.formats.remarks import remark, remarked
from chronotale.pipelines.formats.xmltext import DECLARATION, Xml, attributes, escaped, instruction

ROOT = "TimeML"

_NOWHERE = Span(0, 0)
_UNKNOWN = {TimeType.DURATION: "PXX", TimeType.SET: "PXX", TimeType.TIME: "XXXX-XX-XXTXX:XX"}
_MODALITIES = {Assertion.POSSIBLE: "may", Assertion.CONDITIONAL: "would", Assertion.PLANNED: "will"}


def read(xml: Xml, name: str) -> Document:
    root = xml.root
    body = root.find(".//TEXT")
    text, spans = _flatten(root if body is None else body)
    times = {}
    for number, element in enumerate(root.iter("TIMEX3")):
        time = _time(spans.get(element, _NOWHERE), element.attrib)
        times[element.get("tid", f"time {number}")] = remarked(time, element.get("comment"), _time_fields)
    instances = {instance.get("eventID"): instance.attrib for instance in root.iter("MAKEINSTANCE")}
    events = {}
    for number, element in enumerate(root.iter("EVENT")):
        event = _event(spans.get(element, _NOWHERE), element.attrib | instances.get(element.get("eid"), {}))
        events[element.get("eid", f"event {number}")] = remarked(
            event, element.get("comment"), _instance_fields
        )
    note = PlainNote(
        id=(root.findtext("DOCID") or "").strip() or name,
        text=text,
        dates=NoteDates(note_time=_creation_time(root)),
    )
    # Tags that consume no text, such as the creation time's, mark nothing.
    times = {tid: time for tid, time in times.items() if time.start < time.end}
    events = {eid: event for eid, event in events.items() if event.start < event.end}
    return xml.about.laid_over(linked(note, times, events, _links(root)))


def write(document: Document) -> str:
    times, events = document.times or (), document.events or ()
    annotations: list[tuple[int, TimeAnnotation | EventAnnotation]] = [
        *enumerate(times, 1),
        *enumerate(events, 1),
    ]
    body, overlapping, position = [], [], 0
    for number, annotation in sorted(annotations, key=lambda numbered: numbered[1].span):
        if annotation.start < position:  # TimeML's tags cannot overlap, so this one stands after the text
            overlapping.append(_element(number, annotation, _NOWHERE, ""))
            continue
        phrase = escaped(document.text[annotation.start : annotation.end])
        body += [
            escaped(document.text[position : annotation.start]),
            _element(number, annotation, annotation.span, phrase),
        ]
        position = annotation.end
    lines = [
        DECLARATION,
        f"<{ROOT}>",
        f"<DOCID>{escaped(document.id)}</DOCID>",
        _creation_element(document.dates.note_time),
        f"<TEXT>{''.join(body)}{escaped(document.text[position:])}</TEXT>",
        *overlapping,
        *(
            f'<MAKEINSTANCE eiid="ei{number}" eventID="e{number}" {attributes(_instance_fields(event))}/>'
            for number, event in enumerate(events, 1)
        ),
        *(_link_element(number, link) for number, link in enumerate(links_of(document, "IS_INCLUDED"), 1)),
        f"</{ROOT}>",
        instruction(document),
    ]
    return "\n".join(lines) + "\n"


def _flatten(body: Element) -> tuple[str, dict[Element, Span]]:
    """The text without its tags, and the span of each element."""
    parts, spans, length = [], {}, 0
    waiting: list[tuple[Element, int | None]] = [(body, None)]  # with its start, once it has been opened
    while waiting:
        element, start = waiting.pop()
        if start is None:
            waiting += [(element, length), *((child, None) for child in reversed(element))]
            part = element.text
        else:
            spans[element] = Span(start, length)
            part = None if element is body else element.tail
        parts.append(part or "")
        length += len(parts[-1])
    return "".join(parts), spans


def _creation_time(root: Element) -> Moment | None:
    for path in (
        "DCT/TIMEX3",
        *(f".//TIMEX3[@functionInDocument='{use}_TIME']" for use in ("CREATION", "PUBLICATION")),
    ):
        for element in root.iterfind(path):
            with suppress(ValueError):  # XXXX-XX-XX and PRESENT_REF say that it is unknown
                return read_date(element.get("value", ""))
    return None


def _links(root: Element) -> Iterator[Relation]:
    events = {instance.get("eiid"): instance.get("eventID") for instance in root.iter("MAKEINSTANCE")}
    for link in root.iter("TLINK"):
        source = events.get(link.get("eventInstanceID", "")) or link.get("timeID", "")
        target = events.get(link.get("relatedToEventInstance", "")) or link.get("relatedToTime", "")
        yield Relation(source, link.get("relType", ""), target)


def _time(span: Span, given: Mapping[str, str | None]) -> TimeAnnotation:
    return TimeAnnotation(
        start=span.start,
        end=span.end,
        type=time_type(given.get("type")),
        values=(given["value"],) if given.get("value") else (),
        mod=given.get("mod") or None,
        freq=given.get("freq") or None,
    )


def _event(span: Span, given: Mapping[str, str | None]) -> EventAnnotation:
    by_modality = {modality: assertion for assertion, modality in _MODALITIES.items()}
    assertion = by_modality.get(given.get("modality") or "", Assertion.PRESENT)
    negated = given.get("polarity") == "NEG"
    return EventAnnotation(
        start=span.start, end=span.end, assertion=Assertion.NEGATED if negated else assertion
    )


def _time_fields(time: TimeAnnotation) -> dict[str, str | None]:
    kind = time.type or TimeType.DATE
    return {
        "type": kind,
        "value": time.value or _UNKNOWN.get(kind, "XXXX-XX-XX"),
        "mod": time.mod,
        "freq": time.freq,
    }


def _instance_fields(event: EventAnnotation) -> dict[str, str | None]:
    polarity = "NEG" if event.negated else "POS"
    return {
        "tense": "NONE",
        "aspect": "NONE",
        "pos": "OTHER",
        "polarity": polarity,
        "modality": _MODALITIES.get(event.assertion),
    }


def _element(number: int, annotation: Annotation, shown: Span, phrase: str) -> str:
    if isinstance(annotation, TimeAnnotation):
        fields = _time_fields(annotation)
        comment = remark(annotation, _time(shown, fields)) or None
        return f'<TIMEX3 tid="t{number}" {attributes(fields | {"comment": comment})}>{phrase}</TIMEX3>'
    assert isinstance(annotation, EventAnnotation)
    comment = remark(annotation, _event(shown, _instance_fields(annotation))) or None
    return (
        f'<EVENT eid="e{number}" {attributes({"class": "OCCURRENCE", "comment": comment})}>{phrase}</EVENT>'
    )


def _creation_element(note_time: Moment | None) -> str:
    value = note_time or "XXXX-XX-XX"
    kind = "TIME" if note_time and note_time.has_clock else "DATE"
    fields = (
        f'tid="t0" type="{kind}" value="{value}" temporalFunction="false" functionInDocument="CREATION_TIME"'
    )
    return f"<DCT><TIMEX3 {fields}>{value}</TIMEX3></DCT>"


def _link_element(number: int, link: Relation) -> str:
    source, target = int(link.source[1:]) + 1, int(link.target[1:]) + 1
    related = (
        f'relatedToTime="t{target}"' if link.target[0] == "T" else f'relatedToEventInstance="ei{target}"'
    )
    return f'<TLINK lid="l{number}" relType="{link.relation}" eventInstanceID="ei{source}" {related}/>'
