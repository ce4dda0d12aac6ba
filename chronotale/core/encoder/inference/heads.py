"""The linear heads on each word's hidden state, and their predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from chronotale.core.encoder.data.tasks import EVENTS, HEADS, KINDS, NEGATION, TIME_TYPES, TYPES, HeadTask
from chronotale.core.encoder.data.windows import Float32Array, Words
from chronotale.core.encoder.inference.conventions import word_buckets
from chronotale.core.encoder.inference.decoding import event_runs
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventGuess, Span, TimeType

COLUMNS = {
    task: slice(end - task.classes, end)
    for task, end in zip(HEADS, accumulate(task.classes for task in HEADS), strict=True)
}

_SITE = "site "
_POINT = [TYPES.index(TimeType.DATE), TYPES.index(TimeType.TIME)]
_STRETCH = TYPES.index(TimeType.DURATION)
_STRETCH_COLUMN = COLUMNS[TIME_TYPES].start + _STRETCH
DENIAL_COLUMN = COLUMNS[NEGATION].start + 1


@dataclass(frozen=True, slots=True)
class Heads:
    weight: Float32Array  # [width, classes of all tasks]
    bias: Float32Array
    calibration: Mapping[str, Float32Array]  # by task, the slope and the intercept that correct its log odds
    layers_sha256: str  # of the layers whose states these heads can read
    site: Mapping[str, Float32Array] = field(default_factory=dict)  # by task, the weights of `conventions.py`

    @classmethod
    def from_bytes(cls, content: bytes, file: str = "") -> "Heads":
        """With no `file`, they are heads that `learn` stored."""
        try:
            tensors = load(content)
            calibration = {task.name: tensors[task.name] for task in HEADS}
            site = {task.name: tensors[_SITE + task.name] for task in HEADS if _SITE + task.name in tensors}
            return cls(
                tensors["weight"], tensors["bias"], calibration, tensors["layers"].tobytes().hex(), site
            )
        except (SafetensorError, KeyError) as error:
            if file:
                raise ChronotaleError(
                    f"{file} is damaged. Copy it again, or train the encoder again."
                ) from error
            raise ChronotaleError("The learned heads are damaged. Run `chronotale learn --undo`.") from error

    def as_bytes(self) -> bytes:
        tensors = {"weight": self.weight, "bias": self.bias, **self.calibration}
        tensors |= {_SITE + name: weights for name, weights in self.site.items()}
        floats = {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}
        return save({**floats, "layers": np.frombuffer(bytes.fromhex(self.layers_sha256), np.uint8)})

    def check_fit(self, layers_sha256: str) -> None:
        if self.layers_sha256 != layers_sha256:
            raise ChronotaleError(
                "The learned heads belong to another encoder. Run `chronotale learn` again for this one, "
                "or `chronotale learn --undo`."
            )

    def logits(self, states: Float32Array) -> Float32Array:
        return states @ self.weight + self.bias

    def events(self, words: Words, logits: Float32Array) -> Iterator[EventGuess]:
        """The events among a text's words, from their logits."""
        of_events = logits[:, COLUMNS[EVENTS]]
        if EVENTS.name in self.site:
            of_events = of_events + self.site[EVENTS.name][word_buckets(words)].sum(1)
        runs = list(event_runs(words, softmax(of_events)))
        denials = np.diff(logits[:, COLUMNS[NEGATION]])
        surest = np.array([kinds.max() for _, kinds in runs])
        denial = np.array([denials[run].mean() for run, _ in runs])
        for (run, kinds), confidence, negation in zip(
            runs,
            sigmoid(self._calibrated(EVENTS.name, log_odds(surest))).tolist(),
            sigmoid(self._calibrated(NEGATION.name, denial)).tolist(),
            strict=True,
        ):
            span = Span(int(words.spans[run.start, 0]), int(words.spans[run.stop - 1, 1]))
            yield EventGuess(span, KINDS[kinds.argmax()], round(confidence, 3), round(negation, 3))

    def moved(self, columns: slice, change: Float32Array) -> "Heads":
        weight = self.weight.copy()
        weight[:, columns] += change
        return replace(self, weight=weight)

    def taking(self, task: HeadTask, other: "Heads") -> "Heads":
        """With the other's head for this task."""
        weight, bias, columns = self.weight.copy(), self.bias.copy(), COLUMNS[task]
        weight[:, columns], bias[columns] = other.weight[:, columns], other.bias[columns]
        site = {name: each for name, each in self.site.items() if name != task.name}
        site |= {name: each for name, each in other.site.items() if name == task.name}
        return replace(self, weight=weight, bias=bias, site=site)

    def without_types(self) -> "Heads":
        """With even odds for every phrase, which leaves the choice to a classifier."""
        weight, bias = self.weight.copy(), self.bias.copy()
        weight[:, COLUMNS[TIME_TYPES]] = bias[COLUMNS[TIME_TYPES]] = 0
        bias[_STRETCH_COLUMN] = np.log(len(_POINT))
        return replace(self, weight=weight, bias=bias)

    def stretch_odds(self, state: Float32Array) -> float:
        """From the mean state of a phrase's words."""
        mean = self.logits(state)[COLUMNS[TIME_TYPES]]
        return float(self._calibrated(TIME_TYPES.name, mean[_STRETCH] - np.logaddexp(*mean[_POINT])))

    def denial_odds(self, state: Float32Array) -> float:
        """From the mean state of an event's words."""
        return float(self._calibrated(NEGATION.name, np.diff(self.logits(state)[COLUMNS[NEGATION]])[0]))

    def _calibrated(self, task: str, odds: Float32Array) -> Float32Array:
        slope, intercept = self.calibration[task]
        return np.asarray(slope * odds + intercept)


def uncalibrated(weight: Float32Array, bias: Float32Array, layers_sha256: str) -> Heads:
    return Heads(weight, bias, {task.name: np.array([1, 0], np.float32) for task in HEADS}, layers_sha256)


def softmax(logits: Float32Array) -> Float32Array:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))


def sigmoid(odds: Float32Array | float) -> Float32Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(odds, np.float64) / 2))


def log_odds(chance: Float32Array | float) -> Float32Array:
    inside = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(inside / (1 - inside)))
