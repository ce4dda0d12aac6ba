"""Reads patients' coded records as columns, for work on millions of events."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from chronotale.db.loading.batches import RecordBatch
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.tables.records import Seconds, coded_events, codes, encounters


def coded_batch(store: Store, people: Sequence[StoredPatient]) -> RecordBatch:
    """The patients, with their encounters and coded events in the order in which they were stored."""
    ids = {person.key: person.patient.id for person in people}
    mine = coded_events.c.patient_key.in_(ids)
    used = sa.union(*(sa.select(key).where(mine) for key in coded_events.c["code_key", "group_key"]))
    with store.reading() as connection:
        stays = _frame(connection, encounters, encounters.c.patient_key.in_(ids))
        events = _frame(connection, coded_events, mine)
        named = _frame(connection, codes, codes.c.key.in_(used))
    groups = named.select(pl.all().name.prefix("group_"))
    events = (
        events.join(named, left_on="code_key", right_on="key", maintain_order="left")
        .join(groups, "group_key", "left", maintain_order="left")
        .with_columns(lifelong=pl.col("known").is_null())
    )
    patient_id = pl.col("patient_key").replace_strict(ids, return_dtype=pl.String).alias("patient_id")
    return RecordBatch.of(
        patients=RecordBatch.of_records(person.patient for person in people).patients,
        encounters=stays.with_columns(patient_id),
        events=events.with_columns(patient_id),
    )


def _frame(connection: sa.Connection, table: sa.Table, chosen: sa.ColumnElement[bool]) -> pl.DataFrame:
    """Seconds become times a column at once, which is much quicker than one by one."""
    in_seconds = [column.name for column in table.c if isinstance(column.type, Seconds)]
    columns = [sa.type_coerce(c, sa.BigInteger) if c.name in in_seconds else c for c in table.c]
    schema = {name: column.type.python_type for name, column in zip(table.c.keys(), columns, strict=True)}
    rows = connection.execute(sa.select(*columns).where(chosen).order_by(table.c.key)).all()
    frame = pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
    return frame.with_columns(pl.from_epoch(name, "s") for name in in_seconds)
