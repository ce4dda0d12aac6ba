"""Removes a patient for good. Their rows go by ON DELETE CASCADE, and other traces are cleared here."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass

import sqlalchemy as sa

from chronotale.core.errors import ChronotaleError
from chronotale.db.audit import Action, record, record_within
from chronotale.db.bulk import a_few_at_a_time
from chronotale.db.jobs import refuse_during
from chronotale.db.patients import StoredPatient
from chronotale.db.store import LOCK_WAIT_SECONDS, Store
from chronotale.db.tables import metadata
from chronotale.db.tables.audit import audit
from chronotale.db.tables.heads import learned_heads
from chronotale.db.tables.imports import import_files, imports, repeats, retractions, sources
from chronotale.db.tables.jobs import jobs
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.models import model_patients, models
from chronotale.db.tables.records import VERSIONS, coded_events, codes, notes, patient_versions, patients

_FROM_FILES = (*VERSIONS.values(), retractions, repeats)


@dataclass(frozen=True)
class Known:
    """What a patient has been called, in any version of their record."""

    ids: set[str]
    names: set[str]


def known_as(store: Store, patient: StoredPatient) -> Known:
    query = sa.select(*patient_versions.c["id", "mrn", "name"]).filter_by(patient_key=patient.key)
    with store.reading() as connection:
        rows = connection.execute(query).all()
    return Known({each for row in rows for each in row[:2] if each}, {row.name for row in rows if row.name})


def erase(store: Store, patient: StoredPatient) -> list[str]:
    """Returns the models that learned from the patient, which only training anew can make forget."""
    trained = sa.select(models.c.name).join(model_patients).where(model_patients.c.patient_key == patient.key)
    first_corrected = (
        sa.select(sa.func.min(corrections.c.at)).join(notes).where(notes.c.patient_key == patient.key)
    )
    learned = sa.exists().where(learned_heads.c.at >= first_corrected.scalar_subquery())
    files = sa.union(*(sa.select(t.c.file_key).where(t.c.patient_key == patient.key) for t in _FROM_FILES))
    ids = sa.union(*(sa.select(t.c.id).where(t.c.patient_key == patient.key) for t in VERSIONS.values()))
    with store.writing() as connection:
        refuse_during(connection, "import")
        names = sorted(connection.scalars(trained))
        names += ["the encoder's heads from `learn`"] * bool(connection.scalar(sa.select(learned)))
        their_codes, their_files = codes_of(connection, [patient.key]), list(connection.scalars(files))
        connection.execute(retractions.delete().where(_withdraws_only(patient, ids)))
        connection.execute(patients.delete().where(patients.c.key == patient.key))
        delete_unused_codes(connection, their_codes)
        _forget_files(connection, patient.source, their_files)
        connection.execute(jobs.update().values(message=None, step=None))  # one may name a file or a note
        record_within(connection, store.user, Action.ERASED, [None], "one patient")
    scrub(store)
    return names


def _withdraws_only(patient: StoredPatient, ids: sa.CompoundSelect[str]) -> sa.ColumnElement[bool]:
    """Holds for retractions that name no patient, but an id which only this one has."""
    shared = (
        sa.exists().where(table.c.id == retractions.c.id, table.c.patient_key != patient.key)
        for table in VERSIONS.values()
    )
    return retractions.c.patient_key.is_(None) & retractions.c.id.in_(ids) & ~sa.or_(*shared)


def codes_of(connection: sa.Connection, patient_keys: Collection[int]) -> set[int]:
    query = sa.select(*coded_events.c["code_key", "group_key"]).where(
        coded_events.c.patient_key.in_(patient_keys)
    )
    return {key for pair in connection.execute(query.distinct()) for key in pair if key}


def delete_unused_codes(connection: sa.Connection, keys: Collection[int]) -> None:
    """A description may be free text about a patient."""
    unused = [~sa.exists().where(column == codes.c.key) for column in coded_events.c["code_key", "group_key"]]
    for some in a_few_at_a_time(keys):
        connection.execute(codes.delete().where(codes.c.key.in_(some), *unused))


def _forget_files(connection: sa.Connection, source: str, keys: list[int]) -> None:
    """A file, a folder or a source that holds nobody else may well be named after the patient."""
    unused = [~sa.exists().where(table.c.file_key == import_files.c.key) for table in _FROM_FILES]
    for some in a_few_at_a_time(keys):
        connection.execute(import_files.delete().where(import_files.c.key.in_(some), *unused))
    emptied = ~sa.exists().where(import_files.c.import_key == imports.c.key)
    connection.execute(imports.update().where(imports.c.source == source, emptied).values(name=None))
    if not connection.scalar(sa.select(sa.exists().where(patients.c.source == source))):
        its_files = sa.select(import_files.c.key).join(imports).where(imports.c.source == source)
        connection.execute(retractions.delete().where(retractions.c.file_key.in_(its_files)))
        connection.execute(sources.delete().where(sources.c.name == source))


def needs_scrubbing(store: Store) -> bool:
    """Whether the last erasure was cut short before its rows were gone from the disk."""
    last = sa.select(audit.c.action).where(audit.c.action.in_([Action.ERASED, Action.SCRUBBED]))
    with store.reading() as connection:
        return bool(connection.scalar(last.order_by(audit.c.key.desc()).limit(1)) == Action.ERASED)


def scrub(store: Store) -> None:
    """Deleted rows linger in free pages, in SQLite's write-ahead log and in PostgreSQL's statistics."""
    try:
        done = _scrub_sqlite(store) if store.is_sqlite else _scrub_postgres(store)
    except (store.engine.dialect.loaded_dbapi.Error, sa.exc.DBAPIError):
        done = False
    if not done:
        raise ChronotaleError(
            "The patient is gone from the record, but not yet from the disk: the database is busy or "
            "the disk is full.\nLet other jobs end, and run the same command again."
        )
    record(store, Action.SCRUBBED, [None], "erased rows from the disk")


def _scrub_sqlite(store: Store) -> bool:
    with closing(store.engine.raw_connection()) as outside_transaction:
        cursor = outside_transaction.cursor()
        cursor.execute("INSERT INTO note_words (note_words) VALUES ('optimize')")  # drops their words
        cursor.execute("VACUUM")
        [(was_blocked, *_)] = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        return not was_blocked


def _scrub_postgres(store: Store) -> bool:
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.detach()  # so that its setting goes with it
        connection.exec_driver_sql(f"SET lock_timeout = {LOCK_WAIT_SECONDS * 1000}")
        names = ", ".join(map(connection.dialect.identifier_preparer.format_table, metadata.sorted_tables))
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {names}")
    return True
