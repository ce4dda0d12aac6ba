"""Keeps `noted_events` in step with the notes, the corrections and the coded record."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.db.store import Store
from chronotale.db.tables.noted import noted_events, noted_queue
from chronotale.db.tables.records import notes, patients


def queue_patients(connection: sa.Connection, keys: Collection[int]) -> None:
    """Call it in the transaction that changes what their notes mean."""
    with_notes = sa.select(notes.c.patient_key).where(notes.c.patient_key.in_(keys)).distinct()
    connection.execute(noted_queue.insert().from_select(["patient_key"], with_notes))


def queued_patients(store: Store) -> dict[int, list[int]]:
    """For each patient, their rows in the queue."""
    found = defaultdict(list)
    with store.reading() as connection:
        for row in connection.execute(noted_queue.select()):
            found[row.patient_key].append(row.key)
    return found


def replace_events(
    store: Store, patient_key: int, queued: Sequence[int], rows: Sequence[Mapping[str, object]]
) -> None:
    """What was queued meanwhile stays queued. Any reader may do this, since it only derives."""
    lock = sa.select(patients.c.key).where(patients.c.key == patient_key).with_for_update(key_share=True)
    with store.writing(Role.VIEWER) as connection:
        is_there = connection.scalar(lock) is not None
        theirs = noted_queue.c.key.in_(queued), noted_queue.c.patient_key == patient_key
        if is_there and connection.execute(noted_queue.delete().where(*theirs)).rowcount:
            connection.execute(noted_events.delete().where(noted_events.c.patient_key == patient_key))
            if rows:
                connection.execute(
                    noted_events.insert(), [{**row, "patient_key": patient_key} for row in rows]
                )
