from chronotale.app.patient.model_events import WITHHELD, ModelEvents
from chronotale.app.patient.opening import view_of
from chronotale.core.intervals import Moment
from chronotale.core.records import Code, CodedEvent, EventKind, Patient
from chronotale.db.loading import load_records
from chronotale.db.patient_search import patient_by_key
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import OpenRecord


def problem(code, words):
    time = Moment.parse("2020-03-01")
    code = Code("ICD10CM", code, words)
    return CodedEvent(patient_id="p", kind=EventKind.PROBLEM, code=code, time=time, known=time.known)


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
