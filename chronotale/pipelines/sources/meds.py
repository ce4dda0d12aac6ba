"""The Medical Event Data Standard. A row's time is both when it happened and when it became known."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from polars import col

from chronotale.core.concepts.systems import KINDS, URIS, system_named
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Precision
from chronotale.core.records import EncounterKind, EventKind
from chronotale.db.loading.batches import TIME, RecordBatch
from chronotale.db.loading.counts import Reject
from chronotale.pipelines.formats import meds_rows
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.sheets import parquet_columns, parquet_frames

MEDS = "MEDS"  # the system of a code that names none

_NEEDED = ("subject_id", "time", "code")
_ROWS_A_CHUNK = 250_000
_TABLE = "data"
_ASKS_SEX = ("GENDER", "SEX")
_SEXES = {"F": "female", "FEMALE": "female", "M": "male", "MALE": "male", "OTHER": "other"}
_BARE = ("ADMISSION", "DISCHARGE")
_EDGES = {
    code: (kind, bool(side))
    for kind, pair in (
        *meds_rows.STAYS.items(),
        (EncounterKind.INPATIENT.value, _BARE),
        (EncounterKind.INPATIENT.value, ("INPATIENT_ADMISSION", "INPATIENT_DISCHARGE")),
        (EncounterKind.EMERGENCY.value, ("ED_ADMISSION", "ED_DISCHARGE")),
    )
    for side, code in enumerate(pair)
}
_KINDS = {
    "LAB": EventKind.TEST,
    "VITAL": EventKind.TEST,
    "DIAGNOSIS": EventKind.PROBLEM,
    "PROCEDURE": EventKind.PROCEDURE,
    "MEDICATION": EventKind.MEDICATION,
    "DRUG": EventKind.MEDICATION,
}
_MIMIC_SYSTEMS = {
    "DIAGNOSIS//ICD//9": "ICD9CM",
    "DIAGNOSIS//ICD//10": "ICD10CM",
    "PROCEDURE//ICD//9": "ICD9PROC",
    "PROCEDURE//ICD//10": "ICD10PCS",
}
_MEANING = pl.Schema(dict.fromkeys(["code", "system", "source_code", "kind", "sex"], pl.String))


def fit(files: Sequence[File]) -> int:
    """A lone table with these columns is MEDS only if it has no others that a user's table would."""
    shards = _shards(files)
    if not shards:
        return 0
    columns = set(parquet_columns(shards[0]))
    in_place = any(file.plain_name.match("metadata/*") for file in files) and "subject_id" in columns
    return len(shards) if in_place or {*_NEEDED, "numeric_value"} <= columns else 0


def plan(files: Sequence[File], hints: Hints) -> Plan:
    shards = _shards(files)
    for shard in shards:
        if missing := [name for name in _NEEDED if name not in parquet_columns(shard)]:
            raise ChronotaleError(f"{shard} has no column {missing[0]}, which MEDS needs. Export it again.")
    codes, about = (
        [file for file in files if file.plain_name.match(f"metadata/{name}")]
        for name in ("codes.parquet", "dataset.json")
    )
    descriptions = {
        code: description
        for file in codes
        for frame in parquet_frames(file, _ROWS_A_CHUNK)
        if {"code", "description"} <= set(frame.columns)
        for code, description in frame.select("code", "description").drop_nulls().iter_rows()
    }
    return Plan(
        [*shards, *codes, *about],
        _chunks(shards),
        partial(_convert, descriptions),
        _name(about),
        complete=_with_stays,
    )


def _shards(files: Sequence[File]) -> list[File]:
    tables = [file for file in files if file.suffix == ".parquet"]
    in_data = [file for file in tables if "data" in file.plain_name.parts[:-1]]
    return in_data or [file for file in tables if not {"metadata", "labels"} & {*file.plain_name.parts}]


def _name(about: Sequence[File]) -> str | None:
    try:
        name = json.loads(about[0].head()).get("dataset_name") if about else None
    except (ValueError, AttributeError):
        raise ChronotaleError(f"{about[0]} is not a JSON object. Mend it or remove it.") from None
    return str(name) if name else None


