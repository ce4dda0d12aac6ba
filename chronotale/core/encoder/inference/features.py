"""The features that a classifier gets for a time phrase (Olex 2022, sections 6.3 and 6.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chronotale.core.encoder.data.windows import Float32Array, Window, covering
from chronotale.core.encoder.inference.attention import attended_words
from chronotale.core.encoder_options import Features
from chronotale.core.mentions import Span

LAST_LAYERS = 4
CONTEXT_WORDS = 3


@dataclass(frozen=True, slots=True)
class PhraseStates:
    mean: Float32Array  # of the phrase's words in the last layer, which is what the heads read
    words: Float32Array  # [words of the window, 4 × width]: each word's last sub-word in the last four layers
    at: slice
    attended: list[int]  # best first
    attended_spans: tuple[Span, ...]

    @classmethod
    def of(
        cls,
        span: Span,
        text: str,
        window: Window,
        states: Sequence[Float32Array],
        attention: Sequence[Float32Array],
    ) -> "PhraseStates | None":
        at = covering(window.words, span)
        if at.start == at.stop:
            return None
        attended = attended_words(attention, window, at, text)
        return cls(
            mean=window.mean_by_word(states[0])[at].mean(0),
            words=np.hstack([window.last_by_word(layer) for layer in states]),
            at=at,
            attended=attended,
            attended_spans=tuple(Span(*word) for word in window.words[attended].tolist()),
        )

    def vector(self, features: Features) -> Float32Array:
        """For the SVM: each group's mean, end to end. The phrase stands in for a group with no words."""
        means = [self.words[group or self.at].mean(0) for group in self._groups(features)]
        return np.concatenate(means)

    def sequence(self, features: Features) -> Float32Array:
        """For the CNN: the groups' words in the order of the sentence."""
        return self.words[sorted(word for group in self._groups(features) for word in group)]

    def _groups(self, features: Features) -> list[list[int]]:
        every = list(range(len(self.words)))
        match features:
            case Features.PHRASE:
                return [every[self.at]]
            case Features.CONTEXT:
                before, after = every[: self.at.start], every[self.at.stop :]
                return [before[-CONTEXT_WORDS:], every[self.at], after[:CONTEXT_WORDS]]
            case Features.ATTENTION:
                return [every[self.at], self.attended]
