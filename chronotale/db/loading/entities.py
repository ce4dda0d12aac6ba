"""Stores patients and stays, whose versions add up: the newest that gives a field decides it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa
from polars import col

from chronotale.core.records import EncounterKind
from chronotale.db.bulk import a_few_at_a_time, insert_frame, update_rows
from chronotale.db.loading.ledger import IDENTITY, WHOSE, Ledger, paired
from chronotale.db.loading.namesakes import disagree
from chronotale.db.loading.statements import ORIGIN_COLUMNS
from chronotale.db.tables.records import VERSIONS, encounters, patient_versions, patients
from chronotale.db.versions import Identity, Row, filled_in, states_of

_STATEMENT = ["patient_id", "id", "changed", "revision"]
_NOT_CONTENT = {"key", "id", "superseded", *WHOSE, *ORIGIN_COLUMNS}
_PERSONAL = sorted({*patients.c.keys()} & {*patient_versions.c.keys()} - {"key", "id"})
_OF_A_STAY = sorted({*encounters.c.keys()} - {"key"})
_ENDS = {"patients": "died", "encounters": "end"}
_DEFAULTS = {"synthetic": False, "kind": EncounterKind.OTHER.value, "ended_in_death": False}


def patient_keys(connection: sa.Connection, source: str, ids: Iterable[str]) -> dict[str, tuple[int, str]]:
    """For each id that the source has used, the key and the id of the patient whom it now stands for."""
    query = sa.select(patient_versions.c.id, *patients.c["key", "id"]).join_from(patient_versions, patients)
    query = query.where(patients.c.source == source)
    return {
        id_: (key, own)
        for some in a_few_at_a_time(ids)
        for id_, key, own in connection.execute(query.where(patient_versions.c.id.in_(some)))
    }


def create_patients(connection: sa.Connection, source: str, ids: list[str]) -> dict[str, tuple[int, str]]:
    """Blank until their versions are added up."""
    blank = pl.DataFrame({"id": ids}, {"id": pl.String}).with_columns(source=pl.lit(source), synthetic=False)
    insert_frame(connection, patients, blank)
    query = sa.select(*patients.c["id", "key"]).where(patients.c.source == source)
    return {
        id_: (key, id_)
        for some in a_few_at_a_time(ids)
        for id_, key in connection.execute(query.where(patients.c.id.in_(some)))
    }


def add_entities(ledger: Ledger, kind: str, rows: pl.DataFrame) -> None:
    """A row counts as stored if it is not a copy of another, and its record is now not as it was."""
    gone, rows = rows.filter("withdrawn"), rows.filter(~col("withdrawn"))
    if kind == "encounters":
        rows = _with_one_start(ledger, rows)
    same = sorted({*VERSIONS[kind].c.keys()} - _NOT_CONTENT)
    stored, before, ledger.changed = ledger.stored(kind), ledger.changed, set()
    statements = paired(pl.concat([_merged(rows), gone]), stored, [*WHOSE, "id", *same])
    added = ledger.add(kind, statements, stored, same)
    altered = pl.DataFrame(
        list(add_up(ledger.connection, kind, ledger.changed)), added.select(IDENTITY).schema, orient="row"
    )
    ledger.changed = before | set(altered["patient_key"])
    ledger.counts.outdated += _overruled(added.join(altered, IDENTITY, "anti"), stored, _ENDS[kind])
    if kind == "patients":  # by the ids that named them, which may be aliases
        is_new = ~col("patient_key").is_in(ledger.old)
        altered = added.filter(is_new | col("patient_key").is_in(altered["patient_key"].implode())).select(
            IDENTITY
        )
    rows = rows.join(altered.unique().with_columns(new=True), IDENTITY, "left", maintain_order="left")
    first = pl.struct("table", *IDENTITY, *same).is_first_distinct()
    ledger.counts.count(rows.with_columns(new=col("new").fill_null(False) & first))
    ledger.counts.count(added.filter("withdrawn"))


def _overruled(unheeded: pl.DataFrame, stored: pl.DataFrame, end: str) -> int:
    """How many give a death or a discharge another time than is stored. They may be meant as corrections."""
    others = unheeded.filter("new", col("changed").is_null(), col(end).is_not_null())
    others = others.join(stored.drop_nulls(end), IDENTITY, "semi")
    return others.join(stored, [*IDENTITY, end], "anti").height


def add_up(connection: sa.Connection, kind: str, keys: Collection[int]) -> set[Identity]:
    """Bring `patients` or `encounters` up to date with their versions, and return what that altered."""
    add = _add_up_patients if kind == "patients" else _add_up_stays
    return {identity for some in a_few_at_a_time(sorted(keys)) for identity in add(connection, some)}


def _add_up_patients(connection: sa.Connection, keys: list[int]) -> list[Identity]:
    """What was filed under an alias only fills in blanks."""
    said: dict[int, dict[str, Row]] = defaultdict(dict)
    for (key, id_), states in sorted(states_of(connection, "patients", keys).items()):
        said[key][id_] = states[-1].values
    altered = {}
    for row in connection.execute(patients.select().where(patients.c.key.in_(keys))).mappings().all():
        whole = said[row["key"]].pop(row["id"], dict.fromkeys(_PERSONAL))
        for other in said[row["key"]].values():
            whole = filled_in(whole, other)
        if (values := _only(whole, _PERSONAL)) != _only(dict(row), _PERSONAL):
            altered[row["key"], row["id"]] = values | {"key": row["key"]}
    update_rows(connection, patients, list(altered.values()))
    return list(altered)


def _add_up_stays(connection: sa.Connection, keys: list[int]) -> list[Identity]:
    wanted = {
        identity: _only(states[-1].values, _OF_A_STAY)
        for identity, states in states_of(connection, "encounters", keys).items()
        if states[-1].until is None and states[-1].values["start"]
    }
    query = encounters.select().where(encounters.c.patient_key.in_(keys))
    held = {(row["patient_key"], row["id"]): dict(row) for row in connection.execute(query).mappings()}
    stale = {each: row["key"] for each, row in held.items() if _only(row, _OF_A_STAY) != wanted.get(each)}
    for some in a_few_at_a_time(stale.values()):
        connection.execute(encounters.delete().where(encounters.c.key.in_(some)))
    if fresh := {each: values for each, values in wanted.items() if each in stale or each not in held}:
        insert_frame(connection, encounters, pl.DataFrame(list(fresh.values()), infer_schema_length=None))
    return [*stale, *fresh]


def _only(row: Mapping[str, Any], names: Iterable[str]) -> Row:
    return {name: _DEFAULTS.get(name) if row[name] is None else row[name] for name in names}


def _own_rows_first(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort(col("table").is_null(), maintain_order=True)


def _with_one_start(ledger: Ledger, stays: pl.DataFrame) -> pl.DataFrame:
    """Where one export gives a stay two starts, and no time of change, they cannot both be right."""
    stays = _own_rows_first(stays).with_row_index("place")
    several = stays.filter(col("start").drop_nulls().n_unique().over(_STATEMENT) > 1)
    first: dict[tuple[object, ...], Row] = {}
    clashing = [
        row["place"]
        for row in several.iter_rows(named=True)
        if disagree(first.setdefault(tuple(row[name] for name in _STATEMENT), row), row, "start")
    ]
    clashes = col("place").is_in(clashing)
    ledger.counts.reject(
        stays.filter(clashes), "an earlier record with this id has another start, and was kept"
    )
    return stays.filter(~clashes).drop("place")


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    """One statement for all that an export says of a record. Its own row outranks what is said in passing."""
    rows = _own_rows_first(rows).unique(
        set(rows.columns) - {"file", "file_key", "row"}, keep="first", maintain_order=True
    )
    several = pl.struct(_STATEMENT).is_duplicated()
    whole: dict[tuple[object, ...], Row] = {}
    for row in rows.filter(several).iter_rows(named=True):
        identity = tuple(row[name] for name in _STATEMENT)
        whole[identity] = filled_in(whole.get(identity, row), row)
    return pl.concat([rows.filter(~several), pl.DataFrame(list(whole.values()), rows.schema)])
