"""Feeds windows to a runtime in batches of one length, which need no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from chronotale.core.encoder.windows import Floats, Ints, Window


class Runtime(Protocol):
    tokenizer: Tokenizer
    batch: int  # the tokens that it likes to be given at once

    def run(self, ids: Ints) -> tuple[Floats, Sequence[Floats]]:
        """States [rows, tokens, width], and for each layer attention [rows, heads, tokens, tokens]."""


def run_windows(runtime: Runtime, windows: Sequence[Window]) -> Iterator[tuple[int, Floats, list[Floats]]]:
    """Each window's index, states and attention by layer, in no set order. Equal windows run once."""
    by_length: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, window in enumerate(windows):
        by_length[len(window.ids)][window.ids].append(index)
    for length, copies in by_length.items():
        rows, step = list(copies), max(1, runtime.batch // length)
        for first in range(0, len(rows), step):
            batch = rows[first : first + step]
            states, attention = runtime.run(np.array(batch, np.int64))
            for row, ids in enumerate(batch):
                for index in copies[ids]:
                    yield index, states[row], [layer[row] for layer in attention]
