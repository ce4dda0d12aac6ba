"""The list of patients, a page at a time."""

from dataclasses import dataclass

import sqlalchemy as sa

from chronotale.db.notes import is_current
from chronotale.db.patients import StoredPatient, stored_patient
from chronotale.db.store import Store
from chronotale.db.tables.records import encounters, notes, patients


@dataclass(frozen=True, slots=True)
class Listing:
    stored: StoredPatient
    encounters: int
    notes: int


def count_patients(store: Store, search: str = "") -> int:
    with store.reading() as connection:
        return connection.execute(_matching(search, sa.func.count())).scalar_one()


def list_patients(store: Store, search: str = "", *, skip: int = 0, limit: int = 25) -> list[Listing]:
    """Patients with a name come first, by name. The rest follow by source and id."""
    order = (
        sa.func.lower(patients.c.name).nulls_last(),
        patients.c.source,
        sa.func.length(patients.c.id),  # so that 9 comes before 10
        patients.c.id,
    )
    page = _matching(search, patients.c.key).order_by(*order).offset(skip).limit(limit).correlate(None)

    def count(table: sa.Table, shown: sa.ColumnElement[bool]) -> sa.Label[int]:
        theirs = sa.select(sa.func.count()).where(table.c.patient_key == patients.c.key, shown)
        return theirs.scalar_subquery().label(table.name)

    query = sa.select(patients, count(encounters, encounters.c.part_of.is_(None)), count(notes, is_current))
    with store.reading() as connection:
        rows = connection.execute(query.where(patients.c.key.in_(page)).order_by(*order)).mappings()
        return [Listing(stored_patient(row), row["encounters"], row["notes"]) for row in rows]


def patient_by_key(store: Store, key: int) -> StoredPatient | None:
    query = patients.select().where(patients.c.key == key)
    with store.reading() as connection:
        row = connection.execute(query).mappings().first()
    return stored_patient(row) if row else None


def _matching(search: str, column: sa.ColumnElement[int]) -> sa.Select[int]:
    """Every word of the search is in the patient's name, id or source."""
    described = sa.func.coalesce(patients.c.name, "") + " " + patients.c.id + " " + patients.c.source
    words = [described.icontains(word, autoescape=True) for word in search.replace("\0", " ").split()]
    return sa.select(column).select_from(patients).where(*words)
