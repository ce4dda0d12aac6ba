"""The token classification task of each head, and its targets for a labelled window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chronotale.core.encoder.data.labelled import LabelledText
from chronotale.core.encoder.data.windows import Ints, covering
from chronotale.core.mentions import TimeType
from chronotale.core.records import EventKind

UNKNOWN = -100  # a word that teaches nothing
KINDS = tuple(kind for kind in EventKind if kind is not EventKind.OTHER)
TYPES = tuple(TimeType)


@dataclass(frozen=True, slots=True)
class HeadTask:
    name: str
    classes: int
    answers: Callable[[LabelledText, Ints], Ints]  # a class for each of the given words
    of_sentence: bool = False  # asked once, of the [CLS] token: does any word have a class?
    weight: float = 1.0


def begin_inside(index: int, words: int) -> list[int]:
    """BIO classes for a span: 0 is outside, then a beginning and an inside for each label."""
    return [1 + 2 * index + (word > 0) for word in range(words)]


def _events(text: LabelledText, words: Ints) -> Ints:
    answers = np.full(len(words), 0 if text.all_events else UNKNOWN)
    for event in sorted(text.events, key=lambda event: event.kind is not None):
        at = covering(words, event.span)
        answers[at] = begin_inside(KINDS.index(event.kind), at.stop - at.start) if event.kind else UNKNOWN
    return answers


def _negation(text: LabelledText, words: Ints) -> Ints:
    answers = np.full(len(words), UNKNOWN)
    for event in text.events:
        if event.kind or event.negated:
            answers[covering(words, event.span)] = event.negated
    return answers


def _types(text: LabelledText, words: Ints) -> Ints:
    answers = np.full(len(words), UNKNOWN)
    for time in text.times:
        if time.type:
            answers[covering(words, time.span)] = TYPES.index(time.type)
    return answers


def _time_bio(text: LabelledText, words: Ints) -> Ints:
    answers = np.full(len(words), 0 if text.all_times else UNKNOWN)
    for time in sorted(text.times, key=lambda time: time.type is not None):
        at = covering(words, time.span)
        answers[at] = begin_inside(TYPES.index(time.type), at.stop - at.start) if time.type else UNKNOWN
    return answers


def _time_tokens(text: LabelledText, words: Ints) -> Ints:
    answers = _time_bio(text, words)
    return np.where(answers == UNKNOWN, UNKNOWN, (answers + 1) // 2)


EVENTS = HeadTask("events", 1 + 2 * len(KINDS), _events)
NEGATION = HeadTask("negation", 2, _negation, weight=2.0)
TIME_TYPES = HeadTask("types", len(TYPES), _types)
HEADS = (EVENTS, NEGATION, TIME_TYPES)

# Olex (2022), section 6.2
BINARY = HeadTask("binary", 2, _time_tokens, of_sentence=True)
TIME_BIO = HeadTask("bio", 1 + 2 * len(TYPES), _time_bio)
TIME_TOKENS = HeadTask("ttype", 1 + len(TYPES), _time_tokens)


def time_type_classes(task: HeadTask, time_type: TimeType) -> list[int]:
    index = TYPES.index(time_type)
    return begin_inside(index, 2) if task is TIME_BIO else [1 + index]
