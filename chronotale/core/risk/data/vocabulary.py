"""The codes that a model was trained on, and the mapping from any code or value to the model's input."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.sequences import EventSequence, EventType, Floats, Integers

LEVELS = 33  # of a value's rank among its code's. They are even in the normal score, so the tails are fine.
_QUANTILES = torch.special.ndtr(torch.linspace(-2.75, 2.75, LEVELS, dtype=torch.float64)).numpy()
_FEWEST_VALUES, _ENOUGH_VALUES = 10, 20_000
_RIDGE = 0.05  # of an embedding's squared length
_SAME_ENCODER = 0.999  # the cosine below which two embeddings of one text came from different models


@dataclass(frozen=True, slots=True)
class Bins:
    """The quantiles of a code's values, in the unit that it most often has."""

    unit: str | None
    edges: tuple[float, ...]
    levels: tuple[float, ...]

    @classmethod
    def of(cls, unit: str | None, values: Floats) -> Self:
        edges, tied = np.unique(np.quantile(values, _QUANTILES), return_inverse=True)
        levels = np.bincount(tied, np.arange(LEVELS)) / np.bincount(tied)
        return cls(unit, tuple(edges.tolist()), tuple(levels.tolist()))


@dataclass(frozen=True, slots=True)
class Vocabulary:
    descriptions: dict[str, str]  # by `EventType.key`
    bins: dict[str, Bins]
    prevalence: dict[str, float] = field(default_factory=dict)  # the share of patients with each code

    @classmethod
    def of(cls, sequences: Iterable[EventSequence]) -> Self:
        descriptions: dict[str, str] = {}
        values: dict[str, dict[str | None, array[float]]] = defaultdict(
            lambda: defaultdict(lambda: array("d"))
        )
        patients, having = 0, Counter[str]()
        for sequence in sequences:
            patients += 1
            having.update({event_type.key for event_type in sequence.event_types})
            for event_type in sequence.event_types:
                descriptions.setdefault(event_type.key, event_type.description)
            for event_type, events in _measured(sequence):
                if len(pooled := values[event_type.key][event_type.unit]) < _ENOUGH_VALUES:
                    pooled.extend(sequence.value[events].tolist())
        bins = {}
        for key, by_unit in values.items():
            unit, pooled = max(by_unit.items(), key=lambda pair: len(pair[1]))
            if len(pooled) >= _FEWEST_VALUES:
                bins[key] = Bins.of(unit, np.array(pooled))
        return cls(descriptions, bins, {key: having[key] / patients for key in descriptions})

    def commonest(self, count: int) -> list[str]:
        return sorted(self.prevalence, key=lambda key: -self.prevalence[key])[:count]

    def levels(self, sequence: EventSequence) -> Integers:
        """Each event's value among the training values of its code and unit, or LEVELS for none."""
        levels = np.full(len(sequence.value), LEVELS)
        for event_type, events in _measured(sequence):
            bins = self.bins.get(event_type.key)
            if bins and (bins.unit or "").casefold() == (event_type.unit or "").casefold():
                levels[events] = np.interp(sequence.value[events], bins.edges, bins.levels).round()
        return levels

    def unknown_share(self, sequence: EventSequence) -> float:
        """The part of the sequence's events that have a code from outside the vocabulary."""
        unknown = np.array(
            [event_type.key not in self.descriptions for event_type in sequence.event_types], dtype=bool
        )
        return float(unknown[sequence.type_index].sum() / max(len(sequence.type_index), 1))


class Codebook:
    """A table of text embeddings: the vocabulary's, then a row for each new description that turns up."""

    def __init__(self, vocabulary: Vocabulary, embeddings: Tensor, embed: Embed) -> None:
        self.vocabulary = vocabulary
        self.embeddings = embeddings  # of the vocabulary, as the encoder gave them
        self._embed = embed
        self._mean = embeddings.mean(0)
        self._spread = embeddings.std(0, correction=0) + 0.01 * embeddings.std()
        self.table = self._standardised(embeddings)
        self._known = {key: row for row, key in enumerate(vocabulary.descriptions)}
        self._new: dict[str, int] = {}

    def admit(self, sequences: Iterable[EventSequence]) -> None:
        """Embed the descriptions of the sequences' new codes."""
        texts = {
            event_type.description
            for sequence in sequences
            for event_type in sequence.event_types
            if event_type.key not in self._known
        }
        new = sorted(texts - self._new.keys())
        if not new:
            return
        embedded = self._embed([next(iter(self.vocabulary.descriptions.values())), *new])
        then, now = self.embeddings[0], embedded[0]
        if then.shape != now.shape or torch.cosine_similarity(then, now, dim=0) < _SAME_ENCODER:
            raise ChronotaleError(
                "The text encoder has changed since this model was trained.\n"
                "Put the old encoder back, or train the model again."
            )
        first = len(self.table)
        self.table = torch.cat([self.table, self._in_known_terms(self._standardised(embedded[1:]))])
        self._new |= {text: row for row, text in enumerate(new, first)}

    def rows(self, sequence: EventSequence) -> Integers:
        """Each event's row of the table, for a sequence that has been admitted."""
        known, new = self._known, self._new
        rows = [
            known[event_type.key] if event_type.key in known else new[event_type.description]
            for event_type in sequence.event_types
        ]
        return np.array(rows, dtype=np.int64)[sequence.type_index]

    @cached_property
    def blend(self) -> Tensor:
        """(text width, codes). A row of the table times this is the mix of known codes that comes nearest."""
        known = self.table[: len(self.embeddings)].double()
        gram, width = known.T @ known, known.shape[1]
        weights: Tensor = torch.linalg.solve(gram + _RIDGE * width * torch.eye(width), known.T)
        return weights.float()

    def _standardised(self, embeddings: Tensor) -> Tensor:
        return (embeddings - self._mean) / self._spread

    def _in_known_terms(self, new: Tensor) -> Tensor:
        """Keep what a mix of known codes can express. The rest would meet weights that were never trained."""
        return new @ (self.blend @ self.table[: len(self.embeddings)])


def _measured(sequence: EventSequence) -> list[tuple[EventType, Integers]]:
    """The events that have a value, by event type."""
    events = np.flatnonzero(np.isfinite(sequence.value))
    events = events[np.argsort(sequence.type_index[events], kind="stable")]
    event_types, starts = np.unique(sequence.type_index[events], return_index=True)
    groups = np.split(events, starts)[1:]
    return [
        (sequence.event_types[event_type], group)
        for event_type, group in zip(event_types, groups, strict=True)
    ]
