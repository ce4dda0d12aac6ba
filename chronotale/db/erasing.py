"""Removes a patient for good."""

from contextlib import closing

import sqlalchemy as sa

from chronotale.db.audit import Action, record_within
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.tables.heads import learned_heads
from chronotale.db.tables.jobs import jobs
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.models import model_patients, models
from chronotale.db.tables.records import coded_events, codes, notes, patients


def erase(store: Store, patient: StoredPatient) -> list[str]:
    """Returns the models that learned from the patient, which only training anew can make forget."""
    trained = sa.select(models.c.name).join(model_patients).where(model_patients.c.patient_key == patient.key)
    first_corrected = (
        sa.select(sa.func.min(corrections.c.at)).join(notes).where(notes.c.patient_key == patient.key)
    )
    learned = sa.exists().where(learned_heads.c.at >= first_corrected.scalar_subquery())
    columns = coded_events.c["code_key", "group_key"]
    with store.writing() as connection:
        names = sorted(connection.scalars(trained))
        names += ["the encoder's heads from `learn`"] * bool(connection.scalar(sa.select(learned)))
        theirs = sa.union(
            *(sa.select(key).where(coded_events.c.patient_key == patient.key) for key in columns)
        )
        used = [key for key in connection.scalars(theirs) if key is not None]
        connection.execute(patients.delete().where(patients.c.key == patient.key))
        # A description may be free text about them.
        shared = sa.union(*(sa.select(key).where(key.in_(used)) for key in columns))
        connection.execute(codes.delete().where(codes.c.key.in_(used), codes.c.key.not_in(shared)))
        connection.execute(jobs.update().values(message=None))  # one may name a note or quote a cell
        record_within(connection, store.user, Action.ERASED, [None], "one patient")
    if store.is_sqlite:  # deleted rows would linger in free pages and in the write-ahead log
        with closing(store.engine.raw_connection()) as outside_transaction:
            for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
                outside_transaction.cursor().execute(statement).fetchall()
    return names
