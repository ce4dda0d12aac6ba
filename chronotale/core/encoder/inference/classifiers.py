"""The dissertation's DATE or DURATION classifiers (Olex 2022, section 6.4), as they run once trained."""

import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load, save

from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder_options import ClassifierKind, Features


@dataclass(frozen=True, slots=True)
class Kernel:
    name: str
    gamma: float = 1.0
    degree: int = 1

    def between(self, rows: Float32Array, columns: Float32Array) -> Float32Array:
        return self.of(rows @ columns.T, (rows**2).sum(1), (columns**2).sum(1))

    def of(
        self, products: Float32Array, row_squares: Float32Array, column_squares: Float32Array
    ) -> Float32Array:
        """From inner products, which a search over kernels need work out only once."""
        products = products.astype(np.float64)
        if self.name == "rbf":
            return np.asarray(
                np.exp(-self.gamma * (row_squares[:, None] + column_squares - 2 * products).clip(0))
            )
        return np.asarray((self.gamma * products) ** self.degree)


@dataclass(frozen=True, slots=True)
class Svm:
    kind: ClassVar = ClassifierKind.SVM

    features: str
    kernel: str
    gamma: float
    degree: int
    bias: float
    supports: Float32Array
    weights: Float32Array  # scaled so that the margin is log odds

    def stretch_odds(self, phrase: PhraseStates) -> float:
        vector = phrase.vector(Features(self.features))
        likeness = Kernel(self.kernel, self.gamma, self.degree).between(vector[None], self.supports)
        return float(likeness[0] @ self.weights + self.bias)


@dataclass(frozen=True, slots=True)
class Cnn:
    """Convolution, max pooling, convolution, then dense layers of ten and of one."""

    kind: ClassVar = ClassifierKind.CNN

    features: str
    length: int
    pool: int
    stride: int
    first_weight: Float32Array  # [filters, channels, kernel]
    first_bias: Float32Array
    second_weight: Float32Array
    second_bias: Float32Array
    dense_weight: Float32Array
    dense_bias: Float32Array
    last_weight: Float32Array
    last_bias: Float32Array

    def stretch_odds(self, phrase: PhraseStates) -> float:
        x = padded(phrase.sequence(Features(self.features)), self.length)
        x = _convolved(x, self.first_weight, self.first_bias)
        x = sliding_window_view(x, self.pool, axis=0)[:: self.stride].max(-1)
        x = _convolved(x, self.second_weight, self.second_bias)
        x = (self.dense_weight @ x.T.ravel() + self.dense_bias).clip(0)
        return float((self.last_weight @ x + self.last_bias)[0])


Classifier = Svm | Cnn


def padded(sequence: Float32Array, length: int) -> Float32Array:
    return np.pad(sequence[:length], [(0, max(0, length - len(sequence))), (0, 0)])


def _convolved(x: Float32Array, weight: Float32Array, bias: Float32Array) -> Float32Array:
    windows = sliding_window_view(x, weight.shape[2], axis=0)
    return np.asarray((np.tensordot(windows, weight, ((1, 2), (1, 2))) + bias).clip(0))


def classifier_bytes(classifier: Classifier) -> bytes:
    fields = asdict(classifier)
    arrays = {
        name: np.ascontiguousarray(value) for name, value in fields.items() if isinstance(value, np.ndarray)
    }
    settings = {name: value for name, value in fields.items() if name not in arrays} | {
        "kind": classifier.kind
    }
    return save({**arrays, "settings": np.frombuffer(json.dumps(settings).encode(), np.uint8)})


def classifier_from(content: bytes) -> Classifier:
    arrays = load(content)
    fields: dict[str, Any] = json.loads(arrays.pop("settings").tobytes()) | arrays
    return Svm(**fields) if fields.pop("kind") == Svm.kind else Cnn(**fields)
