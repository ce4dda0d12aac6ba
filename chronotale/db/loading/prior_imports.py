"""Queries on earlier imports, which a new import uses to detect repeats and clashes."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from chronotale.db.bulk import a_few_at_a_time
from chronotale.db.loading.batches import SCHEMAS, RecordBatch
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.loading.loader import Loader
from chronotale.db.store import Store
from chronotale.db.tables.imports import sources
from chronotale.db.tables.records import encounters, patients


def origin_of(store: Store, source: str) -> str | None:
    return _about(store, source, sources.c.origin)


def zone_of(store: Store, source: str) -> str | None:
    return _about(store, source, sources.c.zone)


def _about(store: Store, source: str, column: sa.Column[str]) -> str | None:
    with store.reading() as connection:
        return connection.scalar(sa.select(column).where(sources.c.name == source))


def sources_with(store: Store, ids: Sequence[str]) -> set[str]:
    with store.reading() as connection:
        return set(connection.scalars(sa.select(patients.c.source).where(patients.c.id.in_(ids)).distinct()))


def alike_but_for_zeros(store: Store, source: str) -> int:
    """How many numbers name several patients once their leading zeros are dropped.

    The id of a patient who has an MRN is not compared with MRNs, since the two are numbered apart.
    """

    def count(number: sa.ColumnElement[str]) -> sa.Select[int]:
        bare = sa.func.ltrim(number, sa.literal_column("'0'"))
        alike = sa.select(bare).where(patients.c.source == source).group_by(bare)
        alike = alike.having(sa.func.min(number) != sa.func.max(number))
        return sa.select(sa.func.count()).select_from(alike.subquery())

    with store.reading() as connection:
        numbers = (patients.c.id, sa.func.coalesce(patients.c.mrn, patients.c.id))
        return max(connection.execute(count(number)).scalar_one() for number in numbers)


def stored_stays(store: Store, source: str, ids: Sequence[str]) -> pl.DataFrame:
    names = ["id", "start", "start_precision", "end", "end_precision"]
    query = sa.select(patients.c.id, *encounters.c[*names]).join_from(encounters, patients)
    query = query.where(patients.c.source == source)
    with store.reading() as connection:
        rows = [
            tuple(row)
            for some in a_few_at_a_time(ids)
            for row in connection.execute(query.where(patients.c.id.in_(some)))
        ]
    return pl.DataFrame(
        rows, {name: SCHEMAS["encounters"][name] for name in ["patient_id", *names]}, orient="row"
    )


def dry_run(store: Store, loader: Loader, portion: RecordBatch) -> LoadCounts:
    """What adding the portion would do. The loader is of no further use."""
    with store.writing() as connection:
        counts = loader.add(connection, portion)
        connection.rollback()
    return counts
