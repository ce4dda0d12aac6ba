"""Time between events, and each cause's own decay, on small cohorts in which they are planted."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind, History, Patient
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.cohort import CohortStore
from chronotale.core.risk.data.samples import Sample, Samples
from chronotale.core.risk.data.sequences import EventSequence, EventType, known_from, sequence_events
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.explaining import explain
from chronotale.core.risk.fading import fadings
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.training import train_predictor
from chronotale.pipelines.risk.explain import Edit, what_if

NOW, TASK = datetime(2020, 1, 1), Task(name="outcome", title="Outcome", outcome="label")
SMALL = RiskConfig(members=1, width=8, hidden=16, regularisation="lasso")


def record(number, **days_ago):
    moments = {code: Moment(NOW - timedelta(int(days)), Precision.SECOND) for code, days in days_ago.items()}
    events = (
        CodedEvent(patient_id="", kind=EventKind.PROBLEM, code=Code("X", code, code), time=at, known=at.start)
        for code, at in moments.items()
    )
    return History(Patient(id=str(number)), (), tuple(events))


def learned(records, labels, config=SMALL, **settings):
    store = CohortStore([TASK])
    cohort = [
        store.add(history, [Samples.of([Sample.labelled(NOW, label)])])
        for history, label in zip(records, labels, strict=True)
    ]
    config = replace(config, **settings)
    return train_predictor(cohort, [TASK], config, random_embeddings, Run(torch.device("cpu")))


def risks(predictor, records):
    found = predictor.risks(list(map(EventSequence.of, records)), [{TASK.name: [NOW]}] * len(records))
    return np.array([each[TASK.name][0, 0] for each in found])


def paired(count, seed):
    """Everyone has each code once. The outcome follows where a and b fell within a week."""
    random = np.random.default_rng(seed)
    close, (a, far, c, d) = random.random(count) < 0.3, random.integers(10, 1500, (4, count))
    b = np.where(close, a + random.integers(-7, 8, count), far)
    return [record(n, a=a[n], b=b[n], c=c[n], d=d[n]) for n in range(count)], close


@pytest.fixture(scope="module")
def pair_model():
    return learned(*paired(1500, seed=0))


@pytest.mark.slow
def test_events_that_fall_together_are_found_only_by_attention_between_them(pair_model):
    records, labels = paired(300, seed=1)
    assert roc_auc_score(labels, risks(pair_model, records)) > 0.95
    assert roc_auc_score(labels, risks(learned(*paired(1500, seed=0), pair_heads=0), records)) < 0.85


@pytest.mark.slow
def test_the_pair_is_named_and_its_effect_is_that_of_the_two_lying_far_apart(pair_model):
    history = record(0, a=300, b=297, c=100, d=900)
    found = explain(pair_model, EventSequence.of(history), TASK, NOW)
    first = found.pairs[0]
    assert [sequence_events(history)[at].code.code for at in first.events] == ["a", "b"]
    assert first.days_apart == 3
    (apart,) = risks(pair_model, [record(0, a=1200, b=297, c=100, d=900)])
    assert first.effect[0] == pytest.approx(found.risk[0] - apart, abs=0.15)
    assert first.effect[0] > 0.5


@pytest.mark.slow
def test_each_cause_gets_its_own_half_life():
    random, count = np.random.default_rng(0), 4000
    brief, lasting, idle = random.integers(1, 1500, (3, count))
    has_lasting = random.random(count) < 0.4
    hazard = 0.05 * np.exp(3 * 0.5 ** (brief / 90) + 1.2 * has_lasting)
    records = [
        record(n, brief=brief[n], idle=idle[n], **{"lasting": lasting[n]} if has_lasting[n] else {})
        for n in range(count)
    ]
    predictor = learned(records, random.random(count) < -np.expm1(-hazard))
    kinds = [EventType(f"X/{code}", code, None) for code in ("brief", "lasting", "idle")]
    fades, stays, nothing = fadings(predictor, TASK, kinds, np.nan)
    assert 45 < fades.half_life_days < 180 and fades.ratio > 8
    assert (stays.half_life_days or np.inf) > 1000 and 0.5 < stays.ratio / np.exp(1.2) < 2
    assert nothing.ratio == pytest.approx(1, abs=0.3)


@pytest.mark.slow
def test_the_paper_preset_learns_a_cause_from_the_record():
    random = np.random.default_rng(0)
    has_cause, days = random.random(500) < 0.2, random.integers(1, 1500, (500, 3)).tolist()
    records = [
        record(n, **dict(zip(("a", "b", "cause" if has_cause[n] else "c"), days[n], strict=True)))
        for n in range(500)
    ]
    predictor = learned(
        records[:400], has_cause[:400], PRESETS["paper"], width=32, hidden=64, pretraining_epochs=1, visits=2
    )
    assert roc_auc_score(has_cause[400:], risks(predictor, records[400:])) > 0.95


def test_both_ways_of_summing_over_pairs_agree(predictor, lives):
    history = max(lives, key=lambda each: len(each.events))
    times = [known_from(event) for event in sequence_events(history)][-9::4]
    network, batch = (
        predictor.networks[0],
        predictor.batch(predictor.passes(EventSequence.of(history), times)),
    )
    _, Q, K, _ = network.events(batch)
    assert 2 * len(times) * Q.shape[-1] < batch.mask.shape[2]  # few questions, so the sum goes by period
    literal = torch.einsum("bhjk,bqk->bqjh", network.pair_scores(batch), batch.mask.float())
    torch.testing.assert_close(network.pairs(Q, K, batch), literal, atol=1e-5, rtol=1e-4)


def test_events_that_are_slid_past_the_prediction_count_as_removed(predictor, lives):
    history = max(lives, key=lambda each: len(each.events))
    events = sequence_events(history)
    event = next(event for event in events[6:] if event.billing)
    time = known_from(events[events.index(event) + 20])
    removal = Edit(EventType.of(event), known_by=time)
    edits = [[], *([replace(removal, moved_days=days)] for days in (0, -400, 40_000)), [removal]]
    unchanged, by_nothing, earlier, too_late, removed = (
        what_if(predictor, history, each, "hypertension", [time])[0] for each in edits
    )
    np.testing.assert_allclose([by_nothing, too_late], [unchanged, removed], atol=1e-6)
    assert len({tuple(risks) for risks in (unchanged, earlier, removed)}) == 3
