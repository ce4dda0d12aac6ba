"""From a database to stored models and risks."""

from dataclasses import replace
from datetime import datetime

import pytest
from streamlit.testing.v1 import AppTest

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.records import Code, CodedEvent, EventKind, Note, NoteDates, Patient
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.sequences import EventSequence, seconds, visible
from chronotale.core.times import Settings
from chronotale.db.jobs import running
from chronotale.db.loading import load_records
from chronotale.db.models import OUT_OF_DATE, load_model, model_summaries, save_model
from chronotale.db.patients import all_patients, find_patient, history
from chronotale.db.store import Store
from chronotale.pipelines.demo.simulate import simulated_patients
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.risk.curves import current_risks
from chronotale.pipelines.risk.note_events import model_input
from chronotale.pipelines.risk.predict import predict
from chronotale.pipelines.risk.train import Experiment, pretrain, train

pytestmark = pytest.mark.slow

SMALL = RiskConfig(
    members=1,
    epochs=1,
    embeddings="random",
    regularisation="lasso",
    pretrained_weights="trained",
    width=8,
    hidden=8,
    visits=2,
)


def coded(patient, day, code):
    time = Moment.parse(day)
    return CodedEvent(
        patient_id=patient,
        kind=EventKind.PROBLEM,
        code=Code("ICD10CM", code, code),
        time=time,
        known=time.known,
    )


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with Store.open(str(tmp_path_factory.mktemp("risk") / "ward.db"), create=True) as store:
        load_records(store, "simulated", simulated_patients(80))
        train(store, "first", Experiment(["hypertension"], config=SMALL))
        first = load_model(store, "first")
        save_model(store, "second", first.report, first.settings, first.weights, ())
        for who, born in (("adult", "1960-01-01"), ("infant", "2019-03-01")):
            days = ("2019-04-01", "2021-02-01")
            load_records(
                store,
                "ward",
                [Patient(id=who, born=Moment.parse(born)), *(coded(who, day, "J069") for day in days)],
            )
        yield store


def risks_of(store, who):
    patient = find_patient(store, who)
    curves, absent = current_risks(store, patient, history(store, patient), model_summaries(store))
    return {curve.model: curve for curve in curves}, {each.model: each.reason for each in absent}


def test_an_infant_gets_no_risk_from_a_model_of_adults(ward):
    assert "younger or older" in " ".join(predict(ward, "first", sources=["ward"]).warnings)
    curves, reasons = risks_of(ward, "infant")
    assert not curves
    assert reasons["first"].endswith("so it gives no risk at 22 months.")


def test_a_risk_is_out_of_date_until_its_own_model_predicts_and_stops_at_a_new_onset(ward):
    for name in ("first", "second"):
        predict(ward, name, sources=["ward"])
    before = risks_of(ward, "adult")[0]["second"]
    assert (before.times[-1], OUT_OF_DATE in before.warnings) == (datetime(2021, 1, 1), False)
    with running(ward, "import"):
        load_records(ward, "ward", [coded("adult", "2020-03-01", "I10")])
    predict(ward, "first", sources=["ward"])
    predict(ward, "second", sources=["simulated"])
    curves = risks_of(ward, "adult")[0]
    assert {name: OUT_OF_DATE in curve.warnings for name, curve in curves.items()} == {
        "first": False,
        "second": True,
    }
    assert {curve.times[-1] for curve in curves.values()} == {datetime(2020, 1, 1)}
    assert {str(curve.onset.date()) for curve in curves.values()} == {"2020-03-01"}


def test_a_small_cohort_reports_the_fold_models_apart_from_the_stored_one(ward):
    model = model_summaries(ward)[0]
    (task,) = model.tasks
    assert model.folds == 5
    assert 0 < task.own_scores[0].samples < task.scores[0].samples / 2
    assert task.left_out == sum(task.left_out_because.values()) > 0
    assert task.deaths > 0


def test_the_models_page_names_the_fold_models_and_the_stored_one(ward):
    def page(database):
        from chronotale.app.models_page import models_page
        from chronotale.db.store import Store

        with Store.open(database) as store:
            models_page(store)

    app = AppTest.from_function(page, args=[ward.name], default_timeout=60).run()
    shown = "".join(each.proto.body for each in app.get("html"))
    assert not app.exception
    assert "<h2>Calibration</h2>" not in shown
    for words in ("Calibration of the fold models", "Calibration of the stored model", "The 5 fold models"):
        assert words in shown


def test_a_label_after_death_makes_no_sample_and_a_pretrained_model_serves_a_task(ward, tmp_path):
    people = [one.patient for one in all_patients(ward, "simulated")]
    dead, *_ = (one for one in people if one.died and one.died.start.year > 2014)
    rows = [
        f"{one.id},2013-01-01,{n % 2},{'train' if n % 4 < 2 or n > 30 else 'held_out'}"
        for n, one in enumerate(people)
        if one != dead and not (one.died and one.died.start.year < 2013)
    ]
    labels = tmp_path / "labels.csv"
    labels.write_text(
        "\n".join(["subject_id,prediction_time,boolean_value,split", *rows, f"{dead.id},2030-01-01,1,train"])
    )
    pretrain(ward, "base", replace(SMALL, pretraining_epochs=1), sources=["simulated"])
    report = train(ward, "labelled", Experiment(labels=labels, config=SMALL, start_from="base"))
    assert (report.patients, report.tasks[0].left_out_because["had died"]) == (len(rows), 1)
    assert "Started from a pre-trained model" in report.training
    warnings = " ".join(report.warnings)
    assert "Left out 1 of the labels" in warnings and "read the whole records of" in warnings
    with pytest.raises(ChronotaleError, match="only pre-trained"):
        predict(ward, "base")
    with pytest.raises(ChronotaleError, match="first is not one"):
        train(ward, "other", Experiment(labels=labels, start_from="first"))


def test_a_notes_event_lies_at_its_own_date_and_is_known_with_its_note(tmp_path):
    texts = {
        "2020-06-01": "She had pneumonia on 3 March 2019. No diabetes. Her father has asthma.",
        "2021-06-01": "She had pneumonia on 3 March 2019.",
    }
    notes = [
        Note(patient_id="p", id=day, text=text, dates=NoteDates(note_time=Moment.parse(day)))
        for day, text in texts.items()
    ]
    with Store.open(str(tmp_path / "notes.db"), create=True) as store:
        load_records(store, "ward", [Patient(id="p"), *notes])
        with pytest.raises(ChronotaleError, match="chronotale extract"):
            train(store, "early", Experiment(["hypertension"], config=RiskConfig(notes=True)))
        extract(store, Settings())
        patient = find_patient(store, "p")
        coded_only = history(store, patient)
        assert model_input(store, patient, coded_only, RiskConfig()) == coded_only
        read = model_input(store, patient, coded_only, RiskConfig(notes=True))
    (event,) = read.events
    assert (event.code.description.lower(), event.time.start) == ("pneumonia", datetime(2019, 3, 3))
    seen = [len(visible(EventSequence.of(read), seconds(datetime(2020, 6, day)), 9)) for day in (1, 2)]
    assert seen == [0, 1]
