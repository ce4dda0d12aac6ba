import socket
import sqlite3
import stat
import sys
from contextlib import closing
from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Code, CodedEvent, EventKind, Note, Patient
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.migrations import VERSION_TABLE
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, find_patient, history
from chronotale.db.store import Store
from chronotale.db.tables import metadata
from chronotale.db.tables.mentions import extractors


def test_migrations_build_the_declared_tables(store):
    with store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_what_was_stored_is_there_on_opening_again(store, database_url):
    load_records(store, "clinic", [Patient(id="1")])
    with Store.open(database_url) as again:
        assert [found.patient.id for found in all_patients(again)] == ["1"]


def test_a_failed_transaction_stores_nothing(store):
    with pytest.raises(RuntimeError), store.writing() as connection:
        connection.execute(extractors.insert().values(fingerprint="a", settings={}))
        raise RuntimeError
    with store.reading() as connection:
        assert connection.execute(extractors.select()).all() == []


def test_a_reader_keeps_its_snapshot_and_blocks_no_writer(store):
    with store.reading() as reader:
        assert reader.execute(extractors.select()).all() == []
        with store.writing() as writer:
            writer.execute(extractors.insert().values(fingerprint="a", settings={}))
        assert reader.execute(extractors.select()).all() == []


def test_a_newer_database_is_refused(store, database_url):
    with store.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(ChronotaleError, match="newer Chronotale"):
        Store.open(database_url)


def test_another_programs_database_is_left_untouched(tmp_path):
    path = tmp_path / "theirs.db"
    with closing(sqlite3.connect(path)) as theirs:
        theirs.execute("CREATE TABLE patients (mrn)")
    before = path.read_bytes()
    with pytest.raises(ChronotaleError, match="another program's table, patients"):
        Store.open(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    path = tmp_path / "letter.db"
    path.write_text("Dear colleague, " * 20)
    with pytest.raises(ChronotaleError, match=r"letter\.db: file is not a database"):
        Store.open(path)


def test_a_missing_file_is_not_created_by_reading(tmp_path):
    with pytest.raises(ChronotaleError, match="no database at"):
        Store.open(tmp_path / "typo.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_new_file_is_private_and_in_wal_mode(tmp_path):
    with Store.open(tmp_path / "new.db", create=True) as store, store.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    assert stat.S_IMODE((tmp_path / "new.db").stat().st_mode) == 0o600


def test_an_unreachable_server_is_explained_without_the_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ChronotaleError, match="server runs") as raised:
            Store.open(f"postgresql://ada:hunter2@127.0.0.1:{deaf.getsockname()[1]}/clinic")
    assert "hunter2" not in str(raised.value)
    assert len(str(raised.value).splitlines()) == 2


@pytest.mark.parametrize("url", ["mysql://ada:hunter2@127.0.0.1/clinic", "://", "sqlite://"])
def test_other_urls_get_the_form_to_use(url):
    with pytest.raises(ChronotaleError, match="postgresql://USER") as raised:
        Store.open(url)
    assert "hunter2" not in str(raised.value)


def test_every_foreign_key_leads_an_index():
    for table in metadata.sorted_tables:
        keyed = [
            each
            for each in table.constraints
            if isinstance(each, sa.PrimaryKeyConstraint | sa.UniqueConstraint)
        ]
        leading = {each.columns[0].name for each in (*table.indexes, *keyed)}
        assert {key.parent.name for key in table.foreign_keys} <= leading, table.name


def test_a_time_without_its_precision_is_refused(store):
    load_records(store, "clinic", [Patient(id="1")])
    with pytest.raises(sa.exc.IntegrityError), store.writing() as connection:
        connection.execute(metadata.tables["patients"].update().values(born=datetime(1950, 1, 1)))


def test_a_nul_in_any_text_works_alike(store):
    code = Code("site\0", "a\0", "b\0")
    event = CodedEvent(patient_id="1\0", kind=EventKind.OTHER, code=code, time=None, known=None, text="\0")
    for _ in range(2):
        load_records(store.as_user("a\0"), "clinic\0", [event, Note(patient_id="1\0", id="n\0", text="a\0b")])
    person = find_patient(store, "1\0", "clinic\0")
    [note] = patient_notes(store, person.key)
    add_correction(store, note.key, Correction(Span(0, 1), Field.TIME_TYPE, "DATE", "\0"), seen=0)
    assert (note.note.text, [each.text for each in history(store, person).events]) == ("a\ufffdb", ["\ufffd"])
