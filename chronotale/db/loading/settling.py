"""Works out anew which version of each record is current, and since when, from all imported rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from chronotale.core.versions import ALWAYS, Spell, Statement, in_order, spells
from chronotale.db.bulk import a_few_at_a_time, select_frame, update_rows
from chronotale.db.loading.repeats import repeats_of
from chronotale.db.tables import imports as tables
from chronotale.db.tables.imports import import_files, imports, repeats, retractions
from chronotale.db.tables.records import VERSIONS, patients
from chronotale.db.versions import Identity, ImportedFile, files_by_key, spells_of

ORIGIN_COLUMNS = ["file_key", "row", "changed", "revision"]
CAN_COME_LATE = ("events", "notes")

_ONE_EXPORT = timedelta(days=1)  # its files may be imported one by one
# Ids can be a bundle's own, so one that turns up under another patient has moved only if these agree too.
_SAME_IF_MOVED = {"encounters": ["start"], "events": ["time", "code_key"], "notes": ["note_time", "text"]}


class _ImportedRow(NamedTuple):
    key: int | None  # None for a retraction
    file_key: int
    row: int | None
    changed: datetime | None
    revision: int | None
    is_repeat: bool = False


@dataclass
class Settled:
    changed: set[int] = field(default_factory=set)  # the keys of the patients whose record is now another
    superseded: dict[int, Identity] = field(
        default_factory=dict
    )  # by the keys of the rows that no longer stand


def settle(
    connection: sa.Connection,
    source: str,
    kind: str,
    patient_keys: Collection[int],
    identities: Collection[Identity] | None = None,
) -> Settled:
    """The records with these identities, or else all that these patients have."""
    table, settled = VERSIONS[kind], Settled()
    owners = _owners(connection, source, kind, patient_keys)
    everyone = {*patient_keys, *(patient for patient, _ in owners)}
    query = sa.select(*table.c["key", "patient_key", "id", "superseded", *ORIGIN_COLUMNS])
    rows = select_frame(connection, query.where(table.c.patient_key.in_(everyone), table.c.id.is_not(None)))
    wanted = None if identities is None else {owners.get(each, each) for each in identities}
    identity_of, was, imported = {}, {}, defaultdict(list)
    for key, patient, id_, superseded, *where in rows.iter_rows():
        identity = owners.get((patient, id_), (patient, id_))
        if (patient in patient_keys or (patient, id_) in owners) if wanted is None else identity in wanted:
            identity_of[key], was[key] = identity, (patient, superseded)
            imported[identity].append(_ImportedRow(key, *where))
    again = repeats_of(connection, kind, everyone).filter(pl.col("key").is_in(list(identity_of)))
    for key, *where in again.select("key", *ORIGIN_COLUMNS).iter_rows():
        imported[identity_of[key]].append(_ImportedRow(key, *where)._replace(is_repeat=True))
    _add_retractions(connection, source, kind, everyone, owners, imported)

    files = files_by_key(connection, (each.file_key for own in imported.values() for each in own))
    first_export = first_exports(connection, kind, everyone) if kind in CAN_COME_LATE else {}
    before, after = defaultdict(list), defaultdict(list)
    for key, spell in spells_of(connection, kind, everyone):
        if key in identity_of:
            before[identity_of[key]].append((key, spell))
    standing = set()
    for identity, own in imported.items():
        found = _spells(
            list(_statements(own, files, in_parts=kind == "events")), first_export.get(identity[0])
        )
        standing |= {key for key, spell in found if spell.until is None}
        after[identity] = [(key, spell) for key, spell in found if spell != ALWAYS]

    flipped = [key for key, (_, superseded) in was.items() if superseded == (key in standing)]
    update_rows(connection, table, [{"key": key, "superseded": key not in standing} for key in flipped])
    moved = [identity for identity in imported if before[identity] != after[identity]]
    stale = [{"patient": was[key][0], "row": key} for identity in moved for key, _ in before[identity]]
    fresh = [
        {"patient_key": was[key][0], "kind": kind, "row_key": key, **spell._asdict()}
        for identity in moved
        for key, spell in after[identity]
    ]
    _replace_spells(connection, kind, stale, fresh)
    settled.superseded = {key: identity_of[key] for key in flipped if key not in standing}
    settled.changed = {was[key][0] for key in flipped}
    settled.changed |= {was[key][0] for identity in moved for key, _ in before[identity] + after[identity]}
    return settled


def moved_records(
    connection: sa.Connection, source: str, kind: str, patient_keys: Collection[int]
) -> list[tuple[str, int, int]]:
    """Ids that the source gave to one of these patients and, at another time of change, to someone else."""
    if kind not in _SAME_IF_MOVED:
        return []
    ours, theirs = VERSIONS[kind], VERSIONS[kind].alias()
    its_source = sa.select(patients.c.source).where(patients.c.key == theirs.c.patient_key).scalar_subquery()
    query = sa.select(ours.c.id, ours.c.patient_key, theirs.c.patient_key).where(
        ours.c.patient_key.in_(patient_keys),
        ours.c.changed.is_not(None),
        theirs.c.id == ours.c.id,
        *(theirs.c[name] == ours.c[name] for name in _SAME_IF_MOVED[kind]),
        theirs.c.patient_key != ours.c.patient_key,
        theirs.c.changed != ours.c.changed,
        its_source == source,
    )
    return [(id_, one, other) for id_, one, other in connection.execute(query.distinct())]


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


def withdrawn_by_id(source: str, kind: str) -> sa.ColumnElement[bool]:
    """Holds for the source's retractions that name no patient."""
    its_files = sa.select(import_files.c.key).join(imports).where(imports.c.source == source)
    return (
        (retractions.c.kind == kind)
        & retractions.c.patient_key.is_(None)
        & retractions.c.file_key.in_(its_files)
    )


