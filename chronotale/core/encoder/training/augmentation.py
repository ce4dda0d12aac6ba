"""Varies labelled text from epoch to epoch, so that a small corpus is not learned by heart."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from chronotale.core.concepts.normalising import key_words
from chronotale.core.encoder.data.labelled import LabelledEvent, LabelledText
from chronotale.core.encoder.data.word_features import WordFeature, word_features
from chronotale.core.mentions import Span
from chronotale.core.records import EventKind

SWAPPED = 0.3  # the share of a corpus's events that give way to another of their kind
DECOYS = 0.07  # the share of all events that give way to a word that is none
_LINE_START = re.compile(r"(?m)^[^\w\n]*(?:\d+[.)] )?[a-z]")
_FULL_LINE = re.compile(r"(.{45,70}) ")


def names_by_kind(texts: Iterable[LabelledText]) -> dict[EventKind, list[str]]:
    """Each name once, so that a swap favours the rare ones. An encounter is often a verb, and stays."""
    names = defaultdict(set)
    for text in texts:
        for event in text.events:
            if event.kind and event.kind is not EventKind.ENCOUNTER:
                names[event.kind].add(text.text[slice(*event.span)])
    return {kind: sorted(of_kind) for kind, of_kind in names.items()}


def with_other_names(
    text: LabelledText, names: Mapping[EventKind, Sequence[str]], chance: random.Random
) -> LabelledText:
    """Mention replacement (Dai and Adel 2020)."""
    swaps = {
        event.span: chance.choice(names[event.kind])
        for event in _drawn(text, SWAPPED, chance)
        if event.kind and event.kind in names
    }
    return _rewritten(text, swaps)


def ordinary_words(words: Iterable[str], texts: Iterable[LabelledText]) -> list[str]:
    """Those that name nothing in the vocabulary, and end no labelled name. Medical ones come thrice."""
    heads = {
        key_words(text.text[slice(*event.span)])[-1:] for text in texts for event in text.events if event.kind
    }
    ordinary = []
    for word in sorted(words):
        if len(word) > 3 and word.isascii() and word.isalpha() and key_words(word) not in heads:
            [features] = word_features(word, [(0, len(word))])
            if not features & (WordFeature.DRUG | WordFeature.CONDITION):
                ordinary += [word] * (3 if features & WordFeature.MEDICAL else 1)
    return ordinary


def with_decoys(text: LabelledText, ordinary: Sequence[str], chance: random.Random) -> LabelledText:
    """Else whatever stands where events usually do, as after "denies", would be taken for one."""
    swaps = {event.span: chance.choice(ordinary) for event in _drawn(text, DECOYS, chance) if ordinary}
    return _rewritten(replace(text, events=tuple(e for e in text.events if e.span not in swaps)), swaps)


def _drawn(text: LabelledText, share: float, chance: random.Random) -> Iterator[LabelledEvent]:
    """Some of the events that have their words to themselves."""
    marked = [event.span for event in text.events] + [time.span for time in text.times]
    for event in text.events:
        if event.kind and chance.random() < share and sum(map(event.span.overlaps, marked)) == 1:
            yield event


def _rewritten(text: LabelledText, swaps: Mapping[Span, str]) -> LabelledText:
    def moved(span: Span) -> Span:
        growth = [(old.end, len(new) - (old.end - old.start)) for old, new in swaps.items()]
        return Span(*(offset + sum(more for end, more in growth if end <= offset) for offset in span))

    written = text.text
    for (start, end), new in sorted(swaps.items(), reverse=True):
        written = written[:start] + new + written[end:]
    return replace(
        text,
        text=written,
        sentences=tuple(map(moved, text.sentences)),
        times=tuple(replace(time, span=moved(time.span)) for time in text.times),
        events=tuple(replace(event, span=moved(event.span)) for event in text.events),
    )


def restyled(text: LabelledText, chance: random.Random) -> LabelledText:
    """In the case and the line breaks of some other writer."""
    written, style = text.text, chance.random()
    if style < 0.05:
        written = written.upper()
    elif style < 0.15:
        written = written.lower()
    elif style < 0.85:
        written = _LINE_START.sub(lambda start: start[0].upper(), written)
    if chance.random() < 0.1:
        written = _FULL_LINE.sub("\\1\n", written)
    # A few letters have a capital of another length, which would move the spans.
    text = replace(text, text=written) if len(written) == len(text.text) else text
    return _rewritten(text, dict(_capitalised_names(text, chance))) if style > 0.15 else text


def _capitalised_names(text: LabelledText, chance: random.Random) -> Iterator[tuple[Span, str]]:
    for event in text.events:
        name, style = text.text[slice(*event.span)], chance.random()
        if style < 0.1 and name.isascii():
            yield event.span, name.upper() if style < 0.02 else name[0].upper() + name[1:]
