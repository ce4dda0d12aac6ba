"""The inputs of what `learn` adds to the heads: a site's own way with phrases and with words.

The layers were tuned on another convention, and their states no longer tell apart much that it treats alike.
So the words themselves are read too. They are hashed, and the weights hold none of them.
"""

import re
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from chronotale.core.encoder.data.tasks import TYPES
from chronotale.core.encoder.data.windows import Float32Array, Ints, Words
from chronotale.core.mentions import TimeType
from chronotale.core.times.parser.context import Context

if TYPE_CHECKING:
    from chronotale.core.times import ParsedNote, Phrase

BUCKETS = 2**15
PHRASE_FEATURES = 8
ANSWERS = (*TYPES, None)  # of a phrase, where None is "not a time"

_SUREST = 4.0  # log odds, so that a few corrections can outweigh any reading
_TO_DROP = 0.75  # the chance that it is no time, since a lost time is harder to notice than an extra one
_NUMBER = re.compile(r"\d+")


def phrase_buckets(note: "ParsedNote", phrase: "Phrase") -> Ints:
    context = Context(note.segmentation, phrase.span)
    said = _NUMBER.sub("0", context.said)
    words, before = said.split() or [""], "".join(context.before[:1])
    features = [
        "",
        f"all {said}",
        f"first {words[0]}",
        f"last {words[-1]}",
        f"tree {type(phrase.tree).__name__}",
    ]
    features += [f"before {before}", f"next {context.next}", f"pair {before} {words[-1]}"]
    return _buckets(f"{phrase.type} {phrase.ambiguous} {feature}" for feature in features)


def phrase_state(phrase: "Phrase", mean: Float32Array) -> Float32Array:
    """A phrase that the rules are sure of goes by its words alone, or lessons spread to every date."""
    return mean if phrase.ambiguous else np.zeros_like(mean)


def word_buckets(words: Words) -> Ints:
    """[words, features]"""
    said = [words.word(index).lower() for index in range(len(words.spans))]
    return np.stack([_buckets(said), _buckets(f"stem {word[:5]}" for word in said)], axis=1)


def prior_logits(phrase: "Phrase", stretch_odds: float | None) -> Float32Array:
    """Over `ANSWERS`, before a site has had its say. Only an ambiguous phrase has `stretch_odds`."""
    logits = np.full(len(ANSWERS), -_SUREST, np.float32)
    if stretch_odds is None:
        logits[ANSWERS.index(phrase.type)] = 0
    else:
        for answer, odds in ((point_type(phrase), -stretch_odds), (TimeType.DURATION, stretch_odds)):
            logits[ANSWERS.index(answer)] = np.clip(odds, -_SUREST, 0)
    return logits


def likeliest(chances: Float32Array) -> tuple[TimeType | None, float]:
    """One of `ANSWERS`, with its chance."""
    best = len(TYPES) if chances[-1] >= _TO_DROP else int(chances[:-1].argmax())
    return ANSWERS[best], round(float(chances[best]), 3)


def point_type(phrase: "Phrase") -> TimeType:
    return TimeType.TIME if phrase.type is TimeType.TIME else TimeType.DATE


def _buckets(features: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(each.encode(errors="replace")) % BUCKETS for each in features], np.int64)
