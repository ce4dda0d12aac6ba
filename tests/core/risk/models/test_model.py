from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.literal import representations
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, History
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.sequences import (
    EventSequence,
    EventType,
    known_from,
    seconds,
    sequence_events,
    visible,
)
from chronotale.core.risk.evaluation.comparison import MODELS, model_configs
from chronotale.core.risk.evaluation.next_visit import next_visit_scores
from chronotale.core.risk.explaining import explain
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.runtime import Run
from chronotale.pipelines.risk.explain import Edit, what_if

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")


def risks(predictor, history, *times):
    return predictor.risks([EventSequence.of(history)], [{"hypertension": list(times)}])[0]["hypertension"]


def longest(lives):
    history = max(lives, key=lambda each: len(each.events))
    return history, [known_from(event) for event in sequence_events(history)]


@pytest.fixture(scope="module")
def paper(trained):
    return trained(PRESETS["paper"], width=32, hidden=64, pretraining_epochs=1, visits=3)


@pytest.mark.parametrize("sharpness", [1, 300])
def test_one_pass_gives_what_the_papers_equations_do(paper, lives, sharpness):
    """Sharp scores make a mask hide a row's largest, where Z would underflow."""
    network = Predictor.load(*paper.dump(), random_embeddings).networks[0]
    network.events.Q[-1].weight.data *= sharpness
    history, times = longest(lives)
    (asked,) = paper.passes(EventSequence.of(history), [times[0] - timedelta(1), *times[::9]])
    with torch.no_grad():
        ours = network.represent(paper.batch([asked]))[0][0]
        literal = representations(network.events, network.attention_of[0], paper.batch([asked]))
    torch.testing.assert_close(ours, literal, atol=1e-4, rtol=1e-3)


@settings(max_examples=25)
@given(st.data())
def test_nothing_known_later_changes_a_prediction(predictor, lives, data):
    history = data.draw(st.sampled_from([each for each in lives if len(each.events) > 5]))
    time = known_from(data.draw(st.sampled_from(history.events)))
    later = Moment(time + timedelta(days=data.draw(st.integers(1, 900))), Precision.SECOND)
    events = [
        replace(e, end=later, status=None) if known_from(e) <= time else replace(e, value=99.0)
        for e in history.events
    ]
    backdated = replace(history.events[0], code=Code("ICD10CM", "Z99", "A new code"), known=later.start)
    stays = [
        s if s.end.known <= time else replace(s, end=later, ended_in_death=True) for s in history.encounters
    ]
    changed = History(replace(history.patient, died=later), tuple(stays), (*events, backdated))
    alone = risks(predictor, history, time)
    np.testing.assert_allclose(risks(predictor, changed, time, later.start)[:1], alone, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("tabular", "paper")])
def test_every_ablation_and_baseline_trains_keeps_to_the_past_and_reloads(trained, lives, name):
    model = trained(model_configs([name], RiskConfig(visits=2))[name], samples_a_patient=2)
    history, times = longest(lives)
    together = risks(model, history, times[20], times[-1])
    np.testing.assert_allclose(together[:1], risks(model, history, times[20]), atol=1e-5)
    again = Predictor.load(*model.dump(), random_embeddings)
    np.testing.assert_allclose(together, risks(again, history, times[20], times[-1]), atol=1e-6)
    assert (np.diff(together) >= 0).all() and (together > 0).all() and (together < 1).all()


@pytest.mark.parametrize("which", ["predictor", "paper"])
def test_explanations_are_exact(request, lives, which):
    model = request.getfixturevalue(which)
    history, times = longest(lives)
    events, time = sequence_events(history), times[30]
    found = explain(model, EventSequence.of(history), model.tasks[0], time)
    assert found.shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(found.risk, risks(model, history, time)[0], atol=1e-6)
    for place in (0, 7, 29):
        without = History(history.patient, (), tuple(events[:place] + events[place + 1 :]))
        np.testing.assert_allclose(
            found.risk - found.effects[place], risks(model, without, time)[0], atol=1e-6
        )
    for concept in found.concepts[:3]:
        removed = what_if(model, history, [Edit(concept.event_type)], "hypertension", [time])
        np.testing.assert_allclose(found.risk - concept.effect, removed[0], atol=1e-6)


def test_an_added_or_moved_event_counts_only_from_its_time(predictor, lives):
    history, times = longest(lives)
    term, asked = EventType("ICD10CM/Q999", "A code that the model never saw", None), [times[10], times[-1]]
    usual = risks(predictor, history, *asked)
    added = what_if(predictor, history, [Edit(term, added_at=times[-2])], "hypertension", asked)
    assert (added[0] == pytest.approx(usual[0], abs=1e-6), added[1] == pytest.approx(usual[1], abs=1e-6)) == (
        True,
        False,
    )
    gone = [Edit(term, added_at=times[-2]), Edit(term, moved_days=9000)]
    np.testing.assert_allclose(what_if(predictor, history, gone, "hypertension", asked), usual, atol=1e-6)


def test_a_long_record_keeps_its_old_diagnoses(lives):
    history, times = longest(lives)
    chart = EventSequence.of(history)
    seen = visible(chart, seconds(times[-1]), limit=40)
    assert (len(seen), seen[-1]) == (40, len(times) - 1)
    assert set(chart.new_diagnoses[-20:]) <= set(seen)


def test_a_run_that_is_killed_resumes_to_the_same_weights(trained, tmp_path):
    steps = []

    def kill(step, done, total):
        steps.append(done)
        if step == "Fine-tuning" and done > 75 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            raise KeyboardInterrupt

    same = {"members": 2, "epochs": 3, "pretraining_epochs": 1, "visits": 2, "regularisation": "tuned"}
    with pytest.raises(KeyboardInterrupt):
        trained(run=Run(CPU, kill, tmp_path), **same)
    before = len(steps)
    assert trained(run=Run(CPU, kill, tmp_path), **same).dump() == trained(**same).dump()
    assert len(steps) - before < before / 2


def test_the_next_visits_codes_are_learned(cohort):
    *accuracies, f1, recall = next_visit_scores(
        cohort, RiskConfig(epochs=2, visits=4), random_embeddings, Run(CPU)
    )
    assert accuracies == sorted(accuracies) and accuracies[0] > 0.4
    assert 0 < f1 < 1 and 0 < recall < 1
