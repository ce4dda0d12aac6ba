"""Adds a batch's patients, encounters, events and notes to the database, a few patients at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from chronotale.core.records import Record
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.loading.entities import add_encounters, add_notes, add_patients
from chronotale.db.loading.events import CodeKeys, add_events
from chronotale.db.store import Store
from chronotale.db.tables.records import sources

_RECORDS_A_PORTION = 50_000
_PATIENTS_A_PORTION = 2_000


def load_records(store: Store, source: str, records: Iterable[Record]) -> None:
    """Add what is new, all of it or none. A patient who is only referred to is created."""
    batch, loader = RecordBatch.of_records(records), Loader(source)
    with store.writing() as connection:
        for portion in portions(batch):
            loader.add(connection, portion)


def portions(batch: RecordBatch) -> Iterator[RecordBatch]:
    """Whole patients, few enough for a short transaction."""
    return batch.in_portions(_RECORDS_A_PORTION, _PATIENTS_A_PORTION)


@dataclass
class Loader:
    source: str
    format: str | None = None
    origin: str | None = None
    _code_keys: CodeKeys = field(default_factory=CodeKeys)

    def add(self, connection: sa.Connection, portion: RecordBatch) -> LoadCounts:
        """The portion must hold all that the input has for its patients, or equal events are lost."""
        counts = LoadCounts()
        self._claim_source(connection)
        keys, old = add_patients(connection, self.source, portion, counts)
        key = pl.col("patient_id").replace_strict(keys, return_dtype=pl.Int64).alias("patient_key")
        if portion.encounters.height:
            add_encounters(connection, portion.encounters.with_columns(key), old, counts)
        if portion.events.height:
            add_events(connection, portion.events.with_columns(key), old, self._code_keys, counts)
        if portion.notes.height:
            add_notes(connection, portion.notes.with_columns(key), old, counts)
        return counts

    def _claim_source(self, connection: sa.Connection) -> None:
        """Two imports into one source take turns, so that each sees what the other added."""
        insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
        row = {"name": self.source, "format": self.format, "origin": self.origin}
        connection.execute(insert(sources).values(row).on_conflict_do_nothing())
        connection.execute(sources.select().where(sources.c.name == self.source).with_for_update())
