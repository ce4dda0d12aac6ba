"""Retrains a head from examples. The layers stay as they are, so it takes seconds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from chronotale.core.encoder.data.tasks import EVENTS, NEGATION, TIME_TYPES, HeadTask
from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.conventions import BUCKETS
from chronotale.core.encoder.inference.heads import COLUMNS, DENIAL_COLUMN, Heads
from chronotale.core.encoder.training.correction_examples import Examples

# The cost of moving a weight on the layers' states, and one on a word.
STIFFNESS = {TIME_TYPES: (10.0, 3.0), EVENTS: (30.0, 1.0), NEGATION: (10.0, 1.0)}
_ITERATIONS = 60


def retrained(own: Heads, task: HeadTask, examples: Sequence[Examples]) -> Heads:
    """It starts from the encoder's own heads each time, so the result depends on the examples alone."""
    on_states, on_buckets = _fit(examples, *STIFFNESS[task])
    if task is TIME_TYPES:
        return replace(own, site={**own.site, task.name: np.vstack([on_buckets, on_states])})
    if task is EVENTS:
        return replace(own.moved(COLUMNS[task], on_states), site={**own.site, task.name: on_buckets})
    slope = own.calibration[task.name][0]
    return own.moved(slice(DENIAL_COLUMN, DENIAL_COLUMN + 1), np.diff(on_states) / slope)


def _fit(
    examples: Sequence[Examples], of_states: float, of_buckets: float
) -> tuple[Float32Array, Float32Array]:
    """Softmax regression on top of the examples' logits, with a ridge penalty."""
    states, buckets, logits, targets, weights = (
        np.concatenate([getattr(each, name) for each in examples]) for name in Examples.__slots__
    )
    used, columns = np.unique(buckets, return_inverse=True)
    rows = np.repeat(np.arange(len(buckets)), buckets.shape[1])
    # The inputs are scaled so that one penalty serves both kinds, which also makes the search quicker.
    ones = np.full(buckets.size, of_buckets**-0.5, np.float32)
    words = sparse.csr_array((ones, (rows, columns.ravel())), (len(buckets), len(used)))
    states, width, weights = states * of_states**-0.5, states.shape[1], weights[:, None]
    shape = width + len(used), logits.shape[1]

    def loss(flat: Float32Array) -> tuple[float, Float32Array]:
        change = flat.reshape(shape).astype(np.float32)
        log_chances = log_softmax(logits + states @ change[:width] + words @ change[width:], axis=1)
        misses = weights * (np.exp(log_chances) - targets)
        value = flat @ flat / 2 - (weights * targets * log_chances).sum(dtype=np.float64)
        return value, flat + np.vstack([states.T @ misses, words.T @ misses]).ravel()

    best = minimize(
        loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}
    )
    change = best.x.reshape(shape).astype(np.float32)
    on_buckets = np.zeros((BUCKETS, shape[1]), np.float32)
    on_buckets[used] = change[width:] * of_buckets**-0.5
    return change[:width] * of_states**-0.5, on_buckets
