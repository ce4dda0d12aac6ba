"""Explains a risk by occlusion: the model is run with some events masked, all in one forward pass."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import torch

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.sequences import EventSequence, EventType, Floats, Integers
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.predictor import Predictor


@dataclass(frozen=True, slots=True)
class ConceptEffect:
    """All of a patient's events of one code, such as their HbA1c results."""

    event_type: EventType
    events: Integers  # indices into the event sequence
    share: float
    effect: Floats  # for each horizon, the risk less the risk without them


@dataclass(frozen=True, slots=True)
class Explanation:
    risk: Floats  # (horizons)
    events: Integers  # (m) those that the model sees, as indices into the event sequence
    shares: Floats  # (m) of the attention; they sum to 1
    effects: Floats  # (m, horizons) of leaving each out, or (0, horizons) if that was not asked
    concepts: list[ConceptEffect]


@torch.no_grad()
def explain(
    predictor: Predictor, sequence: EventSequence, task: Task, time: datetime, *, each_event: bool = True
) -> Explanation:
    """In a record longer than the model sees, hiding an event does not bring an older one into view."""
    if predictor.config.network != "tale-ehr":
        raise ChronotaleError(
            f"A {predictor.config.network} model cannot be explained. Train the default one."
        )
    predictor.codebook.admit([sequence])
    (inputs,) = predictor.passes(sequence, [time])
    positions = defaultdict(list)
    for position, event_type in enumerate(sequence.type_index[inputs.events]):
        positions[sequence.event_types[event_type].key].append(position)
    m = len(inputs.events)
    masks = np.ones((1 + len(positions), m), dtype=bool)
    for mask, hidden in zip(masks[1:], positions.values(), strict=True):
        mask[hidden] = False
    masks = np.concatenate([masks, ~np.eye(m if each_event else 0, m, dtype=bool)])
    batch = Batch.of([replace(inputs, mask=masks)], predictor.table)  # its one time serves every mask
    batch = replace(batch, demographics=batch.demographics.expand(-1, len(masks), -1))
    number = predictor.tasks.index(task)
    answers = [
        network.answer(batch, number) for network in predictor.networks if isinstance(network, TaleEhr)
    ]
    risks = predictor.calibrated(task, [outputs for outputs, _ in answers])[0]
    shares = (
        torch.stack([s._replace(beta=s.beta[:, :, :1]).shares[0, 0, :m] for _, s in answers])
        .mean(0)
        .cpu()
        .numpy()
    )
    effects = risks[0] - risks[1:]
    concepts = [
        ConceptEffect(
            sequence.event_types[sequence.type_index[inputs.events[own[0]]]],
            inputs.events[own],
            float(shares[own].sum()),
            effect,
        )
        for own, effect in zip(positions.values(), effects, strict=False)
    ]
    return Explanation(risks[0], inputs.events, shares, effects[len(positions) :], concepts)
