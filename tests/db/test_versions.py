"""A backup of each released version of the database opens whole. Add one with each new migration."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from chronotale.db.audit import entries
from chronotale.db.loading import load_records
from chronotale.db.migrations import revisions
from chronotale.db.models import patient_risks
from chronotale.db.patients import find_patient, history
from chronotale.db.review import signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.admin.backup import restore
from chronotale.pipelines.admin.status import status
from chronotale.pipelines.notes.timeline import patient_timeline
from chronotale.pipelines.risk.explain import load_predictor, what_if
from chronotale.pipelines.risk.predict import predict

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent / "versions"


def test_the_current_version_has_a_backup():
    assert (FOLDER / f"{revisions()[-1]}.zip").exists()


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.zip")), ids=lambda file: file.stem)
def test_it_opens_whole(database_url, file):
    restore(file, database_url)
    assert status(database_url) == json.loads(file.with_suffix(".json").read_text())
    with Store.open(database_url) as store:
        ada = find_patient(store, "ada")
        timeline, curve = patient_timeline(store, ada), patient_risks(store, ada)[0]
        assert [time.type for time in timeline.notes[0].tagging.times if time.corrected] == ["SET"]
        assert (len(signed_layers(store)), "changed" in {entry.action for entry in entries(store)}) == (
            1,
            True,
        )
        again = what_if(load_predictor(store, "small"), timeline.history, [], curve.task, curve.times)
        assert again[:, 0] == pytest.approx(curve.risks, abs=1e-5)
        assert max(curve.times) < datetime(2016, 1, 1)


def test_only_the_patients_who_changed_are_predicted_again(database_url):
    restore(FOLDER / "7.zip", database_url)
    with Store.open(database_url) as store:
        ada = find_patient(store, "ada")
        predict(store, "small", sources=[ada.source])
        unchanged = predict(store, "small", sources=[ada.source], only_changed=True)
        load_records(store, ada.source, [replace(history(store, ada).events[0], value=1.25)])
        assert (unchanged.patients, unchanged.warnings == unchanged.model_warnings) == (0, True)
        assert predict(store, "small", sources=[ada.source], only_changed=True).patients == 1
