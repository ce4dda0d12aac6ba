"""Reads patients' coded records as columns, for work on millions of events."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from chronotale.db.bulk import select_frame
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.tables.imports import spells
from chronotale.db.tables.records import coded_events, codes, encounters


def coded_batch(store: Store, people: Sequence[StoredPatient]) -> RecordBatch:
    """The patients, with the encounters and coded events that stand, in the order in which they were stored.

    A corrected event is `known` from its correction.
    """
    ids = {person.key: person.patient.id for person in people}
    mine = coded_events.c.patient_key.in_(ids) & ~coded_events.c.superseded
    standing = spells.c.patient_key.in_(ids) & (spells.c.kind == "events") & spells.c.until.is_(None)
    used = sa.union(*(sa.select(key).where(mine) for key in coded_events.c["code_key", "group_key"]))
    with store.reading() as connection:
        stays = _frame(connection, encounters, encounters.c.patient_key.in_(ids))
        events = _frame(connection, coded_events, mine)
        named = _frame(connection, codes, codes.c.key.in_(used))
        since = select_frame(connection, sa.select(*spells.c["row_key", "since"]).where(standing))
    groups = named.select(pl.all().name.prefix("group_"))
    events = (
        events.join(named, left_on="code_key", right_on="key", maintain_order="left")
        .join(groups, "group_key", "left", maintain_order="left")
        .join(since, left_on="key", right_on="row_key", how="left", maintain_order="left")
        .with_columns(known=pl.max_horizontal("known", "since"))
        .with_columns(lifelong=pl.col("known").is_null())
    )
    patient_id = pl.col("patient_key").replace_strict(ids, return_dtype=pl.String).alias("patient_id")
    return RecordBatch.of(
        patients=RecordBatch.of_records(person.patient for person in people).patients,
        encounters=stays.with_columns(patient_id),
        events=events.with_columns(patient_id),
    )


def _frame(connection: sa.Connection, table: sa.Table, chosen: sa.ColumnElement[bool]) -> pl.DataFrame:
    return select_frame(connection, table.select().where(chosen).order_by(table.c.key))
