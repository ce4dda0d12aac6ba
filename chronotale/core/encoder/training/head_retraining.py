"""Retrains the heads from corrections. The layers stay as they are, so it takes seconds.

Corrections are few, and are mostly of mistakes. Fitted alone they would teach "the opposite of what you
said". So each head is also held to its own answers on the model-labelled sentences and on the words that
people left alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from chronotale.core.corrections import Field
from chronotale.core.encoder.data.labelled import LabelledText
from chronotale.core.encoder.data.tasks import EVENTS, KINDS, NEGATION, TIME_TYPES, begin_inside
from chronotale.core.encoder.data.windows import Float32Array, covering
from chronotale.core.encoder.inference.encoder import Encoder
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Scan, scan_whole
from chronotale.core.encoder.inference.heads import COLUMNS, DENIAL_COLUMN, STRETCH_COLUMN, Heads, softmax
from chronotale.core.encoder.training.correction_examples import Case
from chronotale.core.encoder.training.scoring import scan_labelled, score_texts
from chronotale.core.encoder.training.templates import model_labelled, shipped_checks
from chronotale.core.records import EventKind

REHEARSED = 600  # sentences
REHEARSAL_WEIGHT = 0.2  # of one answer, where a correction has 1
STIFFNESS = 3.0  # the cost of moving a weight
STEPS = (1.0, 0.75, 0.5, 0.25)  # shares of a head's fitted change, of which the first harmless one is taken

EncodedExamples = Sequence[tuple[Case, Scan[PhraseStates]]]
Rehearsal = Sequence[tuple[LabelledText, Scan[PhraseStates]]]


@dataclass(frozen=True, slots=True)
class Verdict:
    heads: Heads
    trained_on: int
    held: int
    old: dict[str, float]
    new: dict[str, float]

    @property
    def worse(self) -> list[str]:
        return _worse(self.old, self.new)


def relearn(own: Encoder, in_use: Heads, cases: Sequence[Case]) -> Verdict:
    """It starts from the encoder's own heads each time, so the result depends on the corrections alone."""
    scans = scan_whole(own.runtime, cases, [[case.span] for case in cases])
    seen = [(case, scan) for case, scan in zip(cases, scans, strict=True) if scan.phrases]
    training, held = ([pair for pair in seen if pair[0].held is part] for part in (False, True))
    written, checks = list(islice(model_labelled(), REHEARSED)), shipped_checks()
    rehearsal = list(zip(written, scan_labelled(own.runtime, written), strict=True))
    check_scans = scan_labelled(own.runtime, checks)

    def on_checks(heads: Heads) -> dict[str, float]:
        figures = score_texts(replace(own, heads=heads), checks, check_scans).figures()
        return {f"shipped checks, {name}": figure for name, figure in figures.items()}

    def scores(heads: Heads) -> dict[str, float]:
        met = sum(case.is_met(replace(own, heads=heads), scan) for case, scan in held)
        return {"held corrections": met / max(1, len(held))} | on_checks(heads)

    old, heads = scores(in_use), own.heads
    for field in Field:
        if of_field := [pair for pair in training if pair[0].field is field]:
            columns, change = _change(own, field, of_field, rehearsal)
            moves = (heads.moved(columns, step * change) for step in STEPS)
            harmless = (moved for moved in moves if not _worse(on_checks(heads), on_checks(moved)))
            heads = next(harmless, heads)
    return Verdict(heads, len(training), len(held), old, scores(heads))


def _worse(old: dict[str, float], new: dict[str, float]) -> list[str]:
    return [name for name in old if new[name] < old[name]]


def _change(
    own: Encoder, field: Field, seen: EncodedExamples, rehearsal: Rehearsal
) -> tuple[slice, Float32Array]:
    """A head's columns, and what to add to their weights and, in the last row, their biases."""
    if field is Field.EVENT_KIND:
        return COLUMNS[EVENTS], _events_change(own.heads, seen, rehearsal)
    phrases = [scan.phrases[case.span] for case, scan in seen]
    odds = [case.odds(own, phrase) for (case, _), phrase in zip(seen, phrases, strict=True)]
    states = [phrase.mean for phrase in phrases]
    if field is Field.TIME_TYPE:
        task, column = TIME_TYPES, STRETCH_COLUMN
        known = [phrase for _, scan in rehearsal for phrase in scan.phrases.values()]
        states += [phrase.mean for phrase in known]
        odds += map(own.stretch_odds, known)
    else:
        task, column = NEGATION, DENIAL_COLUMN
        states += [
            scan.words.vectors[covering(scan.words.spans, event.span)].mean(0)
            for text, scan in rehearsal
            for event in text.events
        ]
        odds += map(own.heads.denial_odds, states[len(seen) :])
    logits = np.stack([np.zeros(len(odds)), odds], axis=1)
    change = _fit(
        np.stack(states), logits, [int(case.yes) for case, _ in seen], np.ones(len(seen), np.float32)
    )
    slope = own.heads.calibration[task.name][0]
    return slice(column, column + 1), np.diff(change) / slope


def _events_change(heads: Heads, seen: EncodedExamples, rehearsal: Rehearsal) -> Float32Array:
    corrected, left_alone, answers, weights = [], [], [], []
    for case, scan in seen:
        spans, vectors = scan.words.spans, scan.words.vectors
        words = vectors[covering(spans, case.span)]
        corrected.append(words)
        answers += (
            begin_inside(KINDS.index(EventKind(case.answer)), len(words)) if case.answer else [0] * len(words)
        )
        weights += [1 / len(words)] * len(words)
        untouched = np.ones(len(spans), bool)
        for span in case.neighbours:
            untouched[covering(spans, span)] = False
        left_alone.append(vectors[untouched])
    states = np.concatenate([*corrected, *left_alone, *(scan.words.vectors for _, scan in rehearsal)])
    return _fit(states, heads.logits(states)[:, COLUMNS[EVENTS]], answers, np.array(weights))


def _fit(
    states: Float32Array, logits: Float32Array, answers: list[int], answer_weights: Float32Array
) -> Float32Array:
    """Softmax regression on top of `logits`. The first rows have `answers`, and the rest keep their own."""
    x = np.hstack([states, np.ones((len(states), 1), np.float32)])
    targets, weights = softmax(logits), np.full((len(x), 1), REHEARSAL_WEIGHT)
    targets[: len(answers)] = np.eye(logits.shape[1])[answers]
    weights[: len(answers), 0] = answer_weights
    shape = x.shape[1], logits.shape[1]

    def loss(flat: Float32Array) -> tuple[float, Float32Array]:
        change = flat.reshape(shape)
        log_chances = log_softmax(logits + (x @ change.astype(np.float32)).astype(np.float64), axis=1)
        misses = (weights * (np.exp(log_chances) - targets)).astype(np.float32)
        value = -(weights * targets * log_chances).sum() + STIFFNESS / 2 * (flat @ flat)
        return value, (x.T @ misses + STIFFNESS * change).ravel()

    best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return np.asarray(best.x.reshape(shape), np.float32)
