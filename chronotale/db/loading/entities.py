"""Stores the records that have ids: patients, encounters and notes.

A record whose id is there already fills in what was blank or vague, and overwrites nothing.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import itemgetter
from typing import Any

import polars as pl
import sqlalchemy as sa

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import EncounterKind
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import LoadCounts, Reject
from chronotale.db.tables.records import encounters, notes, patients

RowValues = dict[str, Any]

_IDENTIFYING = {"sex": "sex", "born": "date of birth", "start": "start"}


def patient_rows(connection: sa.Connection, source: str, ids: Iterable[str]) -> dict[str, RowValues]:
    query = patients.select().where(patients.c.source == source, patients.c.id.in_(list(ids)))
    return {row["id"]: dict(row) for row in connection.execute(query).mappings()}


def add_patients(
    connection: sa.Connection, source: str, batch: RecordBatch, counts: LoadCounts
) -> tuple[dict[str, int], list[int]]:
    """The key of every patient whom the batch names, and the keys of those who were there before."""
    ids = batch.patient_ids().unique(maintain_order=True).to_list()
    old = patient_rows(connection, source, ids)
    rows = _own_rows_first(batch.patients).rename({"patient_id": "id"}).to_dicts()
    new = _merge(connection, patients, old, rows, itemgetter("id"), counts)
    counts.unlisted_patients += len(set(ids) - old.keys() - {row["id"] for row in rows if row["table"]})
    fresh = [new.get(id_, {}) | {"id": id_, "source": source} for id_ in ids if id_ not in old]
    counts.new_patients += len(fresh)
    _insert(connection, patients, fresh, synthetic=False)
    mine = sa.select(patients.c.id, patients.c.key).where(patients.c.source == source, patients.c.id.in_(ids))
    return dict(connection.execute(mine).all()), [row["key"] for row in old.values()]


def add_encounters(
    connection: sa.Connection, frame: pl.DataFrame, old: list[int], counts: LoadCounts
) -> None:
    identify = itemgetter("patient_key", "id")
    for patient_key, stay in frame.filter("withdrawn").select("patient_key", "id").iter_rows():
        connection.execute(encounters.delete().filter_by(patient_key=patient_key, id=stay))
    frame = frame.filter(pl.col("withdrawn").ne_missing(True))
    query = encounters.select().where(encounters.c.patient_key.in_(old))
    stored = {identify(row): dict(row) for row in connection.execute(query).mappings()}
    new = _merge(connection, encounters, stored, _own_rows_first(frame).to_dicts(), identify, counts)
    _insert(connection, encounters, new.values(), kind=EncounterKind.OTHER.value, ended_in_death=False)


def add_notes(connection: sa.Connection, frame: pl.DataFrame, old: list[int], counts: LoadCounts) -> None:
    """Other text under the same id is a new version. So is a withdrawal, of a note that is there."""
    identify = itemgetter("patient_key", "id", "text")
    query = notes.select().where(notes.c.patient_key.in_(old))
    stored = {identify(row): dict(row) for row in connection.execute(query).mappings()}
    versions = Counter(identity[:2] for identity in stored)
    rows = [row for row in frame.to_dicts() if not row["withdrawn"] or identify(row)[:2] in versions]
    new = _merge(connection, notes, stored, rows, identify, counts)
    for row in new.values():
        note = identify(row)[:2]
        versions[note] += 1
        row["version"] = versions[note]
        counts.revised_notes += row["version"] > 1
    _insert(connection, notes, new.values())


def contradiction(known: Mapping[str, Any], row: Mapping[str, Any]) -> str | None:
    """What shows that two records with one id are not of the same patient or stay."""
    for name, words in _IDENTIFYING.items():
        if known.get(name) is None or row.get(name) is None:
            continue
        if f"{name}_precision" not in row:
            if known[name] != row[name]:
                return words
        elif not _moment(known, name).interval.overlaps(_moment(row, name).interval):
            return words
    return None


def _own_rows_first(frame: pl.DataFrame) -> pl.DataFrame:
    """What other tables say of a record in passing comes after its own row, and only once."""
    passing = frame.filter(pl.col("table").is_null()).with_columns(pl.col("file", "row").first())
    return pl.concat([frame.drop_nulls("table"), passing.unique(maintain_order=True)])


def _merge(
    connection: sa.Connection,
    table: sa.Table,
    stored: Mapping[Any, RowValues],
    rows: Iterable[RowValues],
    identify: Callable[[RowValues], Hashable],
    counts: LoadCounts,
) -> dict[Hashable, RowValues]:
    """Complete the stored rows, and return the ones that are new."""
    new: dict[Hashable, RowValues] = {}
    for row in rows:
        identity = identify(row)
        known = stored.get(identity) or new.setdefault(identity, row)
        if known is row:
            counts.count(row["table"], added=True)
        elif "row" in row and (differs := contradiction(known, row)):
            if row["table"]:
                reason = f"an earlier record with this id has another {differs}, and was kept"
                counts.rejected.append(Reject(row["table"], row["file"], row["row"], reason))
        else:
            additions = _additions(table, known, row)
            counts.count(row["table"], added=bool(additions))
            known |= additions
            if additions and "key" in known:
                connection.execute(table.update().where(table.c.key == known["key"]).values(additions))
    return new


def _additions(table: sa.Table, known: RowValues, row: RowValues) -> RowValues:
    additions: RowValues = {}
    for name, value in row.items():
        if not value or name not in table.c or name.endswith("_precision") or name == "id":
            continue
        precision = f"{name}_precision"
        if precision in row:
            if not known[name] or _narrows(_moment(row, name), _moment(known, name)):
                additions |= {name: value, precision: row[precision]}
        elif not known[name] or (name == "followed_until" and value > known[name]):
            additions[name] = value
    return additions


def _narrows(moment: Moment, other: Moment) -> bool:
    return moment.start in other.interval and moment.end - moment.start < other.end - other.start


def _moment(row: Mapping[str, Any], name: str) -> Moment:
    return Moment(row[name], Precision(row[f"{name}_precision"]))


def _insert(
    connection: sa.Connection, table: sa.Table, rows: Iterable[RowValues], **defaults: object
) -> None:
    names = [column.name for column in table.c if not column.primary_key]
    values = [{n: defaults.get(n) if row.get(n) is None else row[n] for n in names} for row in rows]
    if values:
        connection.execute(table.insert(), values)
