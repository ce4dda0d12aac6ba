"""Core's records as columns, which is how they travel from a reader to the database.

Beside a record's own fields, a reader gives what its source says of these:

id           What the source calls the fact, among all of its facts of that kind, as in "Observation/17".
             The events that one row gives under one id are the parts of one version.
counter      The id may be a mere row counter, which the next export numbers anew.
changed      When the source last changed the record. Without it, the newest time in the import stands in.
revision     The source's own number for the version.
corrects     The source calls it a correction of what it gave before.
withdrawn    The record is retracted. With an id it needs no other field, not even its patient.
complete     The record says all there is of its patient or stay, so a blank clears what earlier ones said.
mrn          Another id for the patient, by which other records may name them.
replaced_by  The id of the patient whom this one was merged into.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Self

import polars as pl

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    Note,
    NoteDates,
    Patient,
    Provenance,
    Record,
    Sex,
)
from chronotale.db.tables.columns import NUL, NUL_STAND_IN

TIME = pl.Datetime("us")
PRECISION = pl.Enum(Precision)


def _text(names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names.split(), pl.String())


def _flags(names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names.split(), pl.Boolean())


def _times(names: str) -> dict[str, pl.DataType]:
    """An offset is in minutes east of UTC, where the source wrote one."""
    return {name + end: kind for name in names.split() for end, kind in (("", TIME), ("_offset", pl.Int16()))}


def _moments(names: str) -> dict[str, pl.DataType]:
    return _times(names) | {f"{name}_precision": PRECISION for name in names.split()}


# `table` names the tally that a record counts in. A row that gives several records counts by its first.
_EVERY = _text("table patient_id file") | {"row": pl.Int64(), "revision": pl.Int64()} | _times("changed")

SCHEMAS: Mapping[str, pl.Schema] = {
    "patients": pl.Schema(
        _EVERY
        | _text("name mrn replaced_by")
        | {"sex": pl.Enum(Sex), "followed_until": TIME}
        | _moments("born died")
        | _flags("synthetic complete")
    ),
    "encounters": pl.Schema(
        _EVERY
        | _text("id part_of description")
        | {"kind": pl.Enum(EncounterKind)}
        | _moments("start end")
        | _flags("ended_in_death complete withdrawn")
    ),
    "events": pl.Schema(
        _EVERY
        | _text("id system code description group_system group_code group_description")
        | _text("encounter_id text unit reason")
        | {"kind": pl.Enum(EventKind), "assertion": pl.Enum(Assertion), "status": pl.Enum(DrugStatus)}
        | {"value": pl.Float64(), "low": pl.Float64(), "high": pl.Float64()}
        | _times("known")
        | {"time_as_written": TIME}  # where `time` was moved to the site's clock
        | _moments("time end")
        | _flags("billing principal counter corrects withdrawn")
        | _flags("lifelong")  # from the record's start
    ),
    "notes": pl.Schema(
        _EVERY
        | _text("id text title encounter_id")
        | _moments("note_time admitted discharged born")
        | _flags("corrects withdrawn")
    ),
}
_EMPTY = {kind: schema.to_frame() for kind, schema in SCHEMAS.items()}
_KINDS = {Patient: "patients", Encounter: "encounters", CodedEvent: "events", Note: "notes"}


@dataclass(frozen=True)
class RecordBatch:
    patients: pl.DataFrame = field(default_factory=_EMPTY["patients"].clone)
    encounters: pl.DataFrame = field(default_factory=_EMPTY["encounters"].clone)
    events: pl.DataFrame = field(default_factory=_EMPTY["events"].clone)
    notes: pl.DataFrame = field(default_factory=_EMPTY["notes"].clone)

    @classmethod
    def of(cls, **frames: pl.DataFrame) -> Self:
        """From frames that have only some of the columns."""
        return cls(**{kind: _conformed(frame, SCHEMAS[kind]) for kind, frame in frames.items()})

    @classmethod
    def of_records(cls, records: Iterable[Record], table: str | None = None) -> Self:
        rows: dict[str, list[dict[str, object]]] = {kind: [] for kind in SCHEMAS}
        for record in records:
            patient_id = record.id if isinstance(record, Patient) else record.patient_id
            rows[_KINDS[type(record)]].append(_flat(record) | {"table": table, "patient_id": patient_id})
        return cls(
            **{
                kind: pl.DataFrame({name: [row.get(name) for row in rows[kind]] for name in schema}, schema)
                for kind, schema in SCHEMAS.items()
            }
        )

    @classmethod
    def joined(cls, batches: Sequence["RecordBatch"]) -> Self:
        return cls(
            **{kind: pl.concat([getattr(each, kind) for each in (cls(), *batches)]) for kind in SCHEMAS}
        )

    def frames(self) -> dict[str, pl.DataFrame]:
        return {kind: getattr(self, kind) for kind in SCHEMAS}

    def map(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "RecordBatch":
        return RecordBatch(**{kind: change(frame) for kind, frame in self.frames().items()})

    def patient_ids(self) -> pl.Series:
        """One for each record."""
        return pl.concat([frame["patient_id"] for frame in self.frames().values()])

    def newest(self) -> datetime | None:
        """The latest time at which the source recorded something. What it plans or expects does not count."""
        events, planned = self.events, pl.col("assertion").eq_missing(Assertion.PLANNED.value)
        ended = pl.col("status") == DrugStatus.STOPPED.value
        happened = pl.when(~planned).then("time")
        times = [
            *(frame["changed"] for frame in self.frames().values()),
            self.patients["died"],
            *self.encounters.select("start", "end"),
            self.notes["note_time"],
            *events.select(
                pl.coalesce("known", happened),
                pl.when(ended | (pl.col("kind") == EventKind.PROBLEM.value)).then("end"),
            ),
        ]
        return max((last for each in times if isinstance(last := each.max(), datetime)), default=None)

    def corrections(self) -> pl.Series:
        """For each stay, event and note, whether it can only follow an earlier version: a stop, say."""
        said = pl.col("withdrawn") | pl.col("corrects")
        is_over = pl.col("status").is_in([DrugStatus.STOPPED.value, DrugStatus.COMPLETED.value])
        is_over |= pl.col("assertion").is_in([Assertion.HISTORICAL.value, Assertion.NEGATED.value])
        is_over |= (pl.col("kind") == EventKind.PROBLEM.value) & pl.col("end").is_not_null()
        each = [
            self.encounters.select("withdrawn"),
            self.events.select(said | is_over),
            self.notes.select(said),
        ]
        return pl.concat(each).to_series().fill_null(False)

    def without_nuls(self) -> "RecordBatch":
        def cleaned(frame: pl.DataFrame) -> pl.DataFrame:
            texts = (column for column in frame if column.dtype == pl.String and column.count())
            held = [column.name for column in texts if column.str.contains(NUL, literal=True).any()]
            return frame.with_columns(pl.col(held).str.replace_all(NUL, NUL_STAND_IN, literal=True))

        return self.map(cleaned)

    def __len__(self) -> int:
        return sum(frame.height for frame in self.frames().values())

    def split(self, part: pl.Expr) -> dict[int, "RecordBatch"]:
        """By the number that `part` gives each record, in the order of those numbers."""
        parts: dict[int, dict[str, pl.DataFrame]] = {}
        for kind, frame in self.frames().items():
            numbered = frame.with_columns(part=part)
            for (number,), rows in numbered.partition_by("part", as_dict=True, include_key=False).items():
                parts.setdefault(number, {})[kind] = rows
        return {number: RecordBatch(**parts[number]) for number in sorted(parts)}

    def in_portions(self, records: int, patients: int) -> Iterator["RecordBatch"]:
        """Whole patients, about so many records and at most so many patients at a time."""
        sizes = self.patient_ids().to_frame().group_by("patient_id", maintain_order=True).len()
        weight = pl.col("len").clip(lower_bound=-(-records // patients))
        number = sizes.select((weight.cum_sum() - weight) // records).to_series()
        if len(self):
            yield from self.split(pl.col("patient_id").replace_strict(sizes["patient_id"], number)).values()


def _conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    absent = (pl.lit(None, kind).alias(name) for name, kind in schema.items() if name not in frame.columns)
    return frame.with_columns(absent).select(pl.col(name).cast(kind) for name, kind in schema.items())


def _flat(record: Record | NoteDates) -> dict[str, object]:
    row: dict[str, object] = {}
    for name in _FIELDS[type(record)]:
        value = getattr(record, name)
        if isinstance(value, Moment):
            row[name], row[f"{name}_precision"] = value.start, value.precision
        elif isinstance(value, Code):
            prefix = "group_" if name == "group" else ""
            row |= {prefix + part: getattr(value, part) for part in ("system", "code", "description")}
        elif isinstance(value, NoteDates):
            row |= _flat(value)
        elif isinstance(value, Provenance):
            row |= {"file": value.file, "row": value.row}
        elif value is not None:
            row[name] = value
    return row


_FIELDS = {kind: [each.name for each in fields(kind)] for kind in (*_KINDS, NoteDates)}
