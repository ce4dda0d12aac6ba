"""From each word's chances of the BIO classes to the runs of words that are events."""

import re
from collections.abc import Iterator

import numpy as np

from chronotale.core.encoder.data.tasks import KINDS
from chronotale.core.encoder.data.windows import Float32Array, Words
from chronotale.core.encoder.data.word_features import WordFeature
from chronotale.core.records import EventKind
from chronotale.core.times.parser.context import words as word_list

# All three were chosen on the tuning split.
WORD_FLOOR = 0.35  # a word is in an event from this probability up
EVENT_FLOOR = (
    0.6  # and a run of such words is an event if one of them is this likely, or the vocabulary agrees
)
JOINING_ODDS = 0.02  # two events that touch are seldom two, so it takes only these odds to join them

_PROBLEM = KINDS.index(EventKind.PROBLEM)
_LISTED_AS = {
    _PROBLEM: WordFeature.CONDITION.value,
    KINDS.index(EventKind.MEDICATION): WordFeature.DRUG.value,
}
_IN_A_CONDITION = (WordFeature.CONDITION | WordFeature.CONTINUES).value
_PREFIX = re.compile(r"(?i)(?:non[- ]|(?:pre|post|anti|pseudo|hyper|hypo|sub|un)-)")


def event_runs(words: Words, chances: Float32Array) -> Iterator[tuple[slice, Float32Array]]:
    """Each event's words, and its chance of being of each kind."""
    begins, insides = chances[:, 1::2], chances[:, 2::2]
    of_kind, in_event = begins + insides, 1 - chances[:, 0]
    inside = in_event >= WORD_FLOOR
    follows = insides.sum(1) > JOINING_ODDS * begins.sum(1)
    whole = inside.copy()
    for name in _condition_names(words):
        if (inside[name] & (of_kind[name].argmax(1) == _PROBLEM)).any():
            whole[name] = follows[name.start + 1 : name.stop] = True
    follows[words.openers] = False
    follows[1:] &= whole[1:] & whole[:-1]
    stops = np.append(np.flatnonzero(~follows), len(follows))
    starts = np.flatnonzero(whole & ~follows)
    free = 0
    for start, stop in zip(starts.tolist(), stops[stops.searchsorted(starts, "right")].tolist(), strict=True):
        run = _trimmed(words, start, stop)
        if not inside[run].any():
            continue
        kinds = of_kind[run][inside[run]].mean(0)
        is_listed = words.features[run.stop - 1] & _LISTED_AS.get(int(kinds.argmax()), 0)
        if is_listed or in_event[run].max() >= EVENT_FLOOR:
            yield _with_prefix(words, run, free), kinds
            free = run.stop


def _condition_names(words: Words) -> Iterator[slice]:
    """The vocabulary's names of several words. A cut would change their meaning, so none is made."""
    continues = words.features & _IN_A_CONDITION == _IN_A_CONDITION
    edges = np.flatnonzero(np.diff(continues, prepend=False, append=False)).tolist()
    return (slice(start - 1, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True))


def _trimmed(words: Words, start: int, stop: int) -> slice:
    while start < stop and _is_loose(words.word(start)):
        start += 1
    while start < stop and _is_loose(words.word(stop - 1)):
        stop -= 1
    return slice(start, stop)


def _is_loose(word: str) -> bool:
    """Capitals are spared for "AS" and "PT", and single letters for "hepatitis a"."""
    return word in ".,;:/-–&(|" if len(word) == 1 else word in word_list("Function")


def _with_prefix(words: Words, run: slice, free: int) -> slice:
    """The words from `free` on are in no other event."""
    for start in range(max(free, run.start - 2), run.start):
        if _PREFIX.fullmatch(words.text, words.spans[start, 0], words.spans[run.start, 0]):
            return slice(start, run.stop)
    return run
