"""Adds what a portion of an import says of one kind of record: new versions, repeats and retractions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl
import sqlalchemy as sa
from polars import col

from chronotale.db.bulk import a_few_at_a_time, insert_frame, select_frame, update_rows
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.loading.repeats import add_repeats
from chronotale.db.loading.settling import CAN_COME_LATE, first_exports, settle
from chronotale.db.loading.statements import ORIGIN_COLUMNS, moved_records, withdrawn_by_id
from chronotale.db.tables.imports import retractions
from chronotale.db.tables.records import VERSIONS, patients
from chronotale.db.versions import Identity, files_by_key

WHOSE = ["patient_key", "filed_under"]
IDENTITY = ["patient_key", "id"]


@dataclass
class Ledger:
    connection: sa.Connection
    source: str
    newest: datetime | None  # in the import
    stand_in: datetime | None  # for that, if it has no time at all
    counts: LoadCounts
    corrected_at: datetime | None = None  # stands in for new versions, if the import holds only corrections
    old: list[int] = field(default_factory=list)  # the keys of the patients who were there before
    changed: set[int] = field(default_factory=set)  # the keys of those whose record is now another

    def stored(self, kind: str, patient_keys: Sequence[int] | None = None) -> pl.DataFrame:
        table = VERSIONS[kind]
        theirs = table.c.patient_key.in_(self.old if patient_keys is None else patient_keys)
        return select_frame(self.connection, table.select().where(theirs).order_by(table.c.key))

    def add(self, kind: str, rows: pl.DataFrame, stored: pl.DataFrame, same: Sequence[str]) -> pl.DataFrame:
        """Rows have the `key` of the stored row that they repeat. They come back with whether each is `new`.

        Among those with an id, rows that agree in the columns `same` are one version.
        """
        keys = rows["patient_key"].drop_nulls().unique().to_list()
        has_ids = rows["id"].count() > 0
        watched = first_exports(self.connection, kind, self.old) if has_ids and kind in CAN_COME_LATE else {}
        gone, rows = rows.filter("withdrawn"), rows.filter(~col("withdrawn"))
        if self.corrected_at and kind in CAN_COME_LATE:
            follows = col("key").is_null() & col("id").is_in(stored["id"].drop_nulls().implode())
            rows = self._as_corrections(rows, follows)
        gone = self._retract(kind, gone)
        rows = self._insert(kind, rows, [*WHOSE, "id", *same])
        repeated = self._claimed(kind, rows.filter(~col("new")), stored)
        add_repeats(self.connection, kind, repeated)
        self.changed.update(rows.filter("new")["patient_key"].unique())
        if has_ids:
            doubtful = _in_doubt(rows, stored) | self._late(rows, stored, watched)
            doubtful |= self._contested(kind, keys, pl.concat([rows.select(IDENTITY), gone.select(IDENTITY)]))
            self._settle(kind, doubtful, stored, gone.filter("new").select(IDENTITY).rows())
        return pl.concat([rows, gone.select(rows.columns)]) if gone.height else rows

    def _stamped(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(col("changed").fill_null(self.stand_in)) if self.stand_in else rows

    def _as_corrections(self, rows: pl.DataFrame, chosen: pl.Expr) -> pl.DataFrame:
        return rows.with_columns(col("changed").fill_null(pl.when(chosen).then(self.corrected_at)))

    def _insert(self, kind: str, rows: pl.DataFrame, version: list[str]) -> pl.DataFrame:
        table, new = VERSIONS[kind], col("key").is_null()
        if rows["id"].count():
            new &= col("id").is_null() | pl.struct(version).is_first_distinct()
        rows = rows.with_columns(new=new)
        # In this order a patient's rows lie together on the disk, and the index only grows at its end.
        fresh = rows.filter("new").sort("patient_key", maintain_order=True)
        insert_frame(self.connection, table, self._stamped(fresh))
        twice = ~col("new") & col("key").is_null()
        if patient_keys := rows.filter(twice)["patient_key"].unique().to_list():
            on = [name for name in version if name in table.c]
            again = paired(rows.filter(twice), self.stored(kind, patient_keys).reverse(), on)
            rows = pl.concat([rows.filter(~twice), again])
        return rows

    def _retract(self, kind: str, gone: pl.DataFrame) -> pl.DataFrame:
        if gone.is_empty():
            return gone.with_columns(new=False)
        query = sa.select(*retractions.c[*IDENTITY]).where(retractions.c.kind == kind)
        query = query.where(retractions.c.patient_key.is_not(None) | withdrawn_by_id(self.source, kind))
        seen = pl.concat(
            select_frame(self.connection, query.where(retractions.c.id.in_(some)))
            for some in a_few_at_a_time(gone["id"].unique())
        )
        seen = seen.unique().with_columns(new=False)
        gone = gone.join(seen, IDENTITY, "left", nulls_equal=True, maintain_order="left")
        if self.corrected_at:
            gone = self._as_corrections(gone, col("new").is_null())
        insert_frame(self.connection, retractions, self._stamped(gone).with_columns(kind=pl.lit(kind)))
        return gone.with_columns(col("new").fill_null(pl.struct(IDENTITY).is_first_distinct()))

    def _claimed(self, kind: str, repeated: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
        """A row whose file was not kept takes this one's, and counts as repeated by the earlier import."""
        repeated = repeated.select(*WHOSE, "key", *ORIGIN_COLUMNS)
        unsourced = stored.filter(self.unsourced(stored)).join(repeated, "key", "semi")
        if unsourced.is_empty():
            return repeated
        claims = col("key").is_in(unsourced["key"].implode()) & col("key").is_first_distinct()
        update_rows(self.connection, VERSIONS[kind], repeated.filter(claims).drop(WHOSE).to_dicts())
        return pl.concat([repeated.filter(~claims), unsourced.select(repeated.columns)])

    def unsourced(self, stored: pl.DataFrame) -> pl.Expr:
        """Holds for the rows that were stored before imports were recorded."""
        files = files_by_key(self.connection, stored["file_key"].unique())
        return col("file_key").is_in([key for key, file in files.items() if not file.recorded])

    def _late(self, rows: pl.DataFrame, stored: pl.DataFrame, watched: dict[int, datetime]) -> set[Identity]:
        """Those that may have come later than an export which lacked them."""
        if not watched:
            return set()
        earlier = [key for key, first in watched.items() if self.newest and self.newest < first]
        dated = col("changed").is_not_null() & col("id").is_not_null()
        return {
            *rows.filter(dated, "new", col("patient_key").is_in(list(watched))).select(IDENTITY).rows(),
            *stored.filter(dated, col("patient_key").is_in(earlier)).select(IDENTITY).rows(),
        }

    def _contested(self, kind: str, keys: list[int], named: pl.DataFrame) -> set[Identity]:
        """Those of the named records that were ever withdrawn, or given to another patient."""
        table, execute = VERSIONS[kind], self.connection.execute
        withdrawn = sa.select(*retractions.c[*IDENTITY]).where(retractions.c.kind == kind)
        found = {(key, id_) for key, id_ in execute(withdrawn.where(retractions.c.patient_key.in_(keys)))}
        found |= {(key, id_) for id_, key, _ in moved_records(self.connection, self.source, kind, keys)}
        holders = sa.select(*table.c[*IDENTITY])
        by_id = sa.select(retractions.c.id).where(withdrawn_by_id(self.source, kind))
        if self.connection.scalar(by_id.limit(1)):
            theirs = holders.where(table.c.patient_key.in_(keys), table.c.id.in_(by_id))
            found |= {(key, id_) for key, id_ in execute(theirs)}
        found = found and found & set(named.rows())
        holders = holders.join(patients).where(patients.c.source == self.source)
        for some in a_few_at_a_time(named.filter(col("patient_key").is_null())["id"].unique()):
            found |= {(key, id_) for key, id_ in execute(holders.where(table.c.id.in_(some)))}
        return found

    def _settle(
        self, kind: str, doubtful: set[Identity], stored: pl.DataFrame, retracted: list[Identity]
    ) -> None:
        fallen: dict[int, Identity] = {}
        for some in a_few_at_a_time(sorted({key for key, _ in doubtful})):
            settled = settle(self.connection, self.source, kind, set(some), doubtful)
            self.changed |= settled.changed
            fallen |= settled.superseded
        if (
            doubtful and kind in CAN_COME_LATE
        ):  # the versions of a patient or a stay add up, and replace nothing
            was_there = fallen.keys() & set(stored["key"])
            kept = set(
                stored.filter(~col("superseded"), ~col("key").is_in(was_there)).select(IDENTITY).rows()
            )
            too_old = {*retracted, *(identity for key, identity in fallen.items() if key not in was_there)}
            self.counts.superseded += len(was_there)
            self.counts.outdated += len(too_old & kept)


