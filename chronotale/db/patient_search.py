"""The list of patients, a page at a time."""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2s

import sqlalchemy as sa

from chronotale.core.concepts.lookup import concepts_named
from chronotale.db.concepts import HAPPENED, patients_with
from chronotale.db.note_search import best_notes
from chronotale.db.notes import is_current
from chronotale.db.patients import StoredPatient, stored_patient
from chronotale.db.store import Store
from chronotale.db.tables.mentions import extractions
from chronotale.db.tables.records import coded_events, codes, encounters, notes, patients


@dataclass(frozen=True, slots=True)
class PatientRow:
    stored: StoredPatient
    encounters: int
    notes: int
    note: tuple[int, str] | None = None  # the key and text of the one that a search of the notes found


class SearchScope(StrEnum):
    PATIENTS = "patients"  # names, ids and sources
    CODES = "codes"  # diagnoses, drugs and the like, by code, description or concept
    NOTES = "notes"


def count_patients(store: Store, search: str = "", scope: SearchScope = SearchScope.PATIENTS) -> int:
    with store.reading() as connection:
        return connection.execute(_matching(connection, search, scope, sa.func.count())).scalar_one()


def list_patients(
    store: Store,
    search: str = "",
    scope: SearchScope = SearchScope.PATIENTS,
    *,
    skip: int = 0,
    limit: int = 25,
) -> list[PatientRow]:
    """A search of the notes gives the best match first. Otherwise named patients come first, by name."""
    order = (
        sa.func.lower(patients.c.name).nulls_last(),
        patients.c.source,
        sa.func.length(patients.c.id),  # so that 9 comes before 10
        patients.c.id,
    )

    def count(table: sa.Table, shown: sa.ColumnElement[bool]) -> sa.Label[int]:
        theirs = sa.select(sa.func.count()).where(table.c.patient_key == patients.c.key, shown)
        return theirs.scalar_subquery().label(table.name)

    query = sa.select(patients, count(encounters, encounters.c.part_of.is_(None)), count(notes, is_current))
    with store.reading() as connection:
        if scope is SearchScope.NOTES and search.strip():
            best = best_notes(connection, search)
            top = (
                sa.select(best).order_by(best.c.rank, best.c.patient_key).offset(skip).limit(limit).subquery()
            )
            text = sa.select(notes.c.text).where(notes.c.key == top.c.key).scalar_subquery()
            query = query.add_columns(top.c.key.label("note_key"), text.label("text"))
            query = query.join(top, top.c.patient_key == patients.c.key).order_by(top.c.rank, patients.c.key)
            return [_row(row, (row["note_key"], row["text"])) for row in connection.execute(query).mappings()]
        matching = _matching(connection, search, scope, patients.c.key)
        page = matching.order_by(*order).offset(skip).limit(limit).correlate(None)
        rows = connection.execute(query.where(patients.c.key.in_(page)).order_by(*order)).mappings()
        return [_row(row) for row in rows]


def _row(row: sa.RowMapping, note: tuple[int, str] | None = None) -> PatientRow:
    return PatientRow(stored_patient(row), row["encounters"], row["notes"], note)


def patient_by_key(store: Store, key: int) -> StoredPatient | None:
    query = patients.select().where(patients.c.key == key)
    with store.reading() as connection:
        row = connection.execute(query).mappings().first()
    return stored_patient(row) if row else None


def record_version(store: Store, key: int) -> str:
    """It changes whenever an import changes this patient's record, or one of their notes is extracted."""
    updated = sa.select(patients.c.updated).where(patients.c.key == key)
    read = sa.select(*extractions.c["note_key", "extractor_key", "dates"]).join_from(extractions, notes)
    with store.reading() as connection:
        extracted = sorted(map(tuple, connection.execute(read.where(notes.c.patient_key == key))))
        return blake2s(repr((connection.scalar(updated), extracted)).encode()).hexdigest()


def _matching(
    connection: sa.Connection, search: str, scope: SearchScope, column: sa.ColumnElement[int]
) -> sa.Select[int]:
    """Every word of the search is in one name, one code or one note, or it names a concept that they have."""
    everyone, words = sa.select(column).select_from(patients), search.replace("\0", " ").split()

    def within(text: sa.ColumnElement[str]) -> list[sa.ColumnElement[bool]]:
        # SQLite folds the case of ASCII only, so a name such as Ólafur is also tried as it is written.
        spellings = (
            {word, word.lower(), word.capitalize(), word.upper()} if not word.isascii() else {word}
            for word in words
        )
        return [sa.or_(*(text.icontains(each, autoescape=True) for each in word)) for word in spellings]

    if not words or scope is SearchScope.PATIENTS:
        named = sa.func.coalesce(patients.c.name, "") + " " + patients.c.id + " " + patients.c.source
        return everyone.where(*within(named + " " + sa.func.coalesce(patients.c.mrn, "")))
    if scope is SearchScope.NOTES:
        found = sa.select(best_notes(connection, search).c.patient_key)
    else:
        by_code = codes.c.code.istartswith(words[0].replace(".", ""), autoescape=True) & (len(words) == 1)
        wanted = sa.select(codes.c.key).where(sa.and_(*within(codes.c.description)) | by_code)
        happened = coded_events.c.assertion.in_(HAPPENED) & ~coded_events.c.superseded
        found = sa.select(coded_events.c.patient_key).where(coded_events.c.code_key.in_(wanted), happened)
    concepts = concepts_named(" ".join(words)) if scope is SearchScope.CODES else []
    by_concept = [query for concept in concepts for query in patients_with(connection, concept)]
    return everyone.where(sa.or_(*map(patients.c.key.in_, [found, *by_concept])))
