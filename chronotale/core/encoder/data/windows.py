"""Cuts a note into the short windows that the encoder reads: a sentence each, and long ones with overlap.

A sentence is read alone, so it gets the same answer in every note that it was copied to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from chronotale.core.encoder.data.word_features import word_features
from chronotale.core.mentions import Span

Float32Array = NDArray[np.float32]
Ints = NDArray[np.int64]

WINDOW = 128  # sub-words; a single word of more gets a window of its own
OVERLAP = 16  # words that a window sees on either side of those it answers for


@dataclass(frozen=True, slots=True)
class Window:
    ids: tuple[int, ...]  # after the tokenizer's [CLS] token, and before its [SEP] if it has one
    features: tuple[int, ...]  # for each id, its word's `WordFeature`s
    words: Ints  # [words, 2]: offsets in the note
    bounds: Ints  # [words + 1]: word i is ids[bounds[i]:bounds[i + 1]]
    owned: slice  # the words that this window answers for; its neighbours answer for the rest
    opens_sentence: bool

    def mean_by_word(self, states: Float32Array) -> Float32Array:
        """[tokens, width] to [words, width]."""
        sums = np.add.reduceat(states[: self.bounds[-1]], self.bounds[:-1])
        return np.asarray(sums / np.diff(self.bounds).astype(np.float32)[:, None], np.float32)

    def last_by_word(self, states: Float32Array) -> Float32Array:
        return states[self.bounds[1:] - 1]


@dataclass(frozen=True, slots=True)
class Words:
    """A text's words in order, each with a vector."""

    text: str
    spans: Ints  # [words, 2]
    features: Ints  # each word's `WordFeature`s
    openers: Ints  # the words that open a sentence
    vectors: Float32Array  # [words, width]

    @classmethod
    def join(cls, text: str, windows: Sequence[Window], vectors: Sequence[Float32Array]) -> "Words":
        """From each window's vectors for the words that it owns."""
        spans = [window.words[window.owned] for window in windows]
        features = [window.features[at] for window in windows for at in window.bounds[window.owned]]
        firsts = np.cumsum([0, *map(len, spans)])[:-1]
        return cls(
            text,
            np.concatenate([np.empty((0, 2), np.int64), *spans]),
            np.array(features, np.int64),
            firsts[np.array([window.opens_sentence for window in windows], bool)],
            np.concatenate(vectors),
        )

    def word(self, index: int) -> str:
        return self.text[self.spans[index, 0] : self.spans[index, 1]]


def covering(words: Ints, span: Span) -> slice:
    """The words that share a character with the span."""
    first = int(words[:, 1].searchsorted(span.start, side="right"))
    return slice(first, max(first, int(words[:, 0].searchsorted(span.end))))


def cut_windows(tokenizer: Tokenizer, text: str, sentences: Sequence[Span]) -> list[Window]:
    """Every word of the sentences is owned by exactly one window."""
    # Half a surrogate pair, which JSON can carry, becomes one question mark, so offsets hold.
    text = text.encode(errors="replace").decode()
    return [
        window for start, end in sentences for window in _sentence_windows(tokenizer, text[start:end], start)
    ]


def _sentence_windows(tokenizer: Tokenizer, sentence: str, offset: int) -> Iterator[Window]:
    encoding = tokenizer.encode(sentence)
    ids, word_ids = encoding.ids, encoding.word_ids
    end = len(ids) - (word_ids[-1] is None)
    starts = [i for i in range(1, end) if word_ids[i] != word_ids[i - 1]]
    if not starts:
        return
    bounds = np.array([*starts, end])
    offsets = np.array(encoding.offsets)
    words = np.stack([offsets[bounds[:-1], 0], offsets[bounds[1:] - 1, 1]], axis=1)
    features = [0, *np.repeat(word_features(sentence, words.tolist()), np.diff(bounds)).tolist()]
    words += offset

    done = 0
    while done < len(words):
        first = max(done - OVERLAP, int(bounds[:done].searchsorted(bounds[done] - WINDOW // 4)))
        last = max(done + 1, int(bounds.searchsorted(bounds[first] + WINDOW, side="right")) - 1)
        until = last if last == len(words) else max(done + 1, last - OVERLAP)
        yield Window(
            ids=(ids[0], *ids[bounds[first] : bounds[last]], *ids[end:]),
            features=(0, *features[bounds[first] : bounds[last]], *[0] * len(ids[end:])),
            words=words[first:last],
            bounds=bounds[first : last + 1] - bounds[first] + 1,
            owned=slice(done - first, until - first),
            opens_sentence=done == 0,
        )
        done = until
