"""A note with its annotations: what every format is read into and written from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from chronotale.core.mentions import EventMention, Span, Tagging, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.times import Entity, Settings, parse, retyped, scate_entities
from chronotale.pipelines.formats.notes import PlainNote

ANNOTATED_KINDS = frozenset(EventKind) - {EventKind.OTHER}

# The relations of TimeML, i2b2, THYME and MACCROBAT.
_EARLIER = ("BEFORE", "IBEFORE")
_LATER = ("AFTER", "IAFTER")
_AT = frozenset(
    {"OVERLAP", "SIMULTANEOUS", "IDENTITY", "DURING", "DURING_INV", "INCLUDES", "IS_INCLUDED", "CONTAINS"}
    | {"BEGINS", "BEGUN_BY", "BEGINS_ON", "ENDS", "ENDED_BY", "ENDS_ON"}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotation:
    start: int
    end: int
    optional: bool = False  # neither a miss nor a false alarm

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeAnnotation(Annotation):
    type: TimeType | None = None  # None where the corpus does not say
    values: tuple[str | None, ...] = ()  # every right answer, where None is "unresolved"; empty if not scored
    mod: str | None = None
    freq: str | None = None
    relative: bool = False  # could be a DATE or a DURATION by its words alone
    mention: TimeMention | None = field(default=None, compare=False)  # where Chronotale found it

    @property
    def value(self) -> str | None:
        return self.values[0] if self.values else None


@dataclass(frozen=True, slots=True, kw_only=True)
class EventAnnotation(Annotation):
    kind: EventKind | None = None  # None where the corpus does not say
    assertion: Assertion = Assertion.PRESENT
    times: tuple[int, ...] = ()  # indexes into the document's times
    order: int | None = None
    concept: str | None = field(default=None, compare=False)  # which only JSON Lines holds
    mention: EventMention | None = field(default=None, compare=False)

    @property
    def negated(self) -> bool:
        return self.assertion is Assertion.NEGATED


class Quote(NamedTuple):
    """The words that a file says stand at some offsets."""

    name: str  # by which a person finds it in the file
    fragments: Sequence[Span]
    words: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Document(PlainNote):
    times: tuple[TimeAnnotation, ...] | None = None  # None where the corpus does not annotate them
    events: tuple[EventAnnotation, ...] | None = None
    before: tuple[tuple[int, int], ...] = ()  # pairs of indexes into events
    event_kinds: frozenset[EventKind] = frozenset()  # the kinds of which every event is marked
    scate: tuple[Entity, ...] | None = None
    # For checking the offsets
    quotes: tuple[Quote, ...] = field(default=(), compare=False)
    annotated_length: int | None = field(
        default=None, compare=False
    )  # of the text, where Chronotale wrote them
    recounted: str = field(default="", compare=False)  # how they had been counted, if they were repaired


def time_type(name: str | None) -> TimeType | None:
    """A type by any format's name for it, or None for one that we do not have, such as THYME's PREPOSTEXP."""
    name = (name or "").upper()
    return TimeType.SET if name == "FREQUENCY" else TimeType.__members__.get(name)


class Relation(NamedTuple):
    """A relation between two annotations, by the ids that their file gives them."""

    source: str
    relation: str
    target: str


def unannotated(note: PlainNote) -> Document:
    given: dict[str, Any] = {field.name: getattr(note, field.name) for field in fields(PlainNote)}
    return Document(**given)


def linked(
    note: PlainNote,
    times: Mapping[str, TimeAnnotation],
    events: Mapping[str, EventAnnotation],
    links: Iterable[Relation],
) -> Document:
    """A document from annotations with ids. Links that say neither "then" nor "before" are left out."""
    time_indices, event_indices = _indices(times), _indices(events)
    event_times: dict[str, set[int]] = {name: set() for name in events}
    before = set()
    for source, relation, target in links:
        relation = relation.upper().replace("-", "_")
        if source in events and target in events:
            if relation in _EARLIER + _LATER:
                pair = event_indices[source], event_indices[target]
                before.add(pair if relation in _EARLIER else pair[::-1])
        elif relation in _AT:
            event, time = (source, target) if source in events else (target, source)
            if event in events and time in times:
                event_times[event].add(time_indices[time])
    marked = tuple(replace(events[name], times=tuple(sorted(event_times[name]))) for name in event_indices)
    return replace(
        unannotated(note),
        times=tuple(times[name] for name in time_indices),
        events=marked or None,
        before=tuple(sorted(before)),
        event_kinds=frozenset(event.kind for event in marked if event.kind),
    )


def links_of(document: Document, at: str) -> list[Relation]:
    """A document's links between the ids T0, T1, ... and E0, E1, ...; `at` names an event's tie to a time."""
    events = enumerate(document.events or ())
    ties = [Relation(f"E{index}", at, f"T{time}") for index, event in events for time in event.times]
    return ties + [Relation(f"E{first}", "BEFORE", f"E{second}") for first, second in document.before]


def _indices(annotations: Mapping[str, Annotation]) -> dict[str, int]:
    return {
        name: index for index, name in enumerate(sorted(annotations, key=lambda name: annotations[name].span))
    }


def tagged(note: PlainNote, tagging: Tagging) -> Document:
    """A note with what Chronotale found in it."""
    times = tuple(
        TimeAnnotation(
            start=time.start,
            end=time.end,
            type=time.type,
            values=(time.value,),
            mod=time.mod,
            freq=time.freq,
            mention=time,
        )
        for time in tagging.times
    )
    events = tuple(
        EventAnnotation(
            start=event.start,
            end=event.end,
            kind=event.kind,
            assertion=event.assertion,
            times=() if event.time is None else (event.time,),
            order=event.order,
            mention=event,
        )
        for event in tagging.events
    )
    kinds = ANNOTATED_KINDS if events else frozenset()  # with none, the tagger may not have looked
    return replace(unannotated(note), times=times, events=events, event_kinds=kinds)


def with_scate(document: Document, settings: Settings) -> Document:
    """Add the trees of the document's times, as the encoder or a person has typed them."""
    note = parse(document.text, settings)
    by_rules = {(phrase.span, phrase.type): phrase for phrase in note.phrases}
    phrases = tuple(
        by_rules.get((time.span, time.type)) or retyped(note, time.span, time.type, 1.0)
        for time in document.times or ()
        if time.type
    )
    return replace(document, scate=tuple(scate_entities(replace(note, phrases=phrases), document.dates)))
