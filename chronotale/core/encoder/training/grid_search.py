"""Trains the SVM and the CNN, with a search over the settings in Tables 19 and 20 of Olex (2022)."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC
from torch import Tensor, nn

from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.classifiers import Classifier, Cnn, Kernel, Svm, padded
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.training.scoring import platt
from chronotale.core.encoder_options import ClassifierKind, Features
from chronotale.core.errors import ChronotaleError

FOLDS = 5
COSTS = (0.1, 1, 10, 100)
GAMMAS = (0.0001, 0.001, 0.01, 0.1, 1, 10)
KERNELS = (
    Kernel("linear"),
    *(Kernel("rbf", gamma) for gamma in GAMMAS),
    *(Kernel("poly", gamma, degree) for gamma in GAMMAS for degree in (2, 3, 4)),
)
CNN_EPOCHS, CNN_BATCH, CNN_WORDS = 6, 32, 12

# A phrase, and whether it is a DURATION.
PhraseExample = tuple[PhraseStates, bool]


class CnnConfig(NamedTuple):
    filters: int
    first_kernel: int
    second_kernel: int
    pool: int
    stride: int
    dropout: float


SHAPES = tuple(
    CnnConfig(*shape) for shape in product((32, 64, 128), (3, 5), (2, 3), (2, 3), (1, 2), (0.05, 0.1))
)


def train_classifier(
    kind: ClassifierKind, features: Features, examples: Sequence[PhraseExample], trials: int
) -> Classifier:
    """The SVM searches its whole grid. The CNN tries `trials` of its 96 shapes."""
    truths = np.array([stretch for _, stretch in examples], bool)
    phrases = [phrase for phrase, _ in examples]
    if kind is ClassifierKind.SVM:
        return _svm(np.stack([phrase.vector(features) for phrase in phrases]), truths, features)
    sequences = np.stack([padded(phrase.sequence(features), CNN_WORDS) for phrase in phrases])
    return _cnn(torch.from_numpy(sequences).mT.contiguous(), truths, features, trials)


def check_enough(stretches: Sequence[bool]) -> None:
    count = Counter(stretches)
    if min(count[False], count[True]) < FOLDS:
        raise ChronotaleError(
            f"The training split has {count[False]} DATE and {count[True]} DURATION phrases. "
            f"An SVM or a CNN needs at least {FOLDS} of each: give it a corpus with typed times."
        )


def _folds() -> StratifiedKFold:
    return StratifiedKFold(FOLDS, shuffle=True, random_state=0)


def _svm(vectors: Float32Array, truths: np.ndarray, features: Features) -> Svm:
    products, squares = vectors @ vectors.T, (vectors**2).sum(1)

    def validated(kernel: Kernel, cost: float) -> Float32Array:
        model = SVC(kernel="precomputed", C=cost, max_iter=1_000_000)
        gram = kernel.of(products, squares, squares)
        return np.asarray(cross_val_predict(model, gram, truths, cv=_folds(), method="decision_function"))

    margins = {setting: validated(*setting) for setting in product(KERNELS, COSTS)}
    kernel, cost = max(margins, key=lambda setting: ((margins[setting] > 0) == truths).mean())
    model = SVC(kernel="precomputed", C=cost).fit(kernel.of(products, squares, squares), truths)
    slope, _ = platt(margins[kernel, cost], truths, shift=False).tolist()
    return Svm(
        features=features,
        kernel=kernel.name,
        gamma=kernel.gamma,
        degree=kernel.degree,
        bias=float(slope * model.intercept_[0]),
        supports=vectors[model.support_],
        weights=slope * model.dual_coef_[0],
    )


def _cnn(sequences: Tensor, truths: np.ndarray, features: Features, trials: int) -> Cnn:
    """`sequences` is [phrases, channels, words]. Shapes are slow to fit, so one fold compares them."""
    fitting, held = next(_folds().split(truths, truths))
    targets = torch.from_numpy(truths).float()

    def held_loss(shape: CnnConfig) -> float:
        network = _fitted(shape, sequences[fitting], targets[fitting])
        return float(nn.functional.binary_cross_entropy_with_logits(network(sequences[held]), targets[held]))

    shape = min(random.Random(0).sample(SHAPES, min(trials, len(SHAPES))), key=held_loss)
    weights = [tensor.numpy() for tensor in _fitted(shape, sequences, targets).parameters()]
    return Cnn(features, CNN_WORDS, shape.pool, shape.stride, *weights)


def _fitted(shape: CnnConfig, sequences: Tensor, targets: Tensor) -> nn.Module:
    torch.manual_seed(0)
    pooled = (CNN_WORDS - shape.first_kernel + 1 - shape.pool) // shape.stride + 1
    network = nn.Sequential(
        nn.Conv1d(sequences.shape[1], shape.filters, shape.first_kernel),
        nn.ReLU(),
        nn.MaxPool1d(shape.pool, shape.stride),
        nn.Conv1d(shape.filters, shape.filters, shape.second_kernel),
        nn.ReLU(),
        nn.Dropout(shape.dropout),
        nn.Flatten(),
        nn.Linear(shape.filters * (pooled - shape.second_kernel + 1), 10),
        nn.ReLU(),
        nn.Linear(10, 1),
        nn.Flatten(0),
    )
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for _ in range(CNN_EPOCHS):
        for batch in torch.randperm(len(targets)).split(CNN_BATCH):
            loss = nn.functional.binary_cross_entropy_with_logits(network(sequences[batch]), targets[batch])
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
    return network.eval().requires_grad_(False)