def _chunks(shards: Sequence[File]) -> Iterator[tuple[str, pl.DataFrame]]:
    for shard in shards:
        first = 1
        for frame in parquet_frames(shard, _ROWS_A_CHUNK):
            if frame["time"].dtype not in (pl.Datetime, pl.Date, pl.Null):
                raise ChronotaleError(
                    f"{shard}: time is not a timestamp, as MEDS needs. Give --format table."
                )
            yield str(shard), frame.with_columns(row=pl.int_range(first, first + frame.height))
            first += frame.height


def _convert(descriptions: dict[str, str], chunk: tuple[str, pl.DataFrame]) -> ParsedChunk:
    file, rows = chunk
    rows = rows.with_columns(
        col("code").cast(pl.String),
        col("time").cast(TIME)
        if rows["time"].dtype != pl.Datetime
        else col("time").dt.replace_time_zone(None).cast(TIME),
    )
    fault = (
        pl.when(col("subject_id").is_null())
        .then(pl.lit("it names no patient"))
        .when(col("code").is_null())
        .then(pl.lit("it has no code"))
        .when(~col("time").dt.year().is_between(1800, 2300))
        .then(pl.lit("its time is not a date from 1800 to 2300"))
    )
    faulty = rows.filter(fault.is_not_null()).select(
        "row", fault, pl.struct(pl.exclude("row")).struct.json_encode()
    )
    rejects = [Reject(_TABLE, file, *row) for row in faulty.iter_rows()]
    sound = rows.filter(fault.is_null()).with_columns(table=pl.lit(_TABLE), file=pl.lit(file))
    batch = meds_rows.batch_of(sound) if meds_rows.is_ours(rows.columns) else _batch(sound, descriptions)
    return ParsedChunk(batch, Counter({_TABLE: rows.height}), rejects)


def _batch(rows: pl.DataFrame, descriptions: dict[str, str]) -> RecordBatch:
    meanings = pl.DataFrame([_meaning(code) for code in rows["code"].unique()], _MEANING).with_columns(
        description=pl.col("code").replace_strict(descriptions, default=None, return_dtype=pl.String)
    )
    present = {"value": "numeric_value", "text": "text_value", "unit": "unit"}
    time = col("time").dt.truncate("1s")
    rows = rows.select(
        "table", "file", "row", "code", time,
        *(col(theirs).alias(ours) for ours, theirs in present.items() if theirs in rows),
        patient_id=col("subject_id").cast(pl.String),
    ).join(meanings, "code", "left", maintain_order="left")  # fmt: skip
    if "text" in rows and (
        asks := [code for code in meanings["code"] if code.upper().rpartition("/")[2] in _ASKS_SEX]
    ):
        answer = col("text").str.strip_chars().str.to_uppercase().replace_strict(_SEXES, default=None)
        rows = rows.with_columns(col("sex").fill_null(pl.when(col("code").is_in(asks)).then(answer)))
    # MEDS has no precision. Midnight is a bare date where the patient has no other clock time.
    at_midnight = time.dt.time() == pl.time(0)
    is_day = at_midnight & (at_midnight.all().over("patient_id") | (col("code") == "MEDS_BIRTH"))
    precision = pl.when(is_day).then(pl.lit(Precision.DAY.value)).when(time.is_not_null())
    rows = rows.with_columns(time_precision=precision.then(pl.lit(Precision.SECOND.value)))
    if "value" in rows:
        number = col("value")
        if rows["value"].dtype == pl.Float32:  # 7.4 would widen to 7.400000095
            number = number.cast(pl.String).cast(pl.Float64)
        rows = rows.with_columns(value=pl.when(number.is_finite()).then(number))
    is_personal = col("sex").is_not_null() | (
        col("code").is_in(["MEDS_BIRTH", "MEDS_DEATH"]) & time.is_not_null()
    )
    life = {"born": col("code") == "MEDS_BIRTH", "died": col("code") == "MEDS_DEATH"}
    measured = col("value").is_not_null() if "value" in rows else pl.lit(False)
    return RecordBatch.of(
        patients=rows.filter(is_personal).with_columns(
            pl.when(is_it).then(f"time{part}").alias(name + part)
            for name, is_it in life.items()
            for part in ("", "_precision")
        ),
        events=rows.filter(~is_personal).with_columns(
            kind=col("kind").fill_null(pl.when(measured).then(pl.lit("test")).otherwise(pl.lit("other"))),
            code="source_code",
            known=time,
            lifelong=time.is_null(),
        ),
    )


