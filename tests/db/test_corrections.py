from concurrent.futures import ThreadPoolExecutor

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.mentions import Span
from chronotale.core.records import Note, Patient
from chronotale.db.corrections import StaleCorrectionError, add_correction, corrections_of
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient
from tests.corrections import corrected_notes

TEXT = "Cough for two weeks. Review in six months."


def save(store, text):
    load_records(store, "clinic", [Patient(id="1"), Note(patient_id="1", id="n", text=text)])
    [note] = patient_notes(store, find_patient(store, "1").key)
    return note


def retype(words, after="DURATION", text=TEXT):
    start = text.index(words)
    return Correction(Span(start, start + len(words)), Field.TIME_TYPE, "DATE", after)


def log(store, note):
    return corrections_of(store, [note]).get(note.key, [])


def test_the_log_keeps_every_correction_and_who_made_it(store):
    note = save(store, TEXT)
    add_correction(store.as_user("ada"), note.key, retype("six months"), seen=0)
    add_correction(store.as_user("bo"), note.key, retype("six months", "SET"), seen=log(store, note)[0].key)
    assert [(each.who, each.correction.after) for each in log(store, note)] == [
        ("ada", "DURATION"),
        ("bo", "SET"),
    ]


def test_only_an_unseen_edit_of_the_same_phrase_is_a_clash(store):
    note = save(store, TEXT)
    add_correction(store.as_user("ada"), note.key, retype("six months"), seen=0)
    add_correction(store, note.key, retype("two weeks"), seen=0)
    add_correction(store, note.key, retype("six months"), seen=0, layer="second reader")
    with pytest.raises(StaleCorrectionError, match="ada changed this"):
        add_correction(store, note.key, retype("in six", "SET"), seen=0)
    assert len(log(store, note)) == 2


def test_of_several_who_correct_a_phrase_at_once_one_succeeds(store):
    note = save(store, TEXT)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(add_correction, store, note.key, retype("two weeks"), seen=0) for _ in range(4)]
    assert sum(isinstance(each.exception(), StaleCorrectionError) for each in tries) == 3
    assert len(log(store, note)) == 1


def test_a_correction_carries_over_where_its_sentence_is_unchanged(store):
    first = save(store, TEXT)
    add_correction(store, first.key, retype("two weeks"), seen=0)
    add_correction(store, first.key, retype("six months"), seen=0)
    text = "Addendum. Dry cough for two weeks. Review in six months."
    second = save(store, text)
    assert [each.correction for each in log(store, second)] == [retype("six months", text=text)]
    assert list(corrected_notes(store)) == [(second.note, [retype("six months", text=text)])]


def test_an_old_version_takes_no_correction(store):
    first = save(store, TEXT)
    save(store, "Entered for the wrong patient.")
    with pytest.raises(StaleCorrectionError, match="newer version"):
        add_correction(store, first.key, retype("two weeks"), seen=0)
