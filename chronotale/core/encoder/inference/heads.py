"""The linear heads on each word's hidden state, and the decoding of their logits into predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from chronotale.core.encoder.data.tasks import EVENTS, HEADS, KINDS, NEGATION, TIME_TYPES, TYPES
from chronotale.core.encoder.data.windows import Float32Array, Words
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventGuess, Span, TimeType

COLUMNS = {
    task: slice(end - task.classes, end)
    for task, end in zip(HEADS, accumulate(task.classes for task in HEADS), strict=True)
}
EVENT_FLOOR = 0.35  # a word is in an event from this probability up; chosen on the tuning split
JOINING_ODDS = 0.02  # two events that touch are seldom two, so it takes only these odds to join them

_POINT = [TYPES.index(TimeType.DATE), TYPES.index(TimeType.TIME)]
_STRETCH = TYPES.index(TimeType.DURATION)
STRETCH_COLUMN = COLUMNS[TIME_TYPES].start + _STRETCH
DENIAL_COLUMN = COLUMNS[NEGATION].start + 1


@dataclass(frozen=True, slots=True)
class Heads:
    weight: Float32Array  # [width, classes of all tasks]
    bias: Float32Array
    calibration: Mapping[str, Float32Array]  # by task, the slope and the intercept that correct its log odds
    layers_sha256: str  # of the layers whose states these heads can read

    @classmethod
    def from_bytes(cls, content: bytes, file: str = "") -> "Heads":
        """With no `file`, they are heads that `learn` stored."""
        try:
            tensors = load(content)
            calibration = {task.name: tensors[task.name] for task in HEADS}
            return cls(tensors["weight"], tensors["bias"], calibration, tensors["layers"].tobytes().hex())
        except (SafetensorError, KeyError) as error:
            if file:
                raise ChronotaleError(
                    f"{file} is damaged. Copy it again, or train the encoder again."
                ) from error
            raise ChronotaleError("The learned heads are damaged. Run `chronotale learn --undo`.") from error

    def as_bytes(self) -> bytes:
        tensors = {"weight": self.weight, "bias": self.bias, **self.calibration}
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
        chances = softmax(logits[:, COLUMNS[EVENTS]])
        begins, insides = chances[:, 1::2], chances[:, 2::2]
        inside = chances[:, 0] <= 1 - EVENT_FLOOR
        continues = inside & (insides.sum(1) > JOINING_ODDS * begins.sum(1))
        continues[1:] &= inside[:-1]
        continues[words.openers] = False
        starts = np.flatnonzero(inside & ~continues)
        if not len(starts):
            return
        # Words outside every event count for nothing in these sums.
        sizes = np.add.reduceat(inside.astype(np.int64), starts)
        kinds = np.add.reduceat((begins + insides) * inside[:, None], starts) / sizes[:, None]
        denial = np.add.reduceat(np.diff(logits[:, COLUMNS[NEGATION]])[:, 0] * inside, starts) / sizes
        for start, end, kind, confidence, negation in zip(
            words.spans[starts, 0].tolist(),
            words.spans[starts + sizes - 1, 1].tolist(),
            kinds.argmax(1).tolist(),
            sigmoid(self._calibrated(EVENTS.name, log_odds(kinds.max(1)))).tolist(),
            sigmoid(self._calibrated(NEGATION.name, denial.astype(np.float32))).tolist(),
            strict=True,
        ):
            yield EventGuess(Span(start, end), KINDS[kind], round(confidence, 3), round(negation, 3))

    def moved(self, columns: slice, change: Float32Array) -> "Heads":
        """The last row of `change` is for the biases."""
        weight, bias = self.weight.copy(), self.bias.copy()
        weight[:, columns] += change[:-1]
        bias[columns] += change[-1]
        return replace(self, weight=weight, bias=bias)

    def without_types(self) -> "Heads":
        """With even odds for every phrase, which leaves the choice to a classifier."""
        weight, bias = self.weight.copy(), self.bias.copy()
        weight[:, COLUMNS[TIME_TYPES]] = bias[COLUMNS[TIME_TYPES]] = 0
        bias[STRETCH_COLUMN] = np.log(len(_POINT))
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
