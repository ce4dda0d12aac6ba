import json
import zipfile
from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Note, Patient
from chronotale.db import migrations
from chronotale.db.corrections import add_correction
from chronotale.db.jobs import running
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, find_patient
from chronotale.db.store import Store
from chronotale.db.tables import metadata
from chronotale.db.tables.columns import TEXT, Seconds
from chronotale.pipelines.admin.backup import backup, restore
from tests.corrections import corrected_notes

pytestmark = pytest.mark.slow

SAMPLES = [
    (Seconds, datetime(1890, 3, 4, 5, 6, 7)),
    (sa.DateTime, datetime(2290, 3, 4, 5, 6, 7, 89)),
    (sa.Boolean, True),
    (sa.Integer, 7),
    (sa.Float, 0.1 + 0.2),
    (sa.LargeBinary, bytes(range(256))),
    (sa.JSON, {"why": ["\\ é\n", 0.1, None]}),
    (type(TEXT), "\\N\t'\"é😀\r\n\\."),
]


def fill(store):
    """One row in every table, whatever tables there are. Equal values in every key make the links hold."""
    with store.writing() as connection:
        for table in metadata.sorted_tables:
            row = {c.name: next(v for kind, v in SAMPLES if isinstance(c.type, kind)) for c in table.c}
            connection.execute(table.insert().values(row))


def contents(store):
    with store.reading() as connection:
        return {table.name: connection.execute(table.select()).all() for table in metadata.sorted_tables}


@pytest.fixture
def saved(tmp_path):
    with Store.open(tmp_path / "first.db", create=True) as store:
        load_records(store, "ward", [Patient(id="1"), Note(patient_id="1", id="n", text="Seen in May.")])
        [note] = patient_notes(store, find_patient(store, "1").key)
        add_correction(store, note.key, Correction(Span(8, 11), Field.TIME_TYPE, "DATE", None), seen=0)
        backup(store, tmp_path / "ward.zip")
    return tmp_path / "ward.zip"


def test_every_value_of_every_table_survives_there_and_back(database_url, store, tmp_path):
    with Store.open(tmp_path / "first.db", create=True) as first:
        fill(first)
        backup(first, tmp_path / "there.zip")
        expected = contents(first)
    restore(tmp_path / "there.zip", database_url)
    assert contents(store) == expected
    backup(store, tmp_path / "back.zip")
    expected = contents(store)  # a backup adds to the audit log
    with Store.open(restore(tmp_path / "back.zip", str(tmp_path / "last.db"))) as last:
        assert contents(last) == expected
    assert all(expected.values())


def test_work_goes_on_after_a_restore(saved, database_url, store):
    restore(saved, database_url)
    load_records(store, "ward", [Patient(id="2")])
    assert [person.patient.id for person in all_patients(store)] == ["1", "2"]
    [(_, [correction])] = corrected_notes(store)
    assert correction.span == (8, 11)


def test_a_database_in_use_is_replaced_only_when_asked(saved, database_url, store):
    load_records(store, "other", [Patient(id="9")])
    with pytest.raises(ChronotaleError, match="--replace"):
        restore(saved, database_url)
    with running(store, "import"), pytest.raises(ChronotaleError, match="job is running"):
        restore(saved, database_url, replace=True)
    assert [person.source for person in all_patients(store)] == ["other"]
    restore(saved, database_url, replace=True)
    assert [person.source for person in all_patients(store)] == ["ward"]


def test_an_interrupted_restore_changes_nothing(saved, database_url, store):
    def interrupt(step, done, total):
        if done == total:
            raise KeyboardInterrupt

    fill(store)
    with store.writing() as connection:
        connection.execute(metadata.tables["jobs"].delete())
    before = contents(store)
    with pytest.raises(KeyboardInterrupt):
        restore(saved, database_url, replace=True, progress=interrupt)
    assert contents(store) == before


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-40], lambda b: b[:900] + bytes(64) + b[964:], lambda b: b"", lambda b: b"a,b"],
    ids=["cut short", "overwritten", "empty", "another file"],
)
def test_a_damaged_backup_is_refused_before_a_database_is_made(saved, tmp_path, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ChronotaleError, match=r"ward\.zip is damaged"):
        restore(saved, str(tmp_path / "new.db"))
    assert not (tmp_path / "new.db").exists()


def packed(database, revision):
    with zipfile.ZipFile(database.with_suffix(".zip"), "w") as archive:
        archive.writestr("backup.json", json.dumps({"revision": revision}))
        archive.write(database, "chronotale.db")
    return database.with_suffix(".zip")


def test_a_backup_from_an_older_release_is_upgraded(tmp_path):
    oldest = migrations.revisions()[0]
    with sa.create_engine(f"sqlite:///{tmp_path}/old.db", poolclass=sa.NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", migrations.__path__[0])
        command.upgrade(config, oldest)
        connection.exec_driver_sql("INSERT INTO sources (name) VALUES ('ward')")
        connection.exec_driver_sql("INSERT INTO patients (source, id, synthetic) VALUES ('ward', '1', 0)")
    with Store.open(restore(packed(tmp_path / "old.db", oldest), str(tmp_path / "new.db"))) as store:
        assert find_patient(store, "1").source == "ward"


def test_a_backup_from_a_newer_release_is_refused(saved, tmp_path):
    with pytest.raises(ChronotaleError, match="newer Chronotale"):
        restore(packed(tmp_path / "first.db", "999"), str(tmp_path / "new.db"))


def test_a_backup_replaces_only_a_backup(saved, tmp_path):
    with Store.open(tmp_path / "first.db") as store:
        backup(store, saved)
        with pytest.raises(ChronotaleError, match="is no backup"):
            backup(store, tmp_path / "first.db")
    assert saved.stat().st_mode & 0o077 == 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["first.db", "ward.zip"]


@pytest.mark.slow
def test_the_commands(saved, in_process):
    assert in_process("restore", saved).stdout == f"Restored {saved} into chronotale.db.\n"
    assert in_process("backup", "again.zip").stdout == "Saved chronotale.db in again.zip.\n"
