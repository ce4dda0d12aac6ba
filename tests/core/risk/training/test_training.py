import json
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import torch

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind, History, Patient
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.batches import by_length
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.cohort import CohortStore, SampleTable, of_split, thinned
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.metrics import labels_of
from chronotale.core.risk.models.baselines import tabular
from chronotale.core.risk.models.factory import network_for
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.finetuning import FineTuning, first_log_hazards
from chronotale.core.risk.training.forecasting import _ABSENT, ForecastHead, forecast_examples, forecast_loss
from chronotale.core.risk.training.next_visits import next_visit_loss, visit_examples
from chronotale.core.risk.training.pretraining import Pretrained, pretrain
from chronotale.core.risk.training.training import prepared

pytestmark = pytest.mark.slow

RUN, META = Run(torch.device("cpu")), torch.device("meta")


def test_a_record_comes_back_from_disk_as_it_went(cohort, lives):
    for patient, history in list(zip(cohort, lives, strict=True))[::30]:
        np.testing.assert_equal(
            *(
                [getattr(one, name) for name in one.__slots__]
                for one in (patient.sequence, EventSequence.of(history))
            )
        )


def test_thinning_keeps_a_share_of_the_onsets_and_all_else(cohort, tasks):
    onset, readmission = tasks
    whole, thin = (SampleTable.of(each, cohort[0].store) for each in (cohort, thinned(cohort, 4)))
    assert len(thin.rows(readmission)) == len(whole.rows(readmission))
    assert len(thin.rows(onset)) / len(cohort) == pytest.approx(4, abs=0.7)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_training_step_reads_a_value_from_the_device(cohort, tasks, preset):
    """A tensor on the meta device has no values, so a read that would stall a GPU fails there."""
    config, codebook = prepared(cohort[:8], replace(PRESETS[preset], visits=2), random_embeddings)
    samples = FineTuning(cohort[:8], [], tasks, codebook, config, RUN)
    samples._edges = [edges.to(META) for edges in samples._edges]
    model, network = TaleEhr(config, codebook, []).to(META), network_for(tasks, config, codebook).to(META)
    visits, forecasts = NextVisitHead(config, len(codebook.table)), ForecastHead(config, codebook)
    for examples, loss in (
        (samples.examples, lambda batch: samples.loss(network, config, batch)),
        (
            visit_examples(cohort[:8], codebook, config, RUN),
            lambda batch: next_visit_loss(model, visits.to(META), config, batch),
        ),
        (
            forecast_examples(cohort[:8], codebook, config, RUN),
            lambda batch: forecast_loss(model, forecasts.to(META), config, batch),
        ),
    ):
        total = loss(replace(next(iter(examples)).to(META), table=codebook.table.to(META)))
        total.backward()
        assert total.is_meta


def test_a_batch_at_the_papers_size_is_as_large_as_the_setting():
    shapes = np.tile([64, 1024], (64, 1))
    assert {len(each) for each in by_length(shapes, PRESETS["paper"], 1, RUN.device)} == {16}


def test_a_weighted_loss_starts_where_it_is_least():
    hazards = first_log_hazards(torch.tensor([[9999.0, 99.5, 9.5]]), case_weight=99).exp()
    assert float(-torch.expm1(-hazards[0, 0])) == pytest.approx(0.5, abs=0.01)


def test_as_many_cases_are_predicted_as_were_seen(predictor, cohort, tasks):
    seen = [patient for patient in cohort if patient.split is not Split.HELD_OUT]
    table = SampleTable.of(seen, cohort[0].store)
    case, weight = labels_of(table, tasks[0])
    expected = (weight * predictor.sample_risks(table)[tasks[0].name]).sum()
    assert (weight * case).sum() / expected == pytest.approx(1, abs=0.15)


def test_a_stored_pretrained_model_starts_a_new_task(trained, cohort):
    training = of_split(cohort, Split.TRAIN)
    config, codebook = prepared(training, RiskConfig(visits=2, width=8), random_embeddings)
    base = Pretrained.load(*pretrain(training, codebook, config, 1, RUN).dump(), random_embeddings)
    frozen = trained(RiskConfig().continuing(base.config), pretrained=base, pretrained_weights="frozen")
    network = frozen.networks[0]
    assert not network.training
    torch.testing.assert_close(network.events.V[0].weight, base.weights["events.V.0.weight"])
    torch.testing.assert_close(network.attention_of[1].Q_base, base.weights["attention.Q_base"])
    with pytest.raises(ChronotaleError, match="has width=8"):
        RiskConfig(width=16).continuing(base.config)


