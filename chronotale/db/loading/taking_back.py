"""Takes an import back, which leaves the record as the other imports would have made it."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.audit import Action, record_within
from chronotale.db.bulk import a_few_at_a_time, select_frame, update_rows
from chronotale.db.erasing import codes_of, delete_unused_codes
from chronotale.db.imports import Import, find_import
from chronotale.db.jobs import refuse_during
from chronotale.db.loading.rebuilding import PATIENTS_A_TRANSACTION, follow_aliases, lock_source, rebuild
from chronotale.db.loading.repeats import repeats_of
from chronotale.db.loading.statements import ORIGIN_COLUMNS, moved_records
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.imports import import_files, imports, repeats, retractions
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.records import VERSIONS, patient_versions, patients
from chronotale.db.tables.review import sign_offs
from chronotale.db.tables.verdicts import verdicts


@dataclass
class TakenBack:
    """What taking an import back removes. What another import gave too is not among it."""

    patients: int = 0
    encounters: int = 0  # versions, as for events and notes
    events: int = 0
    notes: int = 0
    judgements: int = 0  # people's corrections, sign-offs and verdicts on those notes and patients


def would_take_back(store: Store, number: int) -> TakenBack:
    _standing(store, number)
    counts = TakenBack()
    with store.reading() as connection:
        for some in a_few_at_a_time(_patients_of(connection, number), PATIENTS_A_TRANSACTION):
            lost = {kind: _fates(connection, kind, number, some)[0] for kind in VERSIONS}
            kept = sa.select(patient_versions.c.patient_key).where(
                patient_versions.c.patient_key.in_(some), patient_versions.c.key.not_in(lost["patients"])
            )
            gone = {*some} - {*connection.scalars(kept)}
            counts.patients += len(gone)
            counts.encounters += len(lost["encounters"])
            counts.events += len(lost["events"])
            counts.notes += len(lost["notes"])
            judged = [(table.c.note_key, lost["notes"]) for table in (corrections, sign_offs)]
            counts.judgements += sum(
                connection.execute(sa.select(sa.func.count()).where(column.in_(few))).scalar_one()
                for column, keys in (*judged, (verdicts.c.patient_key, list(gone)))
                for few in a_few_at_a_time(keys)
            )
    return counts


def take_back(store: Store, number: int, progress: Progress = silent) -> None:
    """If this is cut short, each patient is done or untouched, and a second run does the rest."""
    found = _standing(store, number)
    with store.writing() as connection:
        refuse_during(connection, "import")
        keys = _patients_of(connection, number)
    for done, some in enumerate(a_few_at_a_time(keys, PATIENTS_A_TRANSACTION)):
        progress("Taking the import back", done * PATIENTS_A_TRANSACTION, len(keys))
        with store.writing() as connection:
            _remove(connection, found.source, number, some)
            record_within(
                connection,
                store.user,
                Action.CHANGED,
                _remaining(connection, some),
                f"took back import {number}",
            )
    with store.writing() as connection:
        holders = _holders(connection, found.source, number)
        connection.execute(retractions.delete().where(retractions.c.file_key.in_(_files_of(number))))
        for some in a_few_at_a_time(holders):
            rebuild(connection, found.source, some)
    follow_aliases(store, found.source)
    with store.writing() as connection:
        connection.execute(import_files.delete().filter_by(import_key=number))
        taken = {"taken_back_by": store.user, "taken_back_at": utc_now(), "name": None}
        connection.execute(imports.update().filter_by(key=number).values(taken))
        record_within(connection, store.user, Action.CHANGED, [None], f"took back import {number}")
    progress("Taking the import back", len(keys), len(keys))


def _standing(store: Store, number: int) -> Import:
    found = find_import(store, number)
    if found.taken_back_at:
        raise ChronotaleError(f"Import {number} has been taken back already.")
    return found


def _files_of(number: int) -> sa.Select[int]:
    return sa.select(import_files.c.key).where(import_files.c.import_key == number)


def _patients_of(connection: sa.Connection, number: int) -> list[int]:
    named = (
        sa.select(table.c.patient_key).where(table.c.file_key.in_(_files_of(number)))
        for table in (*VERSIONS.values(), retractions, repeats)
    )
    return sorted(key for key in connection.scalars(sa.union(*named)) if key is not None)


def _holders(connection: sa.Connection, source: str, number: int) -> set[int]:
    """The patients who have an id that the import withdrew without naming them."""
    ids = sa.select(retractions.c.id).where(retractions.c.file_key.in_(_files_of(number)))
    holders = (
        sa.select(table.c.patient_key).join(patients).where(patients.c.source == source, table.c.id.in_(ids))
        for table in VERSIONS.values()
    )
    return set(connection.scalars(sa.union(*holders)))


def _remaining(connection: sa.Connection, keys: Collection[int]) -> list[int]:
    return list(connection.scalars(sa.select(patients.c.key).where(patients.c.key.in_(keys))))


def _fates(
    connection: sa.Connection, kind: str, number: int, keys: Collection[int]
) -> tuple[list[int], pl.DataFrame]:
    """The keys of the import's rows that no other gave, and the first repeat of each of the rest."""
    table = VERSIONS[kind]
    query = sa.select(table.c.key).where(
        table.c.patient_key.in_(keys), table.c.file_key.in_(_files_of(number))
    )
    rows = select_frame(connection, query)
    others = repeats_of(connection, kind, keys, repeats.c.file_key.not_in(_files_of(number)))
    heirs = others.join(rows, "key", "semi").sort("file_key", "row").unique("key", keep="first")
    return rows.join(heirs, "key", "anti")["key"].to_list(), heirs.select("key", *ORIGIN_COLUMNS)


def _remove(connection: sa.Connection, source: str, number: int, keys: list[int]) -> None:
    lock_source(connection, source)
    others = {other for kind in VERSIONS for _, _, other in moved_records(connection, source, kind, keys)}
    used = codes_of(connection, keys)
    for kind, table in VERSIONS.items():
        lost, heirs = _fates(connection, kind, number, keys)
        update_rows(connection, table, heirs.to_dicts())
        for some in a_few_at_a_time(lost):
            connection.execute(table.delete().where(table.c.key.in_(some)))
    for table in (retractions, repeats):
        connection.execute(
            table.delete().where(table.c.patient_key.in_(keys), table.c.file_key.in_(_files_of(number)))
        )
    rebuild(connection, source, {*keys, *others})
    delete_unused_codes(connection, used)
