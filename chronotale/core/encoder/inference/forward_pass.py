"""The forward pass over texts. Windows of equal length are batched together, so none needs padding."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Generic, Protocol, TypeVar

import numpy as np
from tokenizers import Tokenizer

from chronotale.core.encoder.data.windows import Float32Array, Ints, Window, Words, cut_windows
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.mentions import Span

T = TypeVar("T")
_Inputs = tuple[tuple[int, ...], tuple[int, ...]]  # a window's ids and features


class Runtime(Protocol):
    tokenizer: Tokenizer
    width: int
    batch: int  # the tokens that it likes to be given at once

    def run(self, ids: Ints, features: Ints) -> tuple[Sequence[Float32Array], Sequence[Float32Array]]:
        """The last four layers' states [rows, tokens, width], last layer first, and each layer's
        attention [rows, heads, tokens, tokens]."""


class Sentences(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def sentences(self) -> Sequence[Span]: ...


@dataclass(frozen=True, slots=True)
class Scan(Generic[T]):
    words: Words
    phrases: dict[Span, T]  # without those that hold no word


def scan(
    runtime: Runtime,
    texts: Sequence[Sentences],
    phrases: Sequence[Sequence[Span]],
    of_words: Callable[[Float32Array], Float32Array],
    of_phrase: Callable[[PhraseStates], T],
) -> list[Scan[T]]:
    """Only what the two functions make of the states is kept, since a long note's would fill the memory."""
    cut = [cut_windows(runtime.tokenizer, text.text, text.sentences) for text in texts]
    windows = [window for of_text in cut for window in of_text]
    hosted = [
        (number, spans)
        for number, of_text in enumerate(cut)
        for spans in _by_window(phrases[number], of_text)
    ]
    vectors: dict[int, Float32Array] = {}
    found: list[dict[Span, T]] = [{} for _ in texts]
    for index, states, attention in _run(runtime, windows):
        window = windows[index]
        vectors[index] = of_words(window.mean_by_word(states[0])[window.owned])
        number, spans = hosted[index]
        for span in spans:
            if phrase := PhraseStates.of(span, texts[number].text, window, states, attention):
                found[number][span] = of_phrase(phrase)

    nothing = of_words(np.empty((0, runtime.width), np.float32))
    ranges = pairwise(accumulate(map(len, cut), initial=0))
    return [
        Scan(Words.join(text.text, of_text, [nothing, *map(vectors.pop, range(first, last))]), of_phrases)
        for text, of_text, (first, last), of_phrases in zip(texts, cut, ranges, found, strict=True)
    ]


def scan_whole(
    runtime: Runtime, texts: Sequence[Sentences], phrases: Sequence[Sequence[Span]]
) -> list[Scan[PhraseStates]]:
    """Keeps the states, so that heads can be trained and scored without another pass."""
    return scan(runtime, texts, phrases, lambda states: states, lambda phrase: phrase)


def _by_window(phrases: Sequence[Span], windows: Sequence[Window]) -> list[list[Span]]:
    """A phrase goes to the window that owns its first word."""
    ends = np.array([window.words[window.owned.stop - 1, 1] for window in windows])
    hosted: list[list[Span]] = [[] for _ in windows]
    for phrase in phrases:
        if (index := ends.searchsorted(phrase.start, side="right")) < len(windows):
            hosted[index].append(phrase)
    return hosted


def _run(
    runtime: Runtime, windows: Sequence[Window]
) -> Iterator[tuple[int, list[Float32Array], list[Float32Array]]]:
    """Each window's index, states and attention, in no set order. Equal windows run once."""
    by_length: dict[int, dict[_Inputs, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, window in enumerate(windows):
        by_length[len(window.ids)][window.ids, window.features].append(index)
    for length, copies in by_length.items():
        rows, step = list(copies), max(1, runtime.batch // length)
        for first in range(0, len(rows), step):
            batch = rows[first : first + step]
            states, attention = runtime.run(*(np.array(part, np.int64) for part in zip(*batch, strict=True)))
            for row, inputs in enumerate(batch):
                for index in copies[inputs]:
                    yield index, [layer[row] for layer in states], [layer[row] for layer in attention]
