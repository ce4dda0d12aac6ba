"""brat's standoff format: NAME.ann beside NAME.txt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.formats.documents import (
    ANNOTATED_KINDS,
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

_TIME_LABELS = ("TIMEX", "TIMEX3")
# Ours, then those of MACCROBAT and of the n2c2 challenges.
_EVENT_LABELS: dict[str, EventKind | None] = {kind.name: kind for kind in ANNOTATED_KINDS} | {
    "EVENT": None,
    "TREATMENT": None,
    "SIGN_SYMPTOM": EventKind.PROBLEM,
    "DISEASE_DISORDER": EventKind.PROBLEM,
    "THERAPEUTIC_PROCEDURE": EventKind.PROCEDURE,
    "DIAGNOSTIC_PROCEDURE": EventKind.TEST,
    "CLINICAL_EVENT": EventKind.ENCOUNTER,
    "DRUG": EventKind.MEDICATION,
}
_TEXT_BOUND = re.compile(r"(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_LINE = re.compile(r"\S(?:[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?")

CONFIGURATION = "\n".join(
    [
        "[entities]",
        *(kind.title() for kind in [*TimeType, "Timex", *sorted(ANNOTATED_KINDS), "Event"]),
        "[relations]",
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "OVERLAP\tArg1:<ENTITY>, Arg2:<ENTITY>",
        "BEFORE\tArg1:<ENTITY>, Arg2:<ENTITY>",
        "[events]",
        "[attributes]",
        f"Assertion\tArg:<ENTITY>, Value:{'|'.join(Assertion)}\n",
    ]
)


@dataclass(slots=True)
class _Line:
    line: int
    label: str
    fragments: list[Span]
    quoted: str | None
    attributes: dict[str, str] = field(default_factory=dict)
    notes: str = ""

    @property
    def span(self) -> Span:
        return Span(min(self.fragments).start, max(fragment.end for fragment in self.fragments))


def read(standoff: str, note: PlainNote) -> Document:
    annotations, links = _parse(standoff)
    times, events = {}, {}
    for name, annotation in annotations.items():
        label, (start, end) = annotation.label.upper(), annotation.span
        if time_type(label) or label in _TIME_LABELS:
            kind = time_type(label) or time_type(annotation.attributes.get("TYPE"))
            times[name] = remarked(TimeAnnotation(start=start, end=end, type=kind), annotation.notes, _label)
        elif label in _EVENT_LABELS:
            event = EventAnnotation(
                start=start, end=end, kind=_EVENT_LABELS[label], assertion=_assertion(annotation)
            )
            events[name] = remarked(event, annotation.notes, _label)
    quotes = (
        Quote(f"line {each.line}", each.fragments, each.quoted)
        for each in annotations.values()
        if each.quoted
    )
    return replace(linked(note, times, events, links), quotes=tuple(quotes))


def write(document: Document) -> str:
    times, events = document.times or (), document.events or ()
    annotations: dict[str, TimeAnnotation | EventAnnotation] = {
        f"T{index}": time for index, time in enumerate(times)
    }
    annotations |= {f"E{index}": event for index, event in enumerate(events)}
    numbers = {name: number for number, name in enumerate(annotations, 1)}
    lines = [
        line
        for name, annotation in annotations.items()
        for line in _lines(numbers[name], annotation, document.text)
    ]
    lines += [
        f"R{number}\t{relation} Arg1:T{numbers[source]} Arg2:T{numbers[target]}"
        for number, (source, relation, target) in enumerate(links_of(document, "OVERLAP"), 1)
    ]
    return "".join(line + "\n" for line in lines)


def _parse(standoff: str) -> tuple[dict[str, _Line], list[Relation]]:
    annotations: dict[str, _Line] = {}
    triggers: dict[str, str] = {}  # a brat event stands for the span that triggers it
    others = []
    for number, line in enumerate(re.split(r"\r\n?|\n", standoff), 1):
        if not line.strip():
            continue
        parts = re.fullmatch(r"([TERAMN#*]\S*)\s+(\S+(.*))", line.strip())
        bound = parts and line.lstrip()[0] == "T" and _TEXT_BOUND.fullmatch(parts[2])
        if not parts or not (bound or (parts[1][0] != "T" and parts[2].split()[1:]) or parts[1][0] == "E"):
            raise ValueError(
                f"line {number} is not brat standoff. Write it like T1<tab>Date 0 9<tab>yesterday."
            )
        name, words = parts[1], parts[2].split()
        if bound:
            fragments = [Span(*map(int, pair.split())) for pair in bound[2].split(";")]
            annotations[name] = _Line(number, bound[1], fragments, bound[3])
        elif name[0] == "E":
            triggers[name] = words[0].rpartition(":")[2]
        else:
            others.append((name[0], words[0], words[1:]))

    links = []
    for kind, label, words in others:
        targets = [triggers.get(name, name) for name in (word.rpartition(":")[2] for word in words)]
        if kind == "R":
            links.append(Relation(targets[0], label, targets[-1]))
        elif kind == "*":
            links += [
                Relation(first, label, second) for first in targets for second in targets if first < second
            ]
        elif annotation := annotations.get(targets[0]):
            if kind == "#":
                annotation.notes = " ".join(words[1:])
            else:
                annotation.attributes[label.upper()] = " ".join(words[1:]).upper()
    return annotations, links


def _assertion(annotation: _Line) -> Assertion:
    given = annotation.attributes
    if given.get("POLARITY") == "NEG" or any(
        given.get(name) in ("", "TRUE") for name in ("NEGATED", "NEGATION")
    ):
        return Assertion.NEGATED
    return Assertion.__members__.get(given.get("ASSERTION", ""), Assertion.PRESENT)


def _label(annotation: TimeAnnotation | EventAnnotation) -> str:
    return (
        annotation.type or "timex" if isinstance(annotation, TimeAnnotation) else annotation.kind or "event"
    ).title()


def _lines(number: int, annotation: TimeAnnotation | EventAnnotation, text: str) -> Iterator[str]:
    # A span cannot cross a line's end, so each line of a wrapped phrase is a fragment.
    fragments = [Span(*line.span()) for line in _LINE.finditer(text, annotation.start, annotation.end)] or [
        annotation.span
    ]
    offsets = ";".join(f"{start} {end}" for start, end in fragments)
    phrase = " ".join(text[start:end] for start, end in fragments)
    yield f"T{number}\t{_label(annotation)} {offsets}\t{phrase.strip()}"
    start, end = fragments[0].start, fragments[-1].end
    plain: TimeAnnotation | EventAnnotation
    if isinstance(annotation, TimeAnnotation):
        plain = TimeAnnotation(start=start, end=end, type=annotation.type)
    else:
        plain = EventAnnotation(start=start, end=end, kind=annotation.kind, assertion=annotation.assertion)
        if annotation.assertion is not Assertion.PRESENT:
            yield f"A{number}\tAssertion T{number} {annotation.assertion}"
    if words := remark(annotation, plain):
        yield f"#{number}\tAnnotatorNotes T{number}\t{words}"
