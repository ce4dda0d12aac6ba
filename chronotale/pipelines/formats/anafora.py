"""Anafora's standoff XML, with SCATE's entities or with THYME's TIMEX3, EVENT and TLINK."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from chronotale.core.mentions import Span
from chronotale.core.records import Assertion
from chronotale.core.times import Entity
from chronotale.pipelines.formats.documents import (
    Document,
    EventAnnotation,
    Relation,
    TimeAnnotation,
    linked,
    links_of,
    time_type,
    unannotated,
)
from chronotale.pipelines.formats.notes import PlainNote
from chronotale.pipelines.formats.remarks import remark, remarked
from chronotale.pipelines.formats.xmltext import DECLARATION, Xml, escaped, instruction, whole_number

ROOT = "data"

_MODALITIES = {Assertion.POSSIBLE: "HEDGED", Assertion.CONDITIONAL: "HYPOTHETICAL"}


def read(xml: Xml, note: PlainNote, file_name: str) -> Document:
    entities = [_entity(element) for element in xml.root.iterfind("annotations/entity")]
    if ".TimeNorm." in file_name or any(
        entity.parent_type in ("Operator", "Repeating-Interval") for entity in entities
    ):
        return xml.about.laid_over(replace(unannotated(note), scate=tuple(entities)))
    remarks = xml.about.remarks
    times, events = {}, {}
    for entity in entities:
        if not entity.spans:
            continue
        span = Span(min(entity.spans).start, max(span.end for span in entity.spans))
        given = {name.lower(): value for name, value in entity.properties}
        if entity.type == "TIMEX3":
            times[entity.id] = remarked(_time(span, given), remarks.get(entity.id), _time_fields)
        elif entity.type == "EVENT":
            events[entity.id] = remarked(_event(span, given), remarks.get(entity.id), _event_fields)
        elif entity.type in ("DOCTIME", "SECTIONTIME"):  # times, though THYME does not count them as such
            times[entity.id] = TimeAnnotation(start=span.start, end=span.end, optional=True)
    relations = (
        dict(_properties(element)) for element in xml.root.iterfind("annotations/relation[type='TLINK']")
    )
    links = [
        Relation(given.get("Source", ""), given.get("Type", ""), given.get("Target", ""))
        for given in relations
    ]
    return xml.about.laid_over(linked(note, times, events, links))


def write_scate(document: Document, name: str) -> str:
    entities = document.scate or ()
    ids = {entity.id: _id(number, "e", name) for number, entity in enumerate(entities, 1)}
    elements = [
        _entity_element(
            replace(
                entity,
                id=ids[entity.id],
                properties=tuple(
                    (key, value if key == "Value" else ids.get(value, value))
                    for key, value in entity.properties
                ),
            )
        )
        for entity in entities
    ]
    return _file("timenorm-schema.xml", elements, instruction(replace(document, events=None)))


def write_thyme(document: Document, name: str) -> str:
    ids: dict[str, str] = {}
    elements, remarks = [], {}

    def add(label: str, span: Span, kind: str, fields: Mapping[str, str], words: str) -> None:
        ids[label] = _id(len(ids) + 1, "e", name)
        properties = tuple(fields.items())
        entity = Entity(
            id=ids[label], spans=(span,), type=kind, parent_type="TemporalEntities", properties=properties
        )
        elements.append(_entity_element(entity))
        remarks[entity.id] = words

    for index, time in enumerate(document.times or ()):
        fields = _time_fields(time)
        add(f"T{index}", time.span, "TIMEX3", fields, remark(time, _time(time.span, _lowered(fields))))
    for index, event in enumerate(document.events or ()):
        fields = _event_fields(event)
        add(f"E{index}", event.span, "EVENT", fields, remark(event, _event(event.span, _lowered(fields))))
    for number, (source, relation, target) in enumerate(links_of(document, "OVERLAP"), 1):
        head = {"id": _id(number, "r", name), "type": "TLINK", "parentsType": "TemporalRelations"}
        elements.append(
            _element(
                "relation", head, {"Source": ids[source], "Type": relation, "Target": ids[target]}.items()
            )
        )
    return _file("temporal.schema.xml", elements, instruction(document, remarks))


def _entity(element: Element) -> Entity:
    parts = (part.partition(",") for part in (element.findtext("span") or "").split(";") if part.strip())
    return Entity(
        id=(element.findtext("id") or "").strip(),
        spans=tuple(Span(whole_number(start), whole_number(end)) for start, _, end in parts),
        type=(element.findtext("type") or "").strip(),
        parent_type=(element.findtext("parentsType") or "").strip(),
        properties=_properties(element),
    )


def _properties(element: Element) -> tuple[tuple[str, str], ...]:
    return tuple((child.tag, (child.text or "").strip()) for child in element.iterfind("properties/*"))


def _time(span: Span, given: Mapping[str, str]) -> TimeAnnotation:
    values = (given["value"],) if given.get("value") else ()
    return TimeAnnotation(
        start=span.start, end=span.end, type=time_type(given.get("class") or given.get("type")), values=values
    )


def _time_fields(time: TimeAnnotation) -> dict[str, str]:
    return {"Class": time.type or "", "Value": time.value or ""}


def _event(span: Span, given: Mapping[str, str]) -> EventAnnotation:
    by_modality = {modality: assertion for assertion, modality in _MODALITIES.items()}
    assertion = by_modality.get(given.get("contextualmodality", ""), Assertion.PRESENT)
    negated = given.get("polarity") == "NEG"
    return EventAnnotation(
        start=span.start, end=span.end, assertion=Assertion.NEGATED if negated else assertion
    )


def _event_fields(event: EventAnnotation) -> dict[str, str]:
    return {
        "Polarity": "NEG" if event.negated else "POS",
        "ContextualModality": _MODALITIES.get(event.assertion, "ACTUAL"),
    }


def _lowered(fields: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in fields.items()}


def _id(number: int, kind: str, name: str) -> str:
    return f"{number}@{kind}@{name}@system"


def _entity_element(entity: Entity) -> str:
    span = ";".join(f"{start},{end}" for start, end in entity.spans)
    head = {"id": entity.id, "span": span, "type": entity.type, "parentsType": entity.parent_type}
    return _element("entity", head, entity.properties)


def _element(tag: str, head: Mapping[str, str], properties: Iterable[tuple[str, str]]) -> str:
    lines = [
        f"\t<{tag}>",
        *(f"\t\t<{name}>{escaped(value)}</{name}>" for name, value in head.items()),
        "\t\t<properties>",
        *(f"\t\t\t<{name}>{escaped(value)}</{name}>" for name, value in properties),
        "\t\t</properties>",
        f"\t</{tag}>",
    ]
    return "\n".join(lines)


def _file(schema: str, elements: Iterable[str], last_line: str) -> str:
    head = [
        DECLARATION,
        f"<{ROOT}>",
        "<info><progress>completed</progress></info>",
        f'<schema path="./" protocol="file">{schema}</schema>',
    ]
    return "\n".join([*head, "<annotations>", *elements, "</annotations>", f"</{ROOT}>", last_line]) + "\n"
