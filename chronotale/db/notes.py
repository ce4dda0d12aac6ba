"""Reads the current version of notes, with all the dates that the record gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from chronotale.core.records import EncounterKind, Note, NoteDates
from chronotale.db.store import Store
from chronotale.db.tables.columns import moment_from
from chronotale.db.tables.records import encounters, notes, patients

_later = notes.alias("later")
is_current = ~sa.exists().where(
    _later.c.patient_key == notes.c.patient_key,
    _later.c.id == notes.c.id,
    _later.c.version > notes.c.version,
)


@dataclass(frozen=True, slots=True)
class StoredNote:
    key: int  # of this version
    patient_key: int
    version: int
    note: Note


def patient_notes(store: Store, patient_key: int) -> list[StoredNote]:
    """In time order, with undated notes last."""
    with store.reading() as connection:
        found = select_notes(connection, notes.c.patient_key == patient_key)
    return sorted(found, key=lambda n: time.start if (time := n.note.dates.note_time) else datetime.max)


def notes_by_key(store: Store, keys: Sequence[int]) -> list[StoredNote]:
    with store.reading() as connection:
        return select_notes(connection, notes.c.key.in_(keys))


def notes_with_id(store: Store, note_id: str) -> list[StoredNote]:
    with store.reading() as connection:
        return select_notes(connection, notes.c.id == note_id)


def select_notes(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[StoredNote]:
    query = dated_notes(notes.c.text).where(*conditions)
    return [
        StoredNote(
            row["key"],
            row["patient_key"],
            row["version"],
            Note(
                patient_id=row["patient_id"],
                id=row["id"],
                text=row["text"],
                dates=dates_of(row),
                title=row["title"],
                encounter_id=row["encounter_id"],
            ),
        )
        for row in connection.execute(query).mappings()
    ]


def dated_notes(*columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    """Current notes in key order, without their text, beside the patient's birth and the stay."""
    stay, last = encounters.alias("stay"), encounters.alias("last_stay")
    borrowed = {"patient_born": patients.c.born, "stay_start": stay.c.start, "stay_end": stay.c.end}
    borrowed["last_stay_end"] = last.c.end
    return (
        sa.select(
            *(column for column in notes.c if column is not notes.c.text),
            patients.c.id.label("patient_id"),
            *(column.label(name) for name, column in borrowed.items()),
            *(c.table.c[f"{c.name}_precision"].label(f"{name}_precision") for name, c in borrowed.items()),
            *columns,
        )
        .select_from(notes.join(patients, patients.c.key == notes.c.patient_key))
        .outerjoin(stay, stay.c.key == _stay_key())
        .outerjoin(last, stay.c.key.is_(None) & (last.c.key == _last_stay_key()))
        .where(is_current)
        .order_by(notes.c.key)
    )


def dates_of(row: sa.RowMapping) -> NoteDates:
    """A note's own dates, completed from the record."""
    written, stay_end = moment_from(row, "note_time"), moment_from(row, "stay_end")
    if written and stay_end and stay_end.start.date() > written.start.date():
        stay_end = None  # the writer could not know it yet
    return NoteDates(
        note_time=written,
        admitted=moment_from(row, "admitted") or moment_from(row, "stay_start"),
        discharged=moment_from(row, "discharged") or stay_end,
        born=moment_from(row, "born") or moment_from(row, "patient_born"),
        last_discharged=moment_from(row, "last_stay_end"),
    )


def _stay_key() -> sa.ScalarSelect[Any]:
    """The stay that a note names or, if it names none, the one during which it was written."""
    during = (encounters.c.start <= notes.c.note_time) & (notes.c.note_time <= encounters.c.end)
    return (
        sa.select(encounters.c.key)
        .where(
            encounters.c.patient_key == notes.c.patient_key,
            encounters.c.kind.in_([EncounterKind.INPATIENT, EncounterKind.EMERGENCY]),
            (encounters.c.id == notes.c.encounter_id) | (notes.c.encounter_id.is_(None) & during),
        )
        .order_by(encounters.c.start.desc(), encounters.c.key)
        .limit(1)
        .correlate(notes)
        .scalar_subquery()
    )


def _last_stay_key() -> sa.ScalarSelect[Any]:
    """The admission that ended last before a note was written."""
    return (
        sa.select(encounters.c.key)
        .where(
            encounters.c.patient_key == notes.c.patient_key,
            encounters.c.kind == EncounterKind.INPATIENT,
            encounters.c.end < notes.c.note_time,
        )
        .order_by(encounters.c.end.desc(), encounters.c.key)
        .limit(1)
        .correlate(notes)
        .scalar_subquery()
    )
