from collections import Counter
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Note,
    NoteDates,
    Patient,
    Sex,
)
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient, history, record_counts, sources

at = Moment.parse
ASPIRIN = CodedEvent(
    patient_id="1",
    kind=EventKind.MEDICATION,
    code=Code("RXNORM", "1191", "aspirin"),
    time=at("2020-03-01"),
    known=datetime(2020, 3, 1, 23, 59, 59),
    status=DrugStatus.ACTIVE,
)
STAY = Encounter(patient_id="1", id="a", kind=EncounterKind.INPATIENT, start=at("2020-03-01T10:00"))


def stored(store, patient_id="1", source=None):
    return history(store, find_patient(store, patient_id, source))


def test_every_field_comes_back_as_it_went_in(store):
    patient = Patient(
        id="1",
        name="Zoë O'Hara",
        sex=Sex.FEMALE,
        born=at("1931"),
        died=at("2290-01-02T03"),
        followed_until=datetime(2291, 1, 1),
        synthetic=True,
    )
    stay = replace(STAY, end=at("2020-04"), description="Unit", ended_in_death=True, part_of="b")
    event = replace(
        ASPIRIN,
        end=at("9999-12-31"),
        group=Code("ATC", "B01", "antithrombotics"),
        encounter_id="a",
        assertion=Assertion.POSSIBLE,
        billing=True,
        principal=True,
        value=0.1 + 0.2,
        text='"81", \\N\r\n\\.\n?1',
        unit="",
        low=-1e300,
        high=1e-300,
    )
    undated = replace(ASPIRIN, time=None, known=None)
    old = replace(ASPIRIN, time=at("1932-05"), known=datetime(1932, 6, 1))
    load_records(store, "clinic", [event, stay, old, undated, patient])
    assert stored(store) == History(patient, (stay,), (undated, old, event))


def test_many_events_keep_their_own_values(store):
    events = [replace(ASPIRIN, value=float(n), text=f"dose {n}" if n % 3 else None) for n in range(123)]
    load_records(store, "clinic", events)
    assert list(stored(store).events) == events


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from([None, 1.0, 2.0]), min_size=1), min_size=1, max_size=3))
def test_an_event_is_stored_as_often_as_the_input_that_has_it_most(store, inputs):
    source, expected = str(len(sources(store))), Counter()
    for values in inputs:
        load_records(store, source, [replace(ASPIRIN, value=value) for value in values])
        expected |= Counter(values)
    assert Counter(event.value for event in stored(store, source=source).events) == expected


def test_a_later_export_closes_an_order_and_the_older_one_does_not_reopen_it(store):
    stopped = replace(ASPIRIN, end=at("2021-01-05"), status=DrugStatus.STOPPED)
    for event in (ASPIRIN, stopped, ASPIRIN):
        load_records(store, "clinic", [event])
    assert stored(store).events == (replace(stopped, since=datetime(2021, 1, 5)),)


def test_orders_that_differ_only_in_their_end_stay_two(store):
    short, long = (replace(ASPIRIN, end=at(end)) for end in ("2020-03-02", "2020-03-09"))
    load_records(store, "clinic", [long])
    load_records(store, "clinic", [short, long])
    assert set(stored(store).events) == {short, long}


def test_a_description_and_a_group_can_arrive_later(store):
    grouped = replace(ASPIRIN, group=Code("ATC", "B01", "antithrombotics"))
    bare = replace(ASPIRIN, code=Code("RXNORM", "1191", "1191"))
    for event in (bare, grouped, bare):
        load_records(store, "clinic", [event])
    assert stored(store).events == (grouped,)


def test_the_newest_export_that_gives_a_field_decides_it(store):
    load_records(store, "clinic", [Patient(id="1", name="Ann", born=at("1950")), STAY])
    ended = replace(STAY, end=at("2020-03-04"))
    load_records(
        store, "clinic", [Patient(id="1", name="Anne", born=at("1950-06-07"), died=at("2022")), ended]
    )
    load_records(store, "clinic", [Patient(id="1", name="Ann", born=at("1950")), STAY])
    found = stored(store)
    assert found.patient == Patient(id="1", name="Anne", born=at("1950-06-07"), died=at("2022"))
    assert found.encounters == (ended,)


def test_other_text_is_a_new_version_and_old_text_is_no_newer_one(store):
    first = Note(patient_id="1", id="n", text="Fell.", dates=NoteDates(note_time=at("2020-01-02")))
    for note in (first, replace(first, text="Fell twice."), first):
        load_records(store, "clinic", [note])
    [current] = patient_notes(store, find_patient(store, "1").key)
    assert (current.version, current.note) == (2, replace(first, text="Fell twice."))


def test_sources_keep_their_patients_apart(store):
    load_records(store, "north", [ASPIRIN, STAY])
    load_records(store, "south", [ASPIRIN, replace(STAY, part_of="b")])
    assert record_counts(store) == {"patients": 2, "encounters": 1, "coded_events": 2, "notes": 0}
    with pytest.raises(ChronotaleError, match="north and south"):
        find_patient(store, "1")
