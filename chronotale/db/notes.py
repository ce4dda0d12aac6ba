"""Reads notes, with all the dates that the record gives them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from chronotale.core.records import EncounterKind, Note, NoteDates, Provenance
from chronotale.core.versions import ALWAYS, Spell
from chronotale.db.store import Store
from chronotale.db.tables.columns import moment_from
from chronotale.db.tables.imports import import_files, spells
from chronotale.db.tables.records import encounters, notes, patients
from chronotale.db.versions import spells_of

is_current = ~notes.c.superseded
# A version that was replaced or withdrawn still shows as known on an earlier day.
ever_stood = is_current | sa.exists().where(
    spells.c.patient_key == notes.c.patient_key,
    spells.c.kind == "notes",
    spells.c.row_key == notes.c.key,
    spells.c.since.is_distinct_from(spells.c.until),
)


@dataclass(frozen=True, slots=True)
class StoredNote:
    key: int  # of this version
    patient_key: int
    version: int
    note: Note


def patient_notes(store: Store, patient_key: int) -> list[StoredNote]:
    """Those that stand, in time order, with undated notes last."""
    with store.reading() as connection:
        return _in_time_order(select_notes(connection, notes.c.patient_key == patient_key))


def note_versions(store: Store, patient_key: int) -> list[tuple[StoredNote, Sequence[Spell]]]:
    """Each version that ever stood, with when it did. The order is that of `patient_notes`."""
    stood = defaultdict(list)
    with store.reading() as connection:
        found = select_notes(connection, notes.c.patient_key == patient_key, among=ever_stood)
        for key, spell in spells_of(connection, "notes", [patient_key]):
            stood[key].append(spell)
    return [(stored, stood[stored.key] or [ALWAYS]) for stored in _in_time_order(found)]


def _in_time_order(found: list[StoredNote]) -> list[StoredNote]:
    return sorted(found, key=lambda n: time.start if (time := n.note.dates.note_time) else datetime.max)


def notes_by_key(
    store: Store, keys: Sequence[int], among: sa.ColumnElement[bool] = is_current
) -> list[StoredNote]:
    with store.reading() as connection:
        return select_notes(connection, notes.c.key.in_(keys), among=among)


def notes_with_id(store: Store, note_id: str) -> list[StoredNote]:
    with store.reading() as connection:
        return select_notes(connection, notes.c.id == note_id)


def select_notes(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool], among: sa.ColumnElement[bool] = is_current
) -> list[StoredNote]:
    query = dated_notes(notes.c.text, *import_files.c["import_key", "name"]).where(among, *conditions)
    query = query.join(import_files, import_files.c.key == notes.c.file_key)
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
                provenance=Provenance(row["import_key"], row["name"], row["row"]),
            ),
        )
        for row in connection.execute(query).mappings()
    ]


def dated_notes(*columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    """Every version in key order, without their text, beside the patient's birth and the stay."""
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