def test_candidates_that_tie_are_all_members_and_the_preferred_one_fills_the_rest(trained, monkeypatch):
    losses = {"lasso": 403.0, "dropout": 400.0}

    def train(self, network, rates, config, run):
        network.way = config.regularisation
        return losses[config.regularisation]

    def ways():
        return [network.way for network in trained(members=3, regularisation="tuned").networks]

    monkeypatch.setattr(FineTuning, "train", train)
    assert ways() == ["lasso", "dropout", "lasso"]
    losses["lasso"] = 420.0
    assert ways() == ["dropout"] * 3


@pytest.mark.parametrize(
    ("labelled", "unlabelled", "mostly_values", "epochs"),
    [
        (9000, 0, False, 0),
        (9000, 0, True, 10),
        (90, 0, True, 0),
        (300, 9000, False, 10),
        (300_000, 0, True, 2),
    ],
)
def test_when_a_model_is_pretrained_by_default(labelled, unlabelled, mostly_values, epochs):
    assert RiskConfig().pretraining_epochs_for(labelled, unlabelled, mostly_values=mostly_values) == epochs


@pytest.mark.parametrize(
    ("cases", "setting", "uses"),
    [
        (40, "tuned", ["frozen", "trained", "unused", "unused"]),
        (1300, "tuned", ["trained", "unused", "unused"]),
        (1300, "frozen", ["frozen"]),
    ],
)
def test_frozen_weights_are_preferred_with_few_cases(cases, setting, uses):
    found = RiskConfig(pretrained_weights=setting).candidates(is_pretrained=True, cases=cases)
    assert [each.pretrained_weights for each in found] == uses


def test_each_horizon_is_forecast_from_the_one_before():
    """A record of two days has a code every hour, and another at hour 30 alone."""

    def at(hour, code):
        time = Moment(datetime(2020, 1, 1) + timedelta(hours=hour), Precision.SECOND)
        return CodedEvent(
            patient_id="p", kind=EventKind.PROBLEM, code=Code("X", code, code), time=time, known=time.start
        )

    events = sorted([*(at(hour, "hourly") for hour in range(49)), at(30, "once")], key=lambda one: one.known)
    patients = [CohortStore([]).add(History(Patient(id="p"), (), tuple(events)))]
    config, codebook = prepared(patients, RiskConfig(visits=64), random_embeddings)
    (batch,) = forecast_examples(patients, codebook, config, RUN)
    comes = (batch.targets["future"] > _ABSENT).view(64, -1, 2)
    assert comes.sum(1).amax(0).tolist() == [4, 1]


def test_only_the_usual_sizes_are_widened():
    assert [each.widened().width for each in (RiskConfig(), RiskConfig(width=8), PRESETS["paper"])] == [
        64,
        8,
        256,
    ]


def test_a_model_of_format_2_predicts_as_it_did(trained, cohort):
    old, samples = trained(age_steps=0), SampleTable.of(cohort[:5], cohort[0].store)
    settings, weights = old.dump()
    written = json.loads(settings) | {"format": 2}
    del written["config"]["age_steps"]
    loaded = Predictor.load(json.dumps(written), weights)
    np.testing.assert_equal(loaded.sample_risks(samples), old.sample_risks(samples))


def test_a_model_of_a_later_format_is_refused(predictor):
    settings, weights = predictor.dump()
    with pytest.raises(ChronotaleError, match="newer Chronotale"):
        Predictor.load(json.dumps(json.loads(settings) | {"format": 99}), weights)


def test_the_baselines_tables_are_bounded_and_every_sample_is_still_scored(
    predictor, cohort, tasks, monkeypatch
):
    scored = SampleTable.of(of_split(cohort, Split.HELD_OUT), cohort[0].store)
    whole = tabular.Baselines(cohort, tasks[:1], predictor.codebook.vocabulary, predictor.config)
    at_once = whole.risks(scored)
    monkeypatch.setattr(tabular, "_MOST_CELLS", 5000)
    for name, risks in whole.risks(scored)["hypertension"].items():
        np.testing.assert_allclose(risks, at_once["hypertension"][name], atol=1e-6)
    bounded = tabular.FeatureMatrix(cohort, predictor.codebook.vocabulary, predictor.config)
    assert 0 < len(bounded.samples.patients) < len(cohort) / 4
    assert all(seconds > 0 for seconds in whole.seconds.values()) and len(whole.seconds) == 3
