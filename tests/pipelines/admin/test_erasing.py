import sqlite3
from contextlib import closing

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.times import Settings
from chronotale.db import store as opening
from chronotale.db.audit import Action, record
from chronotale.db.erasing import needs_scrubbing, scrub
from chronotale.db.extractions import save_extractions
from chronotale.db.notes import notes_by_key, patient_notes
from chronotale.db.patient_search import patient_by_key
from chronotale.db.patients import find_patient, record_counts
from chronotale.db.store import Store
from chronotale.db.tables import metadata
from chronotale.pipelines.admin.backup import backup, restore
from chronotale.pipelines.admin.erasing import erase
from chronotale.pipelines.common import caches
from chronotale.pipelines.importing import ImportOptions, import_paths
from chronotale.pipelines.notes.extract import extract
from tests.pipelines.importing.fhir_resources import (
    coded,
    condition,
    deletion,
    document,
    ndjson,
    patient,
    resource,
    to,
)

pytestmark = pytest.mark.slow

# Everything of theirs holds this, so that one search finds any of it.
MARK = "zqx"
THEIRS = [
    patient("zqx-1", "Zqxa Zqxb", identifier=[{"type": coded("MR"), "value": "zqx-mrn"}]),
    patient("zqx-old", "Zqxc Zqxb", link=[{"type": "replaced-by", "other": to("Patient/zqx-1")}]),
    condition("Fell off zqx's ladder", "zqx-c", of="zqx-old"),
    resource("Encounter", "zqx-e", of="zqx-1", period={"start": "2024"}, type=[{"text": "zqx"}]),
    document("Seen by zqx on 3 May.", "zqx-d", of="zqx-1"),
    condition("zqx", "zqx-bad", of="zqx-1", onsetDateTime="never"),
    condition("zqx", "zqx-bad-too", of="zqx-mrn", onsetDateTime="never"),
]
OTHERS = [
    patient("kept"),
    condition("Gout", of="kept"),
    condition("Gout", "bad", of="kept", onsetDateTime="never"),
]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(caches, "user_cache_path", lambda name: tmp_path / "cache")


def send(store, folder, name, *resources, source="clinic"):
    (folder / name).write_text(ndjson(*resources))
    import_paths(store, [folder / name], ImportOptions(source=source))


def filled(store, folder):
    send(store, folder, "others.ndjson", *OTHERS)
    send(store, folder, "zqx.ndjson", *THEIRS)
    send(
        store,
        folder,
        "later.ndjson",
        document("zqx again", "zqx-d", of="zqx-1"),
        deletion("Condition/zqx-c"),
        *OTHERS,
    )
    extract(store, Settings(), rules_only=True)
    return find_patient(store, "zqx-1")


def stored_text(store):
    with store.reading() as connection:
        return str([connection.execute(table.select()).all() for table in metadata.sorted_tables]).lower()


def test_nothing_of_theirs_is_left(store, tmp_path):
    person = filled(store, tmp_path)
    assert (MARK in stored_text(store), str(tmp_path).lower() in stored_text(store)) == (True, False)
    (caches.checkpoints_of(store) / "model").mkdir(parents=True)
    erased = erase(store, person)
    left = [*tmp_path.glob("test.db*"), *tmp_path.glob("*.csv")]
    assert MARK not in stored_text(store)
    assert [file.name for file in left if MARK.encode() in file.read_bytes().lower()] == []
    assert (erased.rejected_rows, "Patient/kept" in (tmp_path / "chronotale-rejected.csv").read_text()) == (
        2,
        True,
    )
    assert (record_counts(store)["coded_events"], caches.checkpoints_of(store).exists()) == (1, False)


def test_a_source_of_their_own_goes_with_them(store, tmp_path):
    send(store, tmp_path, "zqx.ndjson", *THEIRS[:5], source=None)
    erase(store, find_patient(store, "zqx-mrn"))
    assert MARK not in stored_text(store)


def test_old_links_lead_nowhere_even_after_a_restore(store, database_url, tmp_path):
    person = filled(store, tmp_path)
    [note] = patient_notes(store, person.key)
    erase(store, person)
    record(store, Action.VIEWED, [person.key], "a page that was still open")
    save_extractions(store, 1, [(note, None, None)])
    backup(store, tmp_path / "after.zip")
    restore(tmp_path / "after.zip", database_url, replace=True)
    send(store, tmp_path, "new.ndjson", *(document(name, name, of=name) for name in "abcd"))
    assert (patient_by_key(store, person.key), notes_by_key(store, [note.key])) == (None, [])


def test_an_erasure_that_a_reader_blocks_says_so_and_can_be_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "LOCK_WAIT_SECONDS", 0.1)
    with Store.open(tmp_path / "test.db", create=True) as store:
        person = filled(store, tmp_path)
        with closing(sqlite3.connect(tmp_path / "test.db", isolation_level=None)) as reader:
            reader.executescript("BEGIN; SELECT * FROM patients")
            with pytest.raises(ChronotaleError, match="not yet from the disk"):
                erase(store, person)
        assert needs_scrubbing(store)
        scrub(store)
        assert not needs_scrubbing(store)
        assert not any(MARK.encode() in file.read_bytes().lower() for file in tmp_path.glob("test.db*"))
