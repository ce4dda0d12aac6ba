"""Explains a risk by occlusion: the model is run with some events masked, all in one forward pass."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import torch

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.data.batches import Batch, Pass
from chronotale.core.risk.data.sequences import DAY, EventSequence, EventType, Floats, Integers
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.models.model import Answer, TaleEhr
from chronotale.core.risk.predictor import Predictor

_PAIRS_TRIED = 24
_SMALLEST_PAIR_EFFECT = 0.02  # of the risk


@dataclass(frozen=True, slots=True)
class ConceptEffect:
    """All of a patient's events of one code, such as their HbA1c results."""

    event_type: EventType
    events: Integers  # indices into the event sequence
    share: float
    effect: Floats  # for each horizon, the risk less the risk without them


@dataclass(frozen=True, slots=True)
class PairEffect:
    """Two events that counted because they fell together."""

    events: tuple[int, int]  # indices into the event sequence, the earlier first
    days_apart: float
    effect: Floats  # for each horizon, the risk less the risk if neither had attended to the other


@dataclass(frozen=True, slots=True)
class Explanation:
    risk: Floats  # (horizons)
    events: Integers  # (m) those that the model sees, as indices into the event sequence
    shares: Floats  # (m) of the attention; they sum to 1
    effects: Floats  # (m, horizons) of leaving each out, or (0, horizons) if that was not asked
    concepts: list[ConceptEffect]
    pairs: list[PairEffect]  # the largest effect first


@torch.no_grad()
def explain(
    predictor: Predictor, sequence: EventSequence, task: Task, time: datetime, *, each_event: bool = True
) -> Explanation:
    """In a record longer than the model sees, hiding an event does not bring an older one into view."""
    networks, number = explainable(predictor), predictor.tasks.index(task)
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
    batch = _with_masks(predictor, inputs, masks)
    answers = [next(network.answers(batch, [number])) for network in networks]
    risks = predictor.calibrated(task, [answer.outputs for answer in answers], batch)[0]
    shares = torch.stack([answer.shares(0)[0, :m] for answer in answers]).mean(0).cpu().numpy()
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
    pairs = _pairs(predictor, sequence, inputs, task, answers) if predictor.config.has_pairs and m > 1 else []
    return Explanation(risks[0], inputs.events, shares, effects[len(positions) :], concepts, pairs)


def explainable(predictor: Predictor) -> list[TaleEhr]:
    if networks := [network for network in predictor.networks if isinstance(network, TaleEhr)]:
        return networks
    raise ChronotaleError(f"A {predictor.config.network} model cannot be explained. Train the default one.")


def _with_masks(predictor: Predictor, inputs: Pass, masks: np.ndarray) -> Batch:
    """A question for each mask, all at the pass's one time."""
    batch = predictor.batch([replace(inputs, mask=masks)])
    return replace(
        batch,
        question_times=batch.question_times.expand(-1, len(masks)),
        demographics=batch.demographics.expand(-1, len(masks), -1),
    )


def _pairs(
    predictor: Predictor, sequence: EventSequence, inputs: Pass, task: Task, answers: list[Answer]
) -> list[PairEffect]:
    """The pairs that attend to each other most are tried. Each effect is exact."""
    networks, m, happened = explainable(predictor), len(inputs.events), sequence.happened[inputs.events]
    batch = predictor.batch([inputs])
    scores = [network.pair_scores(batch)[0] for network in networks]  # each (H, m, m)
    weighted = (
        own.abs().sum(0) * one.beta[0, :, 0].sum(0)[:, None] for own, one in zip(scores, answers, strict=True)
    )
    strength = torch.stack(list(weighted)).sum(0)
    dated = torch.from_numpy(happened > 0).to(strength.device)
    strongest = (
        ((strength + strength.T).triu(1) * dated * dated[:, None]).flatten().topk(min(_PAIRS_TRIED, m * m))
    )
    chosen = strongest.indices[strongest.values > 0]
    j, k, question = chosen // m, chosen % m, 1 + torch.arange(len(chosen), device=chosen.device)
    batch, outputs = _with_masks(predictor, inputs, np.ones((1 + len(chosen), m), dtype=bool)), []
    for network, own in zip(networks, scores, strict=True):
        removed = own.new_zeros(1, 1 + len(chosen), m, len(own))
        removed[0, question, j], removed[0, question, k] = own[:, j, k].T, own[:, k, j].T
        answer = next(network.answers(batch, [predictor.tasks.index(task)], network.encode(batch, removed)))
        outputs.append(answer.outputs)
    risk, *apart = predictor.calibrated(task, outputs, batch)[0]
    found = []
    for pair, without in zip(zip(j.tolist(), k.tolist(), strict=True), apart, strict=True):
        if (abs(risk - without) >= _SMALLEST_PAIR_EFFECT * risk).any():
            first, second = sorted(pair, key=lambda position: happened[position])
            events = int(inputs.events[first]), int(inputs.events[second])
            found.append(PairEffect(events, float(happened[second] - happened[first]) / DAY, risk - without))
    return sorted(found, key=lambda each: -abs(each.effect[-1]))
