"""Labelled text for training and scoring the encoder, and its splits."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import EventKind


@dataclass(frozen=True, slots=True)
class LabelledTime:
    span: Span
    type: TimeType | None  # None where the corpus does not say
    relative: bool = False  # its words alone do not tell a point from a stretch


@dataclass(frozen=True, slots=True)
class LabelledEvent:
    span: Span
    kind: EventKind | None
    negated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelledText:
    id: str
    text: str
    sentences: tuple[Span, ...]
    times: tuple[LabelledTime, ...] = ()
    events: tuple[LabelledEvent, ...] = ()
    all_times: bool = False  # a word that is not marked is no time
    all_events: bool = False  # a word that is not marked is no event

    @property
    def stretches(self) -> dict[Span, bool]:
        """For each DATE and DURATION, whether it is the latter."""
        both = (TimeType.DATE, TimeType.DURATION)
        return {time.span: time.type is TimeType.DURATION for time in self.times if time.type in both}

    def relative(self) -> "LabelledText":
        return replace(self, times=tuple(time for time in self.times if time.relative), all_times=False)

    def around(self, spans: Collection[Span]) -> "LabelledText":
        """With only the sentences that hold one of the spans."""
        return replace(self, sentences=tuple(s for s in self.sentences if any(map(s.overlaps, spans))))


@dataclass(frozen=True, slots=True)
class Splits:
    training: list[LabelledText]
    tuning: list[LabelledText]
    test: list[LabelledText]


def split(texts: Iterable[LabelledText]) -> Splits:
    """A fifth to test on and a tenth to tune on, by a hash of the id, so that it holds as a corpus grows."""
    splits = Splits([], [], [])
    parts = {0: splits.test, 5: splits.test, 1: splits.tuning}
    for text in texts:
        parts.get(zlib.crc32(text.id.encode()) % 10, splits.training).append(text)
    return splits