def _with_stays(batch: RecordBatch) -> RecordBatch:
    """An admission's code and the next discharge's bound a stay. Their rows are events too."""
    edges = pl.DataFrame(
        [
            (code, *_EDGES[head], head in _BARE)
            for code in batch.events["code"].unique().drop_nulls()
            if (head := code.partition("//")[0].upper()) in _EDGES
        ],
        {"code": pl.String, "stay": pl.String, "ends": pl.Boolean, "bare": pl.Boolean},
        orient="row",
    )
    if edges.is_empty():
        return batch
    rows = batch.events.join(edges, "code").filter(col("time").is_not_null(), col("system") == MEDS)
    # Beside a code that names the hospital, a bare one may be a ward's.
    rows = rows.filter(~col("bare") | col("bare").all().over("patient_id", "stay", "ends"))
    rows = rows.sort("time", "row").unique(
        ["patient_id", "stay", "time", "ends"], keep="first", maintain_order=True
    )

    def following(name: str) -> pl.Expr:
        return pl.when(col("ends").shift(-1)).then(col(name).shift(-1)).over("patient_id", "stay")

    qualifiers = col("code").str.split("//").list.slice(1).list.join(", ").str.to_lowercase()
    in_hospital = (col("stay") == EncounterKind.INPATIENT.value).any().over("patient_id")
    stays = rows.with_columns(
        kind="stay",
        id=pl.format("{} {}", "stay", col("time").dt.to_string("%Y-%m-%dT%H:%M:%S")),
        start="time",
        start_precision="time_precision",
        end=following("time"),
        end_precision=following("time_precision"),
        ended_in_death=following("code").str.contains(r"(?i)//(died|expired|deceased)"),
        description=pl.when((col("stay") == EncounterKind.INPATIENT.value) & (qualifiers != "")).then(
            "Admission, " + qualifiers
        ),
        table=pl.lit(None),
        # With no discharge and no hospital stay, an admission to intensive care only starts the record.
        is_stay=~col("ends")
        & (
            following("time").is_not_null()
            | in_hospital
            | (col("stay") != EncounterKind.INTENSIVE_CARE.value)
        ),
    ).filter("is_stay")
    units, wards = (
        stays.filter(kind=kind.value) for kind in (EncounterKind.INTENSIVE_CARE, EncounterKind.INPATIENT)
    )
    within = units.join(wards.select("patient_id", part_of="id", first="start", last="end"), "patient_id")
    within = within.filter(col("start") >= col("first"), (col("start") <= col("last")).fill_null(True))
    within = (
        within.sort("first").unique(["patient_id", "id"], keep="last").select("patient_id", "id", "part_of")
    )
    found = RecordBatch.of(encounters=stays.join(within, ["patient_id", "id"], "left", maintain_order="left"))
    return replace(batch, encounters=pl.concat([batch.encounters, found.encounters]))


def _meaning(code: str) -> dict[str, str | None]:
    """ICD10//J45 and LOINC/8480-6 name their system. Any other code is kept whole."""
    head, _, last = code.replace("//", "/").partition("/")
    system = _MIMIC_SYSTEMS.get(code.rpartition("//")[0]) or system_named(head)
    if last and system in URIS:
        bare = code.rpartition("//")[2] if head in _KINDS else last
        bare = bare.replace(".", "") if system.startswith("ICD") else bare
        return {"code": code, "system": system, "source_code": bare, "kind": KINDS[system]}
    sex = _SEXES.get(last.upper()) if head.upper() in _ASKS_SEX else None
    return {"code": code, "system": MEDS, "source_code": code, "kind": _KINDS.get(head), "sex": sex}
