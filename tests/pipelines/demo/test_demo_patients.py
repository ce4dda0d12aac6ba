import re
from collections import Counter

import pytest

from chronotale.core.records import CodedEvent, Encounter, EncounterKind, Note, Patient
from chronotale.pipelines.demo.demo_patients import fictional_patients


@pytest.fixture(scope="module")
def records():
    return list(fictional_patients())


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def test_eight_synthetic_patients_have_several_notes_each(records):
    patients = only(Patient, records)
    notes = Counter(note.patient_id for note in only(Note, records))
    assert len(patients) == 8
    assert all(patient.synthetic and notes[patient.id] >= 3 for patient in patients)


def test_most_have_years_of_history_for_a_risk_curve(records):
    years = {}
    for event in only(CodedEvent, records):
        years.setdefault(event.patient_id, []).append(event.time.start.year)
    assert sum(8 <= max(seen) - min(seen) <= 15 for seen in years.values()) == 7


def test_nothing_is_known_before_it_happens_or_happens_outside_a_life(records):
    patients = {patient.id: patient for patient in only(Patient, records)}
    for event in only(CodedEvent, records):
        patient = patients[event.patient_id]
        assert patient.born.start <= event.time.start <= event.known <= patient.followed_until
        assert event.end is None or event.time.start < event.end.end


def test_a_stay_has_one_principal_diagnosis_known_at_discharge(records):
    for stay in only(Encounter, records):
        if stay.kind is not EncounterKind.OUTPATIENT:
            codes = [event for event in only(CodedEvent, records) if event.encounter_id == stay.id]
            assert [event.known for event in codes if event.principal] == [stay.end.known]


def test_a_note_belongs_to_a_visit_and_its_header_agrees_with_it(records):
    visits = {visit.id: visit for visit in only(Encounter, records)}
    headers = 0
    for note in only(Note, records):
        visit = visits[note.encounter_id]
        for name, day in re.findall(
            r"(?im)^[a-z ]*?(admi|discharge|death)[a-z ]*: (\d\d/\d\d/\d{4})$", note.text
        ):
            assert day == f"{(visit.start if name.lower() == 'admi' else visit.end).start:%m/%d/%Y}"
            headers += 1
    assert headers >= 10
