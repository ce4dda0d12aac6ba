"""Who sees what of a note that is read blind, on the way to gold."""

import pytest

from chronotale.core.access import Role
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Note
from chronotale.core.times import Settings
from chronotale.db.audit import entries
from chronotale.db.corrections import add_correction
from chronotale.db.extractions import mention_counts
from chronotale.db.layers import BLIND, SHARED_LAYER
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.patients import all_patients
from chronotale.db.review import all_batches, make_batch, not_gold, sign_off, sign_offs_of, signed_layers
from chronotale.pipelines.notes.agreement import agreements
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import patient_timeline, tagged_notes


def retyped(to):
    return Correction(Span(5, 14), Field.TIME_TYPE, "DATE", to)


@pytest.fixture
def clinic(store):
    """Notes 1 and 2 are in a blind batch. Note 3 was corrected before it was made."""
    load_records(store, "clinic", [Note(patient_id="p", id=name, text="Seen yesterday.") for name in "abc"])
    extract(store, Settings(), rules_only=True)
    add_correction(store, 3, retyped("TIME"), seen=0)
    make_batch(store, 3, blind=True)
    assert all_batches(store)[0].notes == [1, 2]
    return store


def read(store, key, to, layer=None):
    layer = layer or BLIND + store.user
    add_correction(store, key, retyped(to), seen=0, layer=layer)
    (note,) = tagged_notes(store, notes_by_key(store, [key]), layer)
    sign_off(store, key, note.tagging, seen=note.revision, layer=layer)


def types_on_the_timeline(store):
    return [note.tagging.times[0].type for note in patient_timeline(store, all_patients(store)[0]).notes]


@pytest.mark.parametrize("role", [Role.ANNOTATOR, Role.ADMIN])  # without sign-in, everyone is an admin
def test_a_reader_sees_nothing_of_the_other_nor_of_what_was_adjudicated_from_it(clinic, role):
    ann, bo = clinic.as_user("ann"), clinic.as_user("bo", role)
    read(ann, 1, "SET")
    read(ann, 1, "SET", SHARED_LAYER)
    assert (signed_layers(bo), sign_offs_of(bo, 1, SHARED_LAYER)) == ({}, [])
    assert types_on_the_timeline(bo) == ["DATE", "DATE", "TIME"]
    if role is Role.ADMIN:
        assert sign_offs_of(bo, 1) == []
        assert [each.why for each in not_gold(bo)[:2]] == ["it is still being read blind"] * 2
    with pytest.raises(ChronotaleError, match="blind batch"):
        add_correction(bo, 2, retyped("SET"), seen=0)

    assert types_on_the_timeline(clinic) == ["SET", "DATE", "TIME"]
    assert mention_counts(clinic)["corrections"] == 3
    assert len(list(entries(clinic, who="ann"))) == 4
    read(bo, 1, "DURATION")
    assert types_on_the_timeline(bo) == ["SET", "DATE", "TIME"]


def test_two_readings_open_a_note_to_an_admin_who_is_not_reading_its_batch(clinic):
    ann, bo = (clinic.as_user(name, Role.ANNOTATOR) for name in ("ann", "bo"))
    judge, third = clinic.as_user("judge"), clinic.as_user("third")
    read(ann, 1, "SET")
    read(bo, 1, "DURATION")
    add_correction(third, 2, retyped("SET"), seen=0, layer=BLIND + "third")
    assert agreements(judge)[0].times.confusions == {("SET", "DURATION"): 1}
    assert (agreements(third), signed_layers(ann)) == ([], {1: {BLIND + "ann"}})
    add_correction(judge, 1, retyped("DURATION"), seen=0)
    assert types_on_the_timeline(ann)[0] == "DATE"  # until it is signed off
