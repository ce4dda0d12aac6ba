"""Brings all that is derived for some patients up to date, after their records were moved or removed."""

from collections.abc import Collection

import sqlalchemy as sa

from chronotale.db.bulk import a_few_at_a_time
from chronotale.db.loading.aliases import misfiled, refile
from chronotale.db.loading.entities import add_up
from chronotale.db.loading.settling import settle
from chronotale.db.noted_events import queue_patients
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.first_screens import first_screens
from chronotale.db.tables.imports import sources, spells
from chronotale.db.tables.records import VERSIONS, patient_versions, patients

PATIENTS_A_TRANSACTION = 200


def lock_source(connection: sa.Connection, source: str) -> None:
    """Two writers to one source take turns, so that each sees what the other did."""
    connection.execute(sources.select().where(sources.c.name == source).with_for_update())


def mark_updated(connection: sa.Connection, keys: Collection[int]) -> None:
    for some in a_few_at_a_time(keys):
        connection.execute(patients.update().where(patients.c.key.in_(some)).values(updated=utc_now()))
        queue_patients(connection, some)
        connection.execute(first_screens.delete().where(first_screens.c.patient_key.in_(some)))


def rebuild(connection: sa.Connection, source: str, keys: Collection[int]) -> int:
    """A patient whom no import names any more is removed. Returns how many were."""
    unnamed = ~sa.exists().where(patient_versions.c.patient_key == patients.c.key)
    removed = connection.execute(patients.delete().where(patients.c.key.in_(keys), unnamed)).rowcount
    connection.execute(spells.delete().where(spells.c.patient_key.in_(keys)))
    for kind in VERSIONS:
        touched = {*keys} | settle(connection, source, kind, keys).changed
        if kind in ("patients", "encounters"):
            add_up(connection, kind, touched)
        mark_updated(connection, touched)
    return removed


def follow_aliases(store: Store, source: str) -> int:
    """Returns how many patients proved to be others."""
    with store.reading() as connection:
        targets = misfiled(connection, source)
    merged = 0
    for some in a_few_at_a_time(targets.items(), PATIENTS_A_TRANSACTION):
        with store.writing() as connection:
            lock_source(connection, source)
            merged += rebuild(connection, source, refile(connection, source, dict(some)))
    return merged