def _owners(
    connection: sa.Connection, source: str, kind: str, patient_keys: Collection[int]
) -> dict[Identity, Identity]:
    """A record that has moved between patients is settled as one."""
    holders: dict[Identity, set[int]] = defaultdict(set)
    for id_, one, other in moved_records(connection, source, kind, patient_keys):
        holders[one, id_] |= {one, other}
    return {(patient, id_): (min(own), id_) for (_, id_), own in holders.items() for patient in own}


def _add_retractions(
    connection: sa.Connection,
    source: str,
    kind: str,
    patient_keys: Collection[int],
    owners: Mapping[Identity, Identity],
    imported: dict[Identity, list[_ImportedRow]],
) -> None:
    query = sa.select(*retractions.c["patient_key", "id", *ORIGIN_COLUMNS])
    named = query.where(retractions.c.patient_key.in_(patient_keys), retractions.c.kind == kind)
    for patient, id_, *where in connection.execute(named):
        if own := imported.get(owners.get((patient, id_), (patient, id_))):
            own.append(_ImportedRow(None, *where))
    if connection.scalar(sa.select(sa.exists().where(withdrawn_by_id(source, kind)))):
        by_id = defaultdict(list)
        for (_, id_), own in imported.items():
            by_id[id_].append(own)
        for some in a_few_at_a_time(by_id):
            unnamed = query.where(withdrawn_by_id(source, kind), retractions.c.id.in_(some))
            for _, id_, *where in connection.execute(unnamed):
                for own in by_id[id_]:
                    own.append(_ImportedRow(None, *where))


def _statements(
    imported: Sequence[_ImportedRow], files: Mapping[int, ImportedFile], in_parts: bool
) -> Iterator[Statement]:
    parts: dict[tuple[_ImportedRow, bool], set[int]] = defaultdict(set)
    for each in imported:
        # A repeat with no time at all cannot show that it is the newer.
        if not each.is_repeat or (
            files[each.file_key].recorded and (each.changed or files[each.file_key].newest)
        ):
            key = None if in_parts else each.key
            row = parts[each._replace(key=key, is_repeat=False), each.key is None]
            row.update([] if each.key is None else [each.key])
    for (each, retracts), keys in parts.items():
        file = files[each.file_key]
        yield Statement(
            frozenset(keys),
            each.changed or file.newest or datetime.min,
            each.changed is not None and file.recorded,
            each.revision,
            (file.import_key, retracts, file.name or "", each.row or 0, each.key or 0),
        )


def _spells(statements: list[Statement], first_export: datetime | None) -> list[tuple[int, Spell]]:
    """A record that was changed after an export which lacked it was not known before, however dated."""
    statements = in_order(_numbered(statements))
    first = statements[0]
    if first.stated and first_export and first.changed > first_export + _ONE_EXPORT:
        statements.insert(0, first._replace(parts=frozenset()))
    return spells(statements)


def _numbered(statements: list[Statement]) -> list[Statement]:
    """One with no version number, such as a deletion, must not lose a tie in time for that alone."""
    numbers = dict(sorted((each.changed, each.revision) for each in statements if each.revision is not None))
    return [
        each._replace(revision=numbers.get(each.changed)) if each.revision is None else each
        for each in statements
    ]


def _replace_spells(
    connection: sa.Connection, kind: str, stale: list[dict[str, int]], fresh: list[dict[str, Any]]
) -> None:
    columns = tables.spells.c
    if stale:
        theirs = (columns.patient_key == sa.bindparam("patient")) & (columns.row_key == sa.bindparam("row"))
        connection.execute(tables.spells.delete().where(theirs, columns.kind == kind), stale)
    if fresh:
        connection.execute(tables.spells.insert(), fresh)
