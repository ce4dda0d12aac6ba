"""Queries on earlier imports, which a new import uses to detect repeats and clashes."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from chronotale.db.loading.batches import SCHEMAS, RecordBatch
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.loading.loader import Loader
from chronotale.db.store import Store
from chronotale.db.tables.records import encounters, patients, sources

_IDS_A_QUERY = 900


def origin_of(store: Store, source: str) -> str | None:
    with store.reading() as connection:
        origin: str | None = connection.scalar(sa.select(sources.c.origin).where(sources.c.name == source))
        return origin


def sources_with(store: Store, ids: Sequence[str]) -> set[str]:
    with store.reading() as connection:
        return set(connection.scalars(sa.select(patients.c.source).where(patients.c.id.in_(ids)).distinct()))


def stored_stays(store: Store, source: str, ids: Sequence[str]) -> pl.DataFrame:
    names = ["id", "start", "start_precision", "end", "end_precision"]
    query = sa.select(patients.c.id, *encounters.c[*names]).join_from(encounters, patients)
    query = query.where(patients.c.source == source)
    with store.reading() as connection:
        rows = [
            tuple(row)
            for first in range(0, len(ids), _IDS_A_QUERY)
            for row in connection.execute(query.where(patients.c.id.in_(ids[first : first + _IDS_A_QUERY])))
        ]
    return pl.DataFrame(
        rows, {name: SCHEMAS["encounters"][name] for name in ["patient_id", *names]}, orient="row"
    )


def dry_run(store: Store, source: str, portion: RecordBatch) -> LoadCounts:
    """What adding the portion would do."""
    with store.writing() as connection:
        counts = Loader(source).add(connection, portion)
        connection.rollback()
    return counts
