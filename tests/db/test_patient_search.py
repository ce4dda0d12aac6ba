import pytest

from chronotale.core.intervals import Moment
from chronotale.core.records import Assertion, Code, CodedEvent, EventKind, Note, Patient
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.patient_search import SearchScope, list_patients
from chronotale.pipelines.notes.extract import extract

DAY = Moment.parse("2024-03-13")


def order(patient, name, assertion=Assertion.PRESENT):
    code, kind = Code("LOCAL", name, name), EventKind.MEDICATION
    return CodedEvent(
        patient_id=patient, kind=kind, code=code, time=DAY, known=DAY.known, assertion=assertion
    )


@pytest.mark.slow
def test_a_class_finds_its_drugs_in_orders_and_in_notes(store):
    records = [
        *(Patient(id=name) for name in ("ordered", "noted", "allergic", "denied", "other")),
        order("ordered", "Eliquis 5 mg"),
        order("allergic", "heparin", Assertion.ALLERGY),
        order("other", "aspirin"),
        Note(patient_id="noted", id="1", text="She takes Coumadin 5 mg daily."),
        Note(patient_id="denied", id="2", text="She is not taking warfarin."),
    ]
    load_records(store, "ward", records)
    extract(store, Settings())

    def found(search):
        return [row.stored.patient.id for row in list_patients(store, search, SearchScope.CODES)]

    assert found("anticoagulant") == ["noted", "ordered"]
    assert found("apixaban") == ["ordered"]


def test_the_notes_are_searched_by_word_and_the_best_match_comes_first(store):
    texts = {
        "once": "A long visit about the knee, with a word on gout and diet.",
        "twice": "Gout. Gouty knee.",
        "not": "Knee.",
    }
    load_records(store, "ward", [Note(patient_id=name, id="1", text=text) for name, text in texts.items()])

    def found(search):
        return [
            (row.stored.patient.id, row.note[1]) for row in list_patients(store, search, SearchScope.NOTES)
        ]

    assert found("KNEE gout") == [(name, texts[name]) for name in ("twice", "once")]
    assert found('"gout" OR (x*') == found("%") == found("out") == []
