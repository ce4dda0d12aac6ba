from datetime import datetime

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    Note,
    NoteDates,
    Patient,
    Sex,
)
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo_patients import fictional_patients
from chronotale.pipelines.notes.extract import extract

at = Moment.parse
TEXT = "Appendectomy in 2011. No fever. Her mother had gout. Seen by Dr. X today."


def event(kind, system, code, description, time, **more):
    more.setdefault("known", time and at(time).known)
    code = Code(system, code, description)
    return CodedEvent(patient_id="7", kind=kind, code=code, time=time and at(time), **more)


RECORDS = [
    Patient(id="7", name="Ann Example", sex=Sex.FEMALE, born=at("1950"), died=at("2024-06-01")),
    Patient(id="007", followed_until=datetime(2024, 1, 1), synthetic=True),
    Encounter(
        patient_id="7",
        id="stay 1",
        kind=EncounterKind.INPATIENT,
        start=at("2024-03-01T08:00"),
        end=at("2024-03-05"),
    ),
    Encounter(
        patient_id="7", id="icu", kind=EncounterKind.INTENSIVE_CARE, start=at("2024-03-02"), part_of="stay 1"
    ),
    event(
        EventKind.PROBLEM,
        "ICD9CM",
        "0389",
        "Septicemia",
        "2024-03-01",
        known=at("2024-03-05").known,
        group=Code("PHECODE", "038", "Septicemia"),
        billing=True,
        principal=True,
        encounter_id="stay 1",
    ),
    event(EventKind.PROBLEM, "ICD10CM", "I10", "Hypertension", "2017-06", assertion=Assertion.NEGATED),
    event(
        EventKind.TEST,
        "LOINC",
        "1925-7",
        "Base excess",
        "2024-03-02T08:00",
        known=datetime(2024, 3, 2, 10, 30),
        value=-3.1,
        unit="mmol/L",
        low=-2.0,
        high=0.0,
    ),
    event(EventKind.TEST, "lab 2", "x", '=HYPERLINK("x") <b>', "2024-03-03", text="@SUM(A1)", unit="+"),
    event(EventKind.MEDICATION, "RXNORM", "7980", "Penicillin", None, assertion=Assertion.ALLERGY),
    event(
        EventKind.MEDICATION,
        "RXNORM",
        "11124",
        "Vancomycin",
        "2024-03-01T09:00",
        end=at("2024-03-04"),
        status=DrugStatus.STOPPED,
        text="1 g q12h",
    ),
    Note(patient_id="7", id="n/1", text=TEXT, dates=NoteDates(note_time=at("2024-03-13"))),
    Note(patient_id="7", id="n2", text="Back in 2 weeks.", dates=NoteDates(note_time=at("2024-04-01"))),
]
CORRECTED = [
    ("Appendectomy", Field.EVENT_KIND, "procedure"),
    ("fever", Field.EVENT_KIND, "problem"),
    ("gout", Field.EVENT_KIND, "problem"),
    ("today", Field.TIME_TYPE, None),
]


@pytest.fixture
def records():
    return RECORDS


@pytest.fixture(scope="session")
def ward(tmp_path_factory):
    """RECORDS under the source "ward", with corrections, beside the demo's patients. Tests only read it."""
    with Store.open(tmp_path_factory.mktemp("export") / "ward.db", create=True) as store:
        load_records(store, "ward", RECORDS)
        load_records(store, "demo", fictional_patients())
        extract(store, Settings(), rules_only=True)
        key = patient_notes(store, find_patient(store, "7").key)[0].key
        for phrase, field, after in CORRECTED:
            span = Span(TEXT.index(phrase), TEXT.index(phrase) + len(phrase))
            add_correction(store, key, Correction(span, field, None, after), seen=0)
        yield store