def paired(rows: pl.DataFrame, stored: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
    """A row that has no `key` yet gets that of the first stored row which agrees with it in these columns."""
    if stored.is_empty():
        return rows
    found = stored.select(*(col(name).cast(rows[name].dtype) for name in on), found="key")
    both = rows.join(found.unique(on, keep="first"), on, "left", nulls_equal=True, maintain_order="left")
    return both.with_columns(key=pl.coalesce("key", "found")).drop("found")


def _in_doubt(rows: pl.DataFrame, stored: pl.DataFrame) -> set[Identity]:
    """All but the records that have one version, which is either new or given again whole."""
    told = (
        rows.drop_nulls("id")
        .group_by(IDENTITY)
        .agg(
            statements=pl.struct(ORIGIN_COLUMNS).n_unique(),
            parts=pl.len(),
            repeats=col("key").drop_nulls().n_unique(),
            changed=col("changed").min(),
        )
    )
    held = (
        stored.drop_nulls("id")
        .group_by(IDENTITY)
        .agg(held=pl.len(), superseded=col("superseded").any(), was=col("changed").min())
    )
    whole = (col("repeats") == col("parts")) & (col("repeats") == col("held")) & ~col("superseded")
    earlier = (col("changed") < col("was")).fill_null(False) | (
        col("changed").is_null() != col("was").is_null()
    )
    plain = (col("statements") == 1) & (col("held").is_null() | (whole & ~earlier))
    return set(told.join(held, IDENTITY, "left").filter(~plain).select(IDENTITY).rows())
