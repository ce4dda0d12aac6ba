"""The XML of the 2012 i2b2 challenge: the text in CDATA, then tags that point into it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from xml.etree.ElementTree import Element

from chronotale.core.dates import read_date
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.pipelines.formats.documents import (
    Annotation,
    Document,
    EventAnnotation,
    Quote,
    Relation,
    TimeAnnotation,
    linked,
    links_of,
    time_type,
)
from chronotale.pipelines.formats.notes import PlainNote
from chronotale.pipelines.formats.remarks import remark, remarked
from chronotale.pipelines.formats.xmltext import (
    DECLARATION,
    Xml,
    attributes,
    blanked,
    instruction,
    whole_number,
)

ROOT = "ClinicalNarrativeTemporalAnnotation"
SLIPS = 0.05  # the share of tags that may misquote the text, so that a stray one does not shut out a corpus

_EVENT_TYPES = {
    EventKind.PROBLEM: "PROBLEM",
    EventKind.TEST: "TEST",
    EventKind.MEDICATION: "TREATMENT",
    EventKind.PROCEDURE: "TREATMENT",
}
_MODALITIES = {
    Assertion.POSSIBLE: "POSSIBLE",
    Assertion.CONDITIONAL: "CONDITIONAL",
    Assertion.PLANNED: "PROPOSED",
}
_MODS = {
    "APPROX": "APPROX",
    "START": "START",
    "MID": "MIDDLE",
    "END": "END",
    "MORE_THAN": "MORE",
    "LESS_THAN": "LESS",
    "EQUAL_OR_MORE": "MORE",
    "EQUAL_OR_LESS": "LESS",
}
_SECTION_TIMES = {"ADMISSION": "admitted", "DISCHARGE": "discharged"}
_PERIOD = re.compile(r"P(T?)(\d+(?:\.\d+)?)([YMWDHS])")
_SMALLER_UNITS = {"PY": ("P{}M", 12), "PW": ("P{}D", 7), "PD": ("PT{}H", 24), "PTH": ("PT{}M", 60)}


def read(xml: Xml, name: str) -> Document:
    remarks = xml.about.remarks
    times = {
        tag.get("id", ""): remarked(_time(_span(tag), tag.attrib), remarks.get(tag.get("id")), _time_fields)
        for tag in xml.root.iterfind("TAGS/TIMEX3")
    }
    events = {
        tag.get("id", ""): remarked(_event(_span(tag), tag.attrib), remarks.get(tag.get("id")), _event_fields)
        for tag in xml.root.iterfind("TAGS/EVENT")
    }
    # Every event is linked to its section's time, which says nothing of its own.
    links = [
        Relation(tag.get("fromID", ""), tag.get("type", ""), tag.get("toID", ""))
        for tag in xml.root.iterfind("TAGS/TLINK")
        if not tag.get("id", "").upper().startswith("SECTIME")
    ]
    text = xml.root.findtext("TEXT")
    if text is None:
        raise ValueError("has no TEXT element. Put the note in one.")
    note = PlainNote(id=name, text=text, dates=_section_times(xml.root))
    quotes = (
        Quote(f"the tag {tag.get('id', '')[:20]}", [_span(tag)], words)
        for tag in xml.root.iterfind("TAGS/*")
        if tag.tag in ("TIMEX3", "EVENT") and (words := tag.get("text"))
    )
    document = replace(linked(note, times, events, links), quotes=tuple(quotes))
    return xml.about.laid_over(replace(document, event_kinds=frozenset(_EVENT_TYPES if events else ())))


def write(document: Document) -> str:
    def tag(name: str, label: str, annotation: Annotation, fields: Mapping[str, str]) -> str:
        phrases[label] = " ".join(document.text[annotation.start : annotation.end].split())
        location = {"id": label, "start": annotation.start, "end": annotation.end, "text": phrases[label]}
        return f"<{name} {attributes({**location, **fields})} />"

    tags: list[str] = []
    phrases: dict[str, str] = {}
    remarks = {}
    for index, event in enumerate(document.events or ()):
        tags.append(tag("EVENT", f"E{index}", event, _event_fields(event)))
        remarks[f"E{index}"] = remark(event, _event(event.span, _event_fields(event)))
    for index, time in enumerate(document.times or ()):
        tags.append(tag("TIMEX3", f"T{index}", time, _time_fields(time)))
        remarks[f"T{index}"] = remark(time, _time(time.span, _time_fields(time)))
    for index, (source, relation, target) in enumerate(links_of(document, "OVERLAP")):
        ends = {"fromID": source, "fromText": phrases[source], "toID": target, "toText": phrases[target]}
        tags.append(f'<TLINK id="TL{index}" {attributes(ends)} type="{relation}" />')
    for index, (kind, key) in enumerate(_SECTION_TIMES.items()):
        if moment := getattr(document.dates, key):
            stated = (time for time in document.times or () if time.value == str(moment))
            fields = {"type": kind, "dvalue": str(moment)}
            tags.append(tag("SECTIME", f"S{index}", next(stated, Annotation(start=0, end=0)), fields))
    text = blanked(document.text).replace("]]>", "]]]]><![CDATA[>").replace("\r", "]]>&#13;<![CDATA[")
    lines = [
        DECLARATION,
        f"<{ROOT}>",
        f"<TEXT><![CDATA[{text}]]></TEXT>",
        "<TAGS>",
        *tags,
        "</TAGS>",
        f"</{ROOT}>",
    ]
    return "\n".join([*lines, instruction(document, remarks)]) + "\n"


def _span(tag: Element) -> Span:
    return Span(whole_number(tag.get("start")), whole_number(tag.get("end")))


def _section_times(root: Element) -> NoteDates:
    dates = {}
    for tag in root.iterfind("TAGS/SECTIME"):
        with suppress(KeyError, ValueError):  # the corpus leaves some blank
            dates[_SECTION_TIMES[tag.get("type", "").upper()]] = read_date(tag.get("dvalue", ""))
    return NoteDates(**dates)


def _time(span: Span, given: Mapping[str, str]) -> TimeAnnotation:
    mod, kind, value = (
        given.get("mod", "NA").upper(),
        time_type(given.get("type")),
        given.get("val", "").upper(),
    )
    return TimeAnnotation(
        start=span.start,
        end=span.end,
        type=kind,
        values=(value,) if value else (),
        mod=next((ours for ours, theirs in _MODS.items() if theirs == mod), None),
    )


def _time_fields(time: TimeAnnotation) -> dict[str, str]:
    mod = _MODS.get(time.mod or "", "NA")
    if time.type is TimeType.SET:
        return {"type": "FREQUENCY", "val": _repeating(time.value, time.freq), "mod": mod}
    return {"type": time.type or "DATE", "val": time.value or "", "mod": mod}


def _repeating(period: str | None, freq: str | None) -> str:
    """i2b2 gives a frequency as the gap between two times: twice a day is RPT12H."""
    if not period or not period.startswith("P"):
        return period or ""
    length, count = _PERIOD.fullmatch(period), re.fullmatch(r"([1-9]\d*)X", freq or "")
    if length and count and int(count[1]) > 1:
        clock, amount, unit = length.groups()
        form, factor = _SMALLER_UNITS.get(f"P{clock}{unit}", (f"P{clock}{{}}{unit}", 1))
        period = form.format(f"{float(amount) * factor / int(count[1]):.4g}")
    return f"R{period}"


def _event(span: Span, given: Mapping[str, str]) -> EventAnnotation:
    """A TREATMENT is a medication or a procedure, so its kind stays open. Other types are optional."""
    name = given.get("type", "").upper()
    by_modality = {modality: assertion for assertion, modality in _MODALITIES.items()}
    assertion = by_modality.get(given.get("modality", "").upper(), Assertion.PRESENT)
    return EventAnnotation(
        start=span.start,
        end=span.end,
        kind=EventKind.__members__.get(name),
        assertion=Assertion.NEGATED if given.get("polarity", "").upper() == "NEG" else assertion,
        optional=name not in _EVENT_TYPES.values(),
    )


def _event_fields(event: EventAnnotation) -> dict[str, str]:
    return {
        "modality": _MODALITIES.get(event.assertion, "FACTUAL"),
        "polarity": "NEG" if event.negated else "POS",
        "type": _event_type(event),
    }


def _event_type(event: EventAnnotation) -> str:
    if event.kind is None:
        return "OCCURRENCE" if event.optional else "TREATMENT"
    return _EVENT_TYPES.get(event.kind, "OCCURRENCE")
