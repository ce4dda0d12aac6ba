"""Which words a phrase attends to (Olex 2022, section 6.3.2)."""

from collections.abc import Sequence

import numpy as np

from chronotale.core.encoder.data.windows import Float32Array, Window

TOP = 3


def attended_words(attention: Sequence[Float32Array], window: Window, phrase: slice, text: str) -> list[int]:
    """The window's words that the phrase attends to most, best first.

    Each layer's `attention` is [heads, from, to]. The paper hides full stops and commas, and we
    hide all punctuation. A word has the weight of its best sub-word.
    """
    bounds = window.bounds
    rows, columns = slice(bounds[phrase.start], bounds[phrase.stop]), slice(bounds[0], bounds[-1])
    by_layer = np.stack([layer[:, rows, columns].max(axis=1).sum(axis=0) for layer in attention])
    eligible = np.array([text[start].isalnum() for start in window.words[:, 0].tolist()])
    eligible[phrase] = False
    by_layer *= eligible.repeat(np.diff(bounds))
    by_token = (by_layer / by_layer.sum(axis=1, keepdims=True).clip(1e-12)).sum(axis=0)
    by_word = np.maximum.reduceat(by_token, bounds[:-1] - bounds[0])
    return [word for word in np.argsort(-by_word, kind="stable")[:TOP].tolist() if eligible[word]]
