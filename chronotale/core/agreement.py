"""Agreement between two annotations of a note, and the corrections that turn one into the other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chronotale.core.corrections import DATE_FIELDS, NO_LINK, WHOLE_NOTE, Correction, Field, pointer
from chronotale.core.mentions import EventMention, Span, Tagging, TimeMention
from chronotale.core.records import NoteDates

AnyMention = TimeMention | EventMention
Said = AnyMention | str | None  # a phrase, or one of the note's dates


class Pair(NamedTuple):
    """What two annotators made of one span. One of them may have marked nothing."""

    first: AnyMention | None
    second: AnyMention | None

    @property
    def span(self) -> Span:
        spans = [each.span for each in self if each]
        return Span(min(span.start for span in spans), max(span.end for span in spans))

    @property
    def is_time(self) -> bool:
        return isinstance(self.first or self.second, TimeMention)

    @property
    def kinds(self) -> list[str | None]:
        """Each one's type or kind."""
        return [_kind(each) if each else None for each in self]


@dataclass(frozen=True, slots=True)
class Agreement:
    span_f1: float | None  # spans match where they overlap
    kappa: float | None  # Cohen's, of the labels of the matched spans
    matched: int
    confusions: Counter[tuple[str | None, str | None]]  # what each said where they differ; None is no mark

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Agreement":
        labels = [(_label(first), _label(second)) for first, second in pairs if first and second]
        confusions = Counter(filter(None, map(_confusion, pairs)))
        if not labels:
            return cls(0.0 if pairs else None, None, 0, confusions)
        firsts, seconds = (Counter(side) for side in zip(*labels, strict=True))
        observed = sum(first == second for first, second in labels) / len(labels)
        by_chance = sum(firsts[label] * seconds[label] for label in firsts) / len(labels) ** 2
        kappa = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
        return cls(2 * len(labels) / (len(pairs) + len(labels)), kappa, len(labels), confusions)


@dataclass(frozen=True, slots=True)
class Dispute:
    """A span on which some annotation layer differs from the shared one."""

    span: Span
    field: Field  # that of a time's type, of an event's kind, or of one of the note's dates
    readings: Mapping[str, tuple[Said, list[Correction]]]  # what each says, and how to take it

    @property
    def key(self) -> str:
        return f"{self.field} {pointer(self.span)}"

    @property
    def is_of_a_date(self) -> bool:
        return self.field in DATE_FIELDS

    @property
    def unanimous(self) -> list[Correction]:
        first, *others = (changes for _, changes in self.readings.values())
        return first if all(changes == first for changes in others) else []


def disputes(shared: Tagging, readings: Mapping[str, Tagging]) -> list[Dispute]:
    by_span: dict[tuple[Span, bool], dict[str, tuple[AnyMention | None, list[Correction]]]] = defaultdict(
        dict
    )
    for name, reading in readings.items():
        for pair in paired(shared, reading):
            key = (pair.first.span if pair.first else pair.span), pair.is_time
            by_span[key][name] = pair.second, corrections_towards(pair, shared, reading)
    return [
        Dispute(
            span,
            Field.TIME_TYPE if is_time else Field.EVENT_KIND,
            {name: said.get(name, (None, [])) for name in readings},
        )
        for (span, is_time), said in sorted(by_span.items(), key=lambda entry: entry[0])
        if any(changes for _, changes in said.values())
    ]


def date_disputes(shared: NoteDates, readings: Mapping[str, NoteDates]) -> Iterator[Dispute]:
    for field in DATE_FIELDS:
        before = _date(shared, field)
        said = {name: _date(dates, field) for name, dates in readings.items()}
        if any(after != before for after in said.values()):
            changes = {
                name: [Correction(WHOLE_NOTE, field, before, after)] * (after != before)
                for name, after in said.items()
            }
            yield Dispute(WHOLE_NOTE, field, {name: (said[name], changes[name]) for name in said})


def _date(dates: NoteDates, field: Field) -> str | None:
    return str(moment) if (moment := getattr(dates, field)) else None


def paired(first: Tagging, second: Tagging) -> list[Pair]:
    pairs = [*_aligned(first.times, second.times), *_aligned(_once_each(first), _once_each(second))]
    return sorted(pairs, key=lambda pair: pair.span)


def corrections_towards(pair: Pair, have: Tagging, wanted: Tagging) -> list[Correction]:
    """What makes the first of the pair, which is in `have`, like the second, which is in `wanted`."""
    old, new = pair
    if new is None:
        field = Field.TIME_TYPE if pair.is_time else Field.EVENT_KIND
        return [Correction(old.span, field, _kind(old), None)] if old else []
    was = _said(old, have) if old else {}
    redrawn = not old or old.span != new.span
    changes = []
    for field, value in _said(new, wanted).items():
        if redrawn and field in (Field.TIME_TYPE, Field.EVENT_KIND):
            drawn = Field.TIME_SPAN if pair.is_time else Field.EVENT_SPAN
            changes.append(Correction(new.span, drawn, was.get(field), value))
        elif value != was.get(field) and value is not None:
            changes.append(Correction(new.span, field, was.get(field), value))
    return changes


def _once_each(tagging: Tagging) -> Iterable[EventMention]:
    """An event with several dates or results was marked once."""
    return {event.span: event for event in reversed(tagging.events)}.values()


def _said(mention: AnyMention, tagging: Tagging) -> dict[Field, str | None]:
    if isinstance(mention, TimeMention):
        return {Field.TIME_TYPE: mention.type, Field.TIME_VALUE: mention.value}
    link = NO_LINK if mention.time is None else pointer(tagging.times[mention.time].span)
    return {
        Field.EVENT_KIND: mention.kind,
        Field.ASSERTION: mention.assertion,
        Field.EVENT_LINK: link,
        Field.CONCEPT: mention.concept,
    }


def _kind(mention: AnyMention) -> str:
    return mention.type if isinstance(mention, TimeMention) else mention.kind


def _label(mention: AnyMention) -> str:
    return mention.type if isinstance(mention, TimeMention) else f"{mention.kind} {mention.assertion}"


def _confusion(pair: Pair) -> tuple[str | None, str | None] | None:
    first, second = pair.kinds
    if first == second and isinstance(pair.first, EventMention) and isinstance(pair.second, EventMention):
        first, second = pair.first.assertion, pair.second.assertion
    return None if first == second else (first, second)


def _aligned(firsts: Iterable[AnyMention], seconds: Iterable[AnyMention]) -> Iterator[Pair]:
    waiting = sorted(seconds, key=lambda each: each.span, reverse=True)
    for first in sorted(firsts, key=lambda each: each.span):
        while waiting and waiting[-1].end <= first.start:
            yield Pair(None, waiting.pop())
        yield Pair(first, waiting.pop() if waiting and waiting[-1].span.overlaps(first.span) else None)
    yield from (Pair(None, second) for second in reversed(waiting))
