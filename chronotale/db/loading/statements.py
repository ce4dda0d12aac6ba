"""Gathers all that the imports have said of each record, as statements.

An import says something of a record by a row that was stored, by a repeat of a row that was stored already,
or by a retraction, which withdraws the record. A `kind` is a key of `VERSIONS`, such as "events" or "notes".
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from chronotale.core.versions import Statement
from chronotale.db.bulk import a_few_at_a_time, select_frame
from chronotale.db.loading.repeats import repeats_of
from chronotale.db.tables.imports import import_files, imports, retractions
from chronotale.db.tables.records import VERSIONS, patients
from chronotale.db.versions import Identity, ImportedFile, files_by_key

# Two files may both number their records from 1, so an id under another patient is the same record
# only if these agree too.
_SAME_IF_MOVED = {"encounters": ["start"], "events": ["time", "code_key"], "notes": ["note_time", "text"]}


class _Origin(NamedTuple):
    """A row of a file, with the source's time of change and version number if it gave them."""

    file_key: int
    row: int | None
    changed: datetime | None
    revision: int | None


ORIGIN_COLUMNS = list(_Origin._fields)
_RETRACTIONS = sa.select(*retractions.c["patient_key", "id", *ORIGIN_COLUMNS])


class _Imported(NamedTuple):
    origin: _Origin
    key: int | None  # of the stored row that it gave. None for a retraction
    is_repeat: bool = False


class StoredRow(NamedTuple):
    identity: Identity
    patient_key: int
    superseded: bool


@dataclass(frozen=True)
class Gathered:
    patient_keys: set[int]  # those that were asked for, and those that a record of theirs moved to or from
    rows: dict[int, StoredRow]  # by key
    statements: dict[Identity, list[Statement]]


def gather(
    connection: sa.Connection,
    source: str,
    kind: str,
    patient_keys: Collection[int],
    identities: Collection[Identity] | None,
) -> Gathered:
    """For the records with these identities, or else for all of these patients' records that have an id."""
    table, shared = VERSIONS[kind], _shared_identities(connection, source, kind, patient_keys)
    everyone = {*patient_keys, *(patient for patient, _ in shared)}
    wanted = {shared.get(each, each) for each in identities or ()}
    query = sa.select(*table.c["key", "patient_key", "id", "superseded", *ORIGIN_COLUMNS])
    stored = select_frame(connection, query.where(table.c.patient_key.in_(everyone), table.c.id.is_not(None)))
    rows, imported = {}, defaultdict(list)
    for key, patient, id_, superseded, *origin in stored.iter_rows():
        identity = shared.get((patient, id_), (patient, id_))
        is_theirs = patient in patient_keys or (patient, id_) in shared
        if identity in wanted or (identities is None and is_theirs):
            rows[key] = StoredRow(identity, patient, superseded)
            imported[identity].append(_Imported(_Origin(*origin), key))
    repeated = repeats_of(connection, kind, everyone).filter(pl.col("key").is_in(list(rows)))
    for key, *origin in repeated.select("key", *ORIGIN_COLUMNS).iter_rows():
        imported[rows[key].identity].append(_Imported(_Origin(*origin), key, is_repeat=True))
    for identity, retraction in _retractions(connection, kind, everyone):
        if own := imported.get(shared.get(identity, identity)):
            own.append(retraction)
    for identity, retraction in _retractions_by_id(connection, source, kind, list(imported)):
        imported[identity].append(retraction)

    files = files_by_key(connection, (each.origin.file_key for own in imported.values() for each in own))
    statements = {identity: list(_statements(kind, own, files)) for identity, own in imported.items()}
    return Gathered(everyone, rows, statements)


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


def withdrawn_by_id(source: str, kind: str) -> sa.ColumnElement[bool]:
    """Holds for the source's retractions that name no patient."""
    its_files = sa.select(import_files.c.key).join(imports).where(imports.c.source == source)
    return (
        (retractions.c.kind == kind)
        & retractions.c.patient_key.is_(None)
        & retractions.c.file_key.in_(its_files)
    )


def _shared_identities(
    connection: sa.Connection, source: str, kind: str, patient_keys: Collection[int]
) -> dict[Identity, Identity]:
    """A record that has moved has an identity under each patient. The lowest stands for them all."""
    holders: dict[Identity, set[int]] = defaultdict(set)
    for id_, one, other in moved_records(connection, source, kind, patient_keys):
        holders[one, id_] |= {one, other}
    return {(patient, id_): (min(own), id_) for (_, id_), own in holders.items() for patient in own}


def _retractions(
    connection: sa.Connection, kind: str, patient_keys: Collection[int]
) -> Iterator[tuple[Identity, _Imported]]:
    query = _RETRACTIONS.where(retractions.c.patient_key.in_(patient_keys), retractions.c.kind == kind)
    for patient, id_, *origin in connection.execute(query):
        yield (patient, id_), _Imported(_Origin(*origin), None)


def _retractions_by_id(
    connection: sa.Connection, source: str, kind: str, identities: Sequence[Identity]
) -> Iterator[tuple[Identity, _Imported]]:
    """One that names no patient counts for each of these identities that has its id."""
    if not connection.scalar(sa.select(sa.exists().where(withdrawn_by_id(source, kind)))):
        return
    patients_of = defaultdict(list)
    for patient, id_ in identities:
        patients_of[id_].append(patient)
    for some in a_few_at_a_time(patients_of):
        query = _RETRACTIONS.where(withdrawn_by_id(source, kind), retractions.c.id.in_(some))
        for _, id_, *origin in connection.execute(query):
            for patient in patients_of[id_]:
                yield (patient, id_), _Imported(_Origin(*origin), None)


def _statements(
    kind: str, imported: Sequence[_Imported], files: Mapping[int, ImportedFile]
) -> Iterator[Statement]:
    """One row of a file can give several events, as a blood pressure does. They make one statement."""
    parts: dict[tuple[_Origin, bool, int], set[int | None]] = defaultdict(set)
    for origin, key, is_repeat in imported:
        file = files[origin.file_key]
        can_be_dated = file.recorded and (origin.changed or file.newest)
        if is_repeat and not can_be_dated:  # nothing shows that it is the newer
            continue
        retracts = key is None
        apart = 0 if key is None or kind == "events" else key  # other kinds have a statement for each key
        parts[origin, retracts, apart].add(key)
    for (origin, retracts, apart), keys in parts.items():
        file = files[origin.file_key]
        yield Statement(
            parts=frozenset(key for key in keys if key is not None),
            changed=origin.changed or file.newest or datetime.min,
            stated=origin.changed is not None and file.recorded,
            revision=origin.revision,
            # Within one import, a retraction has the last word.
            arrival=(file.import_key, retracts, file.name or "", origin.row or 0, apart),
        )
