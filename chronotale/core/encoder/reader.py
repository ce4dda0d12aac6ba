"""The encoder's pass over notes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from chronotale.core.encoder.attention import attended_words
from chronotale.core.encoder.batching import Runtime, run_windows
from chronotale.core.encoder.folder import HEADS, SHIPPED, Config, checksum
from chronotale.core.encoder.heads import CLASSES, Heads, log_odds, sigmoid
from chronotale.core.encoder.windows import Floats, Window, Words, covering, cut_windows
from chronotale.core.mentions import Reading, Span, TimeType, TypeGuess

if TYPE_CHECKING:
    from chronotale.core.times import ParsedNote, Phrase


class Sentences(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def sentences(self) -> Sequence[Span]: ...


class Encoder:
    def __init__(self, runtime: Runtime, heads: Heads, fingerprint: str = "") -> None:
        self.runtime = runtime
        self.heads = heads
        self.fingerprint = fingerprint  # changes whenever the weights do

    @classmethod
    def load(
        cls, folder: Path | None = None, *, heads: bytes | None = None, device: str = "auto"
    ) -> "Encoder":
        """The shipped encoder or the one in `folder`, with its own heads or with learned ones."""
        from chronotale.core.encoder.runtime import open_runtime

        folder = folder or SHIPPED
        config = Config.read(folder)
        content = heads or (folder / HEADS).read_bytes()
        loaded = Heads.from_bytes(content)
        loaded.check_fit(config.layers_sha256)
        return cls(open_runtime(folder, device), loaded, checksum(config.as_json().encode(), content)[:16])

    def read(self, notes: Sequence["ParsedNote"]) -> list[Reading]:
        """A note's reading is the same whichever notes come with it. Many at once are faster."""
        cut = [self._windows(note.layout) for note in notes]
        windows = [window for of_note in cut for window in of_note]
        hosted = [
            (number, phrases)
            for number, (note, of_note) in enumerate(zip(notes, cut, strict=True))
            for phrases in _phrases_by_window(note, of_note)
        ]
        logits: dict[int, Floats] = {}
        attended: list[dict[Span, tuple[Span, ...]]] = [{} for _ in notes]
        for index, states, attention in run_windows(self.runtime, windows):
            window = windows[index]
            logits[index] = self.heads.logits(window.mean_by_word(states)[window.owned])
            number, phrases = hosted[index]
            for phrase in phrases:
                at = covering(window.words, phrase)
                best = attended_words(np.stack(attention), window, at, notes[number].layout.text)
                attended[number][phrase] = tuple(Span(*span) for span in window.words[best].tolist())

        return [
            Reading(
                types=tuple(
                    self._guess(phrase, words, looked_at.get(phrase.span, ()))
                    for phrase in note.phrases
                    if phrase.ambiguous
                ),
                events=tuple(self.heads.events(words, words.vectors)),
            )
            for note, words, looked_at in zip(notes, _join(cut, logits, CLASSES), attended, strict=True)
        ]

    def states(self, texts: Sequence[Sentences]) -> list[Words]:
        """What the heads are given for each word, to train and to score them without another pass."""
        cut = [self._windows(text) for text in texts]
        windows = [window for of_text in cut for window in of_text]
        vectors = {
            index: windows[index].mean_by_word(states)[windows[index].owned]
            for index, states, _ in run_windows(self.runtime, windows)
        }
        return list(_join(cut, vectors, len(self.heads.weight)))

    def _windows(self, text: Sentences) -> list[Window]:
        return cut_windows(self.runtime.tokenizer, text.text, text.sentences)

    def _guess(self, phrase: "Phrase", logits: Words, attended: tuple[Span, ...]) -> TypeGuess:
        odds = self.heads.stretch_odds(logits.vectors[covering(logits.spans, phrase.span)])
        odds += float(log_odds(phrase.confidence)) * (1 if phrase.type is TimeType.DURATION else -1)
        point = TimeType.TIME if phrase.type is TimeType.TIME else TimeType.DATE
        confidence = round(float(sigmoid(abs(odds))), 3)
        return TypeGuess(phrase.span, TimeType.DURATION if odds > 0 else point, confidence, attended)


def _phrases_by_window(note: "ParsedNote", windows: Sequence[Window]) -> list[list[Span]]:
    """An ambiguous phrase goes to the window that owns its first word."""
    ends = np.array([window.words[window.owned.stop - 1, 1] for window in windows])
    hosted: list[list[Span]] = [[] for _ in windows]
    for phrase in note.phrases:
        if phrase.ambiguous:
            hosted[ends.searchsorted(phrase.start, side="right")].append(phrase.span)
    return hosted


def _join(cut: Sequence[Sequence[Window]], vectors: dict[int, Floats], width: int) -> Iterator[Words]:
    for windows, (first, last) in zip(cut, pairwise(accumulate(map(len, cut), initial=0)), strict=True):
        yield Words.join(windows, [vectors.pop(index) for index in range(first, last)], width)
