"""How long an event counts for: the model is asked about a record of that one event, as it grows older."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from chronotale.core.risk.data.batches import make_passes
from chronotale.core.risk.data.sequences import DAY, YEAR, EventSequence, EventType, Floats, demographics_at
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import PEER_SEXES, Fading, half_life

_GAPS = 24
_START = int(1000 * YEAR)
_CODES_AT_ONCE = 128


def gaps_days(predictor: Predictor) -> Floats:
    return np.geomspace(predictor.config.time_unit_days / 2, predictor.config.longest_gap_days, _GAPS)


def fadings(predictor: Predictor, task: Task, event_types: Sequence[EventType], age: float) -> list[Fading]:
    """For a patient of `age` years (or NaN) at the prediction."""
    return as_fadings(predictor, event_types, fading_curves(predictor, event_types, age)[task.name])


def as_fadings(predictor: Predictor, event_types: Sequence[EventType], curves: Floats) -> list[Fading]:
    days = gaps_days(predictor).tolist()
    return [
        Fading(each.key, each.description, round(float(np.exp(curve[0])), 2), half_life(days, curve.tolist()))
        for each, curve in zip(event_types, curves, strict=True)
    ]


def fading_curves(predictor: Predictor, event_types: Sequence[EventType], age: float) -> dict[str, Floats]:
    """For each task (event types, gaps), the log ratio of the first horizon's hazards with and without it.

    A test is tried with a low value and a high one, and the one that raises the risk more stands for it.
    """
    curves = [
        np.concatenate(
            [
                _log_ratios(
                    predictor,
                    [_alone(predictor, each, high) for each in event_types[at : at + _CODES_AT_ONCE]],
                    age,
                )
                for at in range(0, len(event_types), _CODES_AT_ONCE)
            ]
            or [np.empty((0, len(predictor.tasks), _GAPS))]
        )
        for high in ((False, True) if predictor.codebook.vocabulary.bins else (False,))
    ]
    larger = np.where(curves[0][..., :1] >= curves[-1][..., :1], curves[0], curves[-1])
    return {task.name: larger[:, number] for number, task in enumerate(predictor.tasks)}


def _alone(predictor: Predictor, event_type: EventType, high: bool) -> EventSequence:
    value, at, first = np.nan, np.array([_START]), np.array([0])
    if bins := predictor.codebook.vocabulary.bins.get(event_type.key):
        event_type = event_type._replace(unit=bins.unit)
        value = np.interp(bins.levels[-1] * (0.85 if high else 0.15), bins.levels, bins.edges)
    return EventSequence(None, None, (event_type,), first, np.array([value]), at, at, first)


@torch.no_grad()
def _log_ratios(predictor: Predictor, sequences: Sequence[EventSequence], age: float) -> Floats:
    """(sequences, tasks, gaps)"""
    predictor.codebook.admit(sequences)
    times = _START + np.concatenate([[0], gaps_days(predictor) * DAY]).astype(np.int64)
    passes = [make_passes(each, times, predictor.codebook, predictor.config)[0] for each in sequences]
    batch = predictor.batch(passes)
    batch.mask[:, 0] = False  # the first question sees nothing
    batch = replace(
        batch,
        demographics=torch.from_numpy(_person(age)).to(batch.demographics).expand_as(batch.demographics),
    )
    by_network = (network(batch) for network in predictor.networks)
    risks = [
        predictor.calibrated(task, outputs, batch)[..., 0]
        for task, *outputs in zip(predictor.tasks, *by_network, strict=True)
    ]
    log_hazards = np.log(-np.log1p(-np.stack(risks, axis=1)))
    return np.asarray(log_hazards[..., 1:] - log_hazards[..., :1])


def _person(age: float) -> Floats:
    """Halfway between a woman and a man."""
    return np.asarray(np.mean([demographics_at(np.array([age]), sex) for sex in PEER_SEXES], axis=0))
