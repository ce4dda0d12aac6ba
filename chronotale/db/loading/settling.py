"""Works out anew which version of each record is current, and stores from when until when each one stood.

Such a stretch of time is a spell. A row that has always stood has none stored. The rules are in
docs/changing-records.md.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from chronotale.core.versions import ALWAYS, Spell, Statement, in_order, spells
from chronotale.db.bulk import update_rows
from chronotale.db.loading.statements import Gathered, StoredRow, gather
from chronotale.db.tables import imports as tables
from chronotale.db.tables.imports import import_files, imports, repeats
from chronotale.db.tables.records import VERSIONS
from chronotale.db.versions import Identity, spells_of

CAN_COME_LATE = ("events", "notes")

_ONE_EXPORT = timedelta(days=1)  # its files may be imported one by one

_Spells = list[tuple[int, Spell]]  # of one record, each with the key of the row that stood


@dataclass(frozen=True)
class Settled:
    changed: set[int]  # the keys of the patients for whom anything has changed
    superseded: dict[int, Identity]  # by the keys of the rows that were current and no longer are


def settle(
    connection: sa.Connection,
    source: str,
    kind: str,
    patient_keys: Collection[int],
    identities: Collection[Identity] | None = None,
) -> Settled:
    """Updates the spells and the `superseded` flags of these records, or else of all these patients'."""
    gathered = gather(connection, source, kind, patient_keys, identities)
    exported = first_exports(connection, kind, gathered.patient_keys) if kind in CAN_COME_LATE else {}
    found = {
        (patient, id_): _spells(statements, exported.get(patient))
        for (patient, id_), statements in gathered.statements.items()
    }
    current = {key for own in found.values() for key, spell in own if spell.until is None}
    flagged = _store_flags(connection, kind, gathered.rows, current)
    retimed = _store_spells(connection, kind, gathered, found)
    return Settled(
        changed={gathered.rows[key].patient_key for key in (*flagged, *retimed)},
        superseded={key: gathered.rows[key].identity for key in flagged if key not in current},
    )


def first_exports(connection: sa.Connection, kind: str, patient_keys: Collection[int]) -> dict[int, datetime]:
    """For each patient, the newest time in the earliest export that had such records of theirs."""
    table = VERSIONS[kind]
    files = sa.union(
        sa.select(*table.c["patient_key", "file_key"]).where(table.c.patient_key.in_(patient_keys)),
        sa.select(*repeats.c["patient_key", "file_key"]).where(
            repeats.c.patient_key.in_(patient_keys), repeats.c.kind == kind
        ),
    ).subquery()
    query = sa.select(files.c.patient_key, sa.func.min(imports.c.newest)).group_by(files.c.patient_key)
    query = query.select_from(files.join(import_files, import_files.c.key == files.c.file_key).join(imports))
    return {key: newest for key, newest in connection.execute(query) if newest}


def _spells(statements: list[Statement], first_export: datetime | None) -> _Spells:
    statements = in_order(statements)
    first = statements[0]
    if first.stated and first_export and first.changed > first_export + _ONE_EXPORT:
        # An earlier export lacked this record, so it was unknown until it came, even if it is backdated.
        # An empty statement before its first makes its spell begin only then.
        statements.insert(0, first._replace(parts=frozenset()))
    return spells(statements)


def _store_flags(
    connection: sa.Connection, kind: str, rows: Mapping[int, StoredRow], current: Collection[int]
) -> list[int]:
    """Returns the keys of the rows whose flag was wrong."""
    wrong = [key for key, row in rows.items() if row.superseded != (key not in current)]
    update_rows(connection, VERSIONS[kind], [{"key": key, "superseded": key not in current} for key in wrong])
    return wrong


def _store_spells(
    connection: sa.Connection, kind: str, gathered: Gathered, found: Mapping[Identity, _Spells]
) -> list[int]:
    """Rewrites those of each record for which they differ, and returns the keys of the rows concerned."""
    rows, stored = gathered.rows, defaultdict(list)
    for key, spell in spells_of(connection, kind, gathered.patient_keys):
        if key in rows:
            stored[rows[key].identity].append((key, spell))
    stale: _Spells = []
    fresh: _Spells = []
    for identity, own in found.items():
        to_store = [(key, spell) for key, spell in own if spell != ALWAYS]
        if to_store != stored[identity]:
            stale += stored[identity]
            fresh += to_store
    columns = tables.spells.c
    if stale:
        of_a_row = (columns.patient_key == sa.bindparam("patient")) & (columns.row_key == sa.bindparam("row"))
        connection.execute(
            tables.spells.delete().where(of_a_row, columns.kind == kind),
            [{"patient": rows[key].patient_key, "row": key} for key, _ in stale],
        )
    if fresh:
        connection.execute(
            tables.spells.insert().values(kind=kind),
            [{"patient_key": rows[key].patient_key, "row_key": key, **own._asdict()} for key, own in fresh],
        )
    return [key for key, _ in stale + fresh]
