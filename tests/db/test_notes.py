import pytest

from chronotale.core.intervals import Moment
from chronotale.core.records import Encounter, EncounterKind, Note, NoteDates, Patient
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient

at = Moment.parse
PATIENT = Patient(id="1", born=at("1950"))
STAY = Encounter(
    patient_id="1",
    id="stay",
    kind=EncounterKind.INPATIENT,
    start=at("2020-03-01T14:00"),
    end=at("2020-03-09T11:00"),
)


def note(text="Well.", note_id="n", encounter_id=None, **dates):
    dates = NoteDates(**{name: at(value) for name, value in dates.items()})
    return Note(patient_id="1", id=note_id, text=text, dates=dates, encounter_id=encounter_id)


def stored(store, *records):
    load_records(store, "clinic", [PATIENT, STAY, *records])
    return patient_notes(store, find_patient(store, "1").key)


@pytest.mark.parametrize(
    ("written", "encounter_id", "admitted", "discharged", "last"),
    [
        ("2020-03-09", "stay", STAY.start, STAY.end, None),
        ("2020-03-04T09:00", "stay", STAY.start, None, None),
        ("2020-03-04T09:00", None, STAY.start, None, None),
        ("2020-06-01", None, None, None, STAY.end),
        ("2020-02-01", None, None, None, None),
    ],
)
def test_a_note_borrows_the_dates_that_its_writer_knew(
    store, written, encounter_id, admitted, discharged, last
):
    [found] = stored(store, note(note_time=written, encounter_id=encounter_id))
    assert found.note.dates == NoteDates(
        note_time=at(written), admitted=admitted, discharged=discharged, born=at("1950"), last_discharged=last
    )


def test_a_notes_own_dates_win(store):
    [found] = stored(store, note(encounter_id="stay", admitted="2020-02-29", born="1950-05-05"))
    assert (found.note.dates.admitted, found.note.dates.born) == (at("2020-02-29"), at("1950-05-05"))


def test_other_text_under_the_same_id_is_the_current_version(store):
    stored(store, note("First draft."))
    assert [(found.version, found.note.text) for found in stored(store, note("Signed."))] == [(2, "Signed.")]


def test_notes_come_in_time_order_with_undated_ones_last(store):
    found = stored(
        store, note(note_id="a"), note(note_id="b", note_time="2021"), note(note_id="c", note_time="2019")
    )
    assert [each.note.id for each in found] == ["c", "b", "a"]
