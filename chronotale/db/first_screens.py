"""Stores and reads the first screens of long records."""

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.db.corrections import corrections_of, revision_of
from chronotale.db.notes import patient_notes
from chronotale.db.patient_search import record_version
from chronotale.db.store import Store
from chronotale.db.tables.first_screens import first_screens
from chronotale.db.tables.records import coded_events, notes, patients
from chronotale.db.verdicts import verdicts_on

_LONG = 10_000  # events, which take about half a second to open
_EVENTS_A_NOTE = 150  # that take as long to sum up


def is_long(events: int, notes: int) -> bool:
    return events + _EVENTS_A_NOTE * notes >= _LONG


def long_records(store: Store) -> list[int]:
    """The keys of those that have notes."""
    theirs = coded_events.c.patient_key == notes.c.patient_key
    events = sa.select(sa.func.count()).where(theirs).correlate(notes).scalar_subquery()
    query = sa.select(notes.c.patient_key, events, sa.func.count()).group_by(notes.c.patient_key)
    with store.reading() as connection:
        return [key for key, *counts in connection.execute(query) if is_long(*counts)]


def record_state(store: Store, key: int) -> tuple[object, ...]:
    """It changes with the record, its extractions, its verdicts, and the corrections that this user sees."""
    logs = corrections_of(store, patient_notes(store, key))
    revisions = sorted((note, revision_of(log)) for note, log in logs.items())
    return record_version(store, key), revisions, len(verdicts_on(store, key))


def stored_screen(store: Store, key: int) -> tuple[str, bytes] | None:
    """Its checksum and its content."""
    query = sa.select(first_screens).where(first_screens.c.patient_key == key)
    with store.reading() as connection:
        row = connection.execute(query).first()
    return (row.checksum, row.content) if row else None


def save_screen(store: Store, key: int, checksum: str, content: bytes) -> None:
    """A patient who has been erased meanwhile gets none."""
    row = sa.select(patients.c.key, sa.literal(checksum), sa.literal(content)).where(patients.c.key == key)
    with store.writing(Role.VIEWER) as connection:
        connection.execute(first_screens.delete().where(first_screens.c.patient_key == key))
        connection.execute(first_screens.insert().from_select(list(first_screens.c), row))
