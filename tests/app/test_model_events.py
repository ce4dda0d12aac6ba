from chronotale.app.patient.model_events import WITHHELD, ModelEvents
from chronotale.app.patient.opening import view_of
from chronotale.core.records import Patient
from chronotale.db.loading import load_records
from chronotale.db.patient_search import patient_by_key
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import OpenRecord
from tests.core.summary.records import coded


def problem(code, words):
    return coded("problem", "ICD10CM", code, words, "2020-03-01")


def test_a_sensitive_reason_has_no_name_and_no_row_until_it_is_asked_for(tmp_path):
    obesity, depression = problem("E669", "Obesity"), problem("F329", "Major depressive disorder")
    with Store.open(tmp_path / "one.db", create=True) as store:
        load_records(store, "clinic", [Patient(id="p"), obesity, depression])
        record = OpenRecord(store, patient_by_key(store, 1))
        usual, asked = (ModelEvents(view_of(record, [], (), sensitive=each)) for each in (False, True))
    assert (usual.name(depression), usual.place(depression)) == (WITHHELD, None)
    assert (usual.name(obesity), asked.name(depression)) == ("Obesity", "Major depressive disorder")
    assert usual.place(obesity)
    assert asked.place(depression)
