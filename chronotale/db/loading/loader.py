"""Adds one import's patients, encounters, events and notes to the database, a few patients at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl
import sqlalchemy as sa
from polars import col
from sqlalchemy.dialects import postgresql, sqlite

from chronotale.core.records import Record
from chronotale.db.audit import Action, record_within
from chronotale.db.bulk import a_few_at_a_time, insert_frame
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.loading.entities import add_entities, create_patients, patient_keys
from chronotale.db.loading.events import CodeKeys, add_events
from chronotale.db.loading.ledger import Ledger
from chronotale.db.loading.namesakes import without_namesakes
from chronotale.db.loading.notes import add_notes
from chronotale.db.loading.rebuilding import follow_aliases, lock_source, mark_updated
from chronotale.db.store import Store
from chronotale.db.tables.columns import NUL, NUL_STAND_IN, utc_now
from chronotale.db.tables.imports import import_files, imports, sources
from chronotale.db.versions import states_of

_RECORDS_A_PORTION = 50_000
_PATIENTS_A_PORTION = 2_000
_NO_FILE = ""


def load_records(store: Store, source: str, records: Iterable[Record]) -> None:
    """As one import, all of it or none. A patient who is only referred to is created."""
    batch = RecordBatch.of_records(records)
    loader = Loader(source, store.user, newest=batch.newest())
    with store.writing() as connection:
        for portion in portions(batch):
            loader.add(connection, portion)
    loader.finish(store)


def portions(batch: RecordBatch) -> Iterator[RecordBatch]:
    """Whole patients, few enough for a short transaction."""
    return batch.in_portions(_RECORDS_A_PORTION, _PATIENTS_A_PORTION)


@dataclass
class Loader:
    """What it remembers holds only if its transactions commit."""

    source: str
    who: str
    name: str | None = None  # of the file or folder
    format: str | None = None
    origin: str | None = None
    newest: datetime | None = None
    zone: str | None = None
    only_corrections: bool = False  # so its dates are those of the records, and not of the export
    number: int | None = None  # the import's, once it has begun
    _stand_in: datetime | None = None
    _corrected_at: datetime | None = None
    _files: dict[str, int] = field(default_factory=dict)
    _code_keys: CodeKeys = field(default_factory=CodeKeys)

    def __post_init__(self) -> None:
        self.source = self.source.replace(NUL, NUL_STAND_IN)

    def add(self, connection: sa.Connection, portion: RecordBatch) -> LoadCounts:
        """The portion must hold all that the input has for its patients, or equal events are lost."""
        portion = portion.without_nuls()
        if self.number is None:
            self._begin(connection)
        lock_source(connection, self.source)
        ledger = Ledger(
            connection, self.source, self.newest, self._stand_in, LoadCounts(), self._corrected_at
        )
        filed = patient_keys(connection, self.source, portion.patient_ids().drop_nulls().unique())
        ledger.old = sorted({key for key, _ in filed.values()})
        known = {
            id_: each[-1].values for (_, id_), each in states_of(connection, "patients", ledger.old).items()
        }
        portion = _with_everyone(without_namesakes(portion, known, ledger.counts))
        new = [id_ for id_ in portion.patients["patient_id"].unique(maintain_order=True) if id_ not in filed]
        filed |= create_patients(connection, self.source, new)
        for kind, rows in portion.frames().items():
            if rows.height:
                self._add(ledger, kind, self._filed(connection, rows, filed))
        mark_updated(connection, ledger.changed)
        ledger.counts.new_patients = len(new)
        ledger.counts.changed_patients = len(ledger.changed.intersection(ledger.old))
        return ledger.counts

    def finish(self, store: Store, **counts: int | str | None) -> int:
        """Returns how many patients proved to be others."""
        merged = follow_aliases(store, self.source)
        with store.writing() as connection:
            connection.execute(imports.update().filter_by(key=self.number).values(finished=True, **counts))
        return merged

    def _add(self, ledger: Ledger, kind: str, rows: pl.DataFrame) -> None:
        if kind == "events":
            add_events(ledger, rows, self._code_keys)
        elif kind == "notes":
            add_notes(ledger, rows)
        else:
            add_entities(ledger, kind, rows.with_columns(id="patient_id") if kind == "patients" else rows)

    def _begin(self, connection: sa.Connection) -> None:
        insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
        source = {"name": self.source, "format": self.format, "origin": self.origin}
        connection.execute(insert(sources).values(source).on_conflict_do_nothing())
        if self.zone:
            connection.execute(sources.update().filter_by(name=self.source).values(zone=self.zone))
        if (
            self.newest is None or self.only_corrections
        ):  # then it counts as made just after the source's newest
            standing = (imports.c.source == self.source) & imports.c.taken_back_at.is_(None)
            so_far = connection.scalar(sa.select(sa.func.max(imports.c.newest)).where(standing))
            if self.newest is None:
                self._stand_in = so_far
            elif so_far and so_far > self.newest:
                self._corrected_at = so_far
        row = {"source": self.source, "name": self.name, "who": self.who, "newest": self.newest}
        begin = imports.insert().values(**row, at=utc_now(), finished=False).returning(imports.c.key)
        self.number = connection.execute(begin).scalar_one()
        record_within(connection, self.who, Action.LOADED, [None], f"import {self.number}")

    def _filed(
        self, connection: sa.Connection, rows: pl.DataFrame, filed: dict[str, tuple[int, str]]
    ) -> pl.DataFrame:
        """With the keys of their patient and their file."""
        files = rows["file"].unique().fill_null(_NO_FILE).sort().to_list()
        self._add_files(connection, [name for name in files if name not in self._files])
        aliases = [id_ for id_, (_, own) in filed.items() if id_ != own]
        keys = {id_: key for id_, (key, _) in filed.items()}
        return rows.with_columns(
            patient_key=col("patient_id").replace_strict(keys, default=None, return_dtype=pl.Int64),
            filed_under=pl.when(col("patient_id").is_in(aliases)).then("patient_id"),
            file_key=col("file").replace_strict(
                {name or None: self._files[name] for name in files}, return_dtype=pl.Int64
            ),
            withdrawn=col("withdrawn").fill_null(False) if "withdrawn" in rows else False,
            key=pl.lit(None, pl.Int64),
        )

    def _add_files(self, connection: sa.Connection, names: list[str]) -> None:
        for some in a_few_at_a_time(names):
            last = next(reversed(self._files.values()), 0)
            rows = pl.DataFrame({"name": [name or None for name in some]}, {"name": pl.String})
            insert_frame(connection, import_files, rows.with_columns(import_key=self.number))
            added = sa.select(*import_files.c["name", "key"]).order_by(import_files.c.key)
            added = added.where(import_files.c.import_key == self.number, import_files.c.key > last)
            self._files |= {name or _NO_FILE: key for name, key in connection.execute(added)}


def _with_everyone(portion: RecordBatch) -> RecordBatch:
    """A patient whom only other records name gets a blank record, at the place of the first of them."""
    named = pl.concat(frame.select("patient_id", "file", "row") for frame in portion.frames().values())
    named = named.filter(col("patient_id").is_first_distinct()).drop_nulls("patient_id")
    unlisted = named.join(portion.patients, "patient_id", "anti", maintain_order="left")
    return replace(
        portion, patients=pl.concat([portion.patients, RecordBatch.of(patients=unlisted).patients])
    )
