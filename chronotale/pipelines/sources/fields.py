"""Turns fields of text into a batch of records, and says why a row cannot become one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from chronotale.core.records import Sex
from chronotale.core.times import MAX_NOTE_BYTES
from chronotale.db.loading.batches import SCHEMAS, TIME, RecordBatch
from chronotale.db.loading.counts import Reject
from chronotale.pipelines.sources.plans import ParsedChunk
from chronotale.pipelines.sources.sheets import FAULT, ROW
from chronotale.pipelines.sources.value_parsing import ColumnFormat, moments, numbers, without_blanks

TIMES = {
    name for schema in SCHEMAS.values() for name, kind in schema.items() if kind == TIME
}  # fmt: skip
AMOUNTS = {"value", "low", "high"}
MAX_ID_LENGTH = 500

_IDS = ("patient_id", "id", "encounter_id", "part_of", "mrn", "replaced_by")
_OFFSET = r"(?i):\d\d(?:[.,]\d+)? ?(?:(?:UTC|GMT)?(?<sign>[+-])(?<h>\d\d):?(?<m>\d\d)?|(?<utc>Z|UTC|GMT))$"
_EITHER_ORDER = r"^(0?[1-9]|1[0-2])\D(0?[1-9]|1[0-2])\D\d{4}"
_NEEDED = {
    "patients": {},
    "encounters": {"id": "id", "start": "start"},
    "events": {"code": "code or description"},
    "notes": {"id": "id", "text": "text"},
}
_ESSENTIAL_TIMES = ("time", "start", "note_time", "born")  # a record is wrong without these
_NO_VALUE = ["-", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "\\N"]
_NO_VALUE += ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]  # formulas that failed
_SEXES = {
    word: sex.value
    for sex, words in {
        Sex.FEMALE: "f female woman girl w",
        Sex.MALE: "m male man boy",
        Sex.OTHER: "o other x diverse intersex nonbinary non-binary",
    }.items()
    for word in words.split()
}


@dataclass(frozen=True)
class RowSource:
    table: str
    file: str
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)  # by field
    usual: ColumnFormat = field(default_factory=ColumnFormat)


def parse_chunk(
    kind: str, fields: pl.DataFrame, row_source: RowSource, rows: pl.DataFrame | None = None
) -> ParsedChunk:
    """With `rows`, the fields are those rows' counted records. Without, they are said in passing."""
    warnings: Counter[str] = Counter()
    if FAULT not in fields:
        fields = fields.with_columns(pl.lit(None, pl.String).alias(FAULT))
    fields = _with_times(_with_text(kind, fields), row_source, warnings)
    fields = _checked(kind, _with_amounts(fields, row_source))
    fields = fields.with_columns(
        table=pl.lit(None if rows is None else row_source.table), file=pl.lit(row_source.file)
    )
    sound = fields.filter(pl.col(FAULT).is_null()).rename({ROW: "row"})
    if rows is None:
        return ParsedChunk(RecordBatch.of(**{kind: sound}))
    faulty = fields[FAULT].is_not_null()
    contents = rows.filter(faulty).select(pl.struct(pl.exclude(ROW, FAULT)).struct.json_encode())
    rejects = [
        Reject(row_source.table, row_source.file, row, reason, content)
        for (row, reason), content in zip(
            fields.filter(faulty).select(ROW, FAULT).iter_rows(), contents.to_series(), strict=True
        )
    ]
    return ParsedChunk(
        RecordBatch.of(**{kind: sound}), Counter({row_source.table: fields.height}), rejects, warnings
    )


def _fault(when: pl.Expr, reason: pl.Expr | str) -> pl.Expr:
    words = pl.lit(reason) if isinstance(reason, str) else reason
    return pl.col(FAULT).fill_null(pl.when(when).then(words))


def _with_text(kind: str, fields: pl.DataFrame) -> pl.DataFrame:
    def cleaned(name: str) -> pl.Expr:
        text = pl.col(name).str.replace_all("\0", "\ufffd", literal=True)  # PostgreSQL cannot hold it
        if name == "text" and kind == "notes":
            return text
        text = text.str.strip_chars().replace("", None)
        if name in ("patient_id", *_IDS[2:], "unit", "name"):
            text = without_blanks(text) if name != "name" else text.str.replace_all(r"\s+", " ")
        if name in _IDS:  # data frames write 7 as 7.0 in a column with gaps
            text = text.str.replace(r"^(-?\d+)\.0$", "$1")
        return text.str.to_lowercase().replace_strict(_SEXES, default=None) if name == "sex" else text

    absent = [name for name in ("patient_id", *_NEEDED[kind]) if name not in fields]
    fields = fields.with_columns(pl.lit(None).alias(name) for name in absent).cast({pl.Null: pl.String})
    fields = fields.with_columns(cleaned(name) for name, type_ in fields.schema.items() if type_ == pl.String)
    return fields


def _with_times(fields: pl.DataFrame, row_source: RowSource, warnings: Counter[str]) -> pl.DataFrame:
    for name in [name for name in fields.columns if name in TIMES and f"{name}_precision" not in fields]:
        column_format = row_source.formats.get(name, row_source.usual)
        read = moments(fields[name], column_format)
        fields = fields.with_columns(
            read["start"].alias(name),
            read["precision"].alias(f"{name}_precision"),
            _offsets(read["written"]).alias(f"{name}_offset"),
        )
        if name in _ESSENTIAL_TIMES:
            written = pl.lit(read["unreadable"]).str.head(40)
            reason = (
                pl.when(written.str.contains(_EITHER_ORDER) & (column_format.day_first is None))
                .then(pl.format("{} may be day first or month first. Write it as 2024-03-13", written))
                .otherwise(pl.format("{} is not a date from 1800 to 2300", written))
            )
            fields = fields.with_columns(_fault(pl.lit(read["unreadable"].is_not_null()), reason))
        elif unreadable := read["unreadable"].count():
            warnings[f"{row_source.table}: {name} is no date from 1800 to 2300, and is kept as unknown"] += (
                unreadable
            )
    start = "start" if "start" in fields else "time"
    if "end" in fields and start in fields:
        offsets = [f"{name}_offset" for name in ("end", start) if f"{name}_offset" in fields]
        ahead = pl.col(offsets[0]) - pl.col(offsets[1]) if len(offsets) == 2 else pl.lit(0)
        early = (known_at("end") - pl.duration(minutes=ahead.fill_null(0)) < pl.col(start)).fill_null(False)
        if count := fields.filter(early).height:
            warnings[f"{row_source.table}: end lies before the start, and is kept as unknown"] += count
            fields = fields.with_columns(pl.when(~early).then(name) for name in ("end", "end_precision"))
    instants = ("known", "followed_until", "changed")
    if start == "start" and {"end", "changed"} <= set(fields.columns):
        ends = fields.filter(
            pl.col("start").is_null(), pl.col("end").is_not_null(), pl.col("changed").is_not_null()
        )
        if ends.height:
            warnings[
                f"{row_source.table}: the stay has no start, and shows once another record gives one"
            ] += ends.height
    return fields.with_columns(known_at(name) for name in instants if name in fields)


def _offsets(written: pl.Series) -> pl.Series:
    """In minutes east of UTC."""
    distinct = written.unique()
    parts = distinct.str.strip_chars().str.extract_groups(_OFFSET).struct.unnest()
    minutes = pl.col("h").cast(pl.Int16) * 60 + pl.col("m").cast(pl.Int16).fill_null(0)
    signed = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes)
    found = parts.select(pl.when(pl.col("utc").is_not_null()).then(0).otherwise(signed)).to_series()
    if not found.count():
        return pl.repeat(None, len(written), dtype=pl.Int16, eager=True)
    return written.replace_strict(distinct, found, return_dtype=pl.Int16)


def known_at(name: str) -> pl.Expr:
    """As `Moment.known`: at its clock time, else as its day, month or year ends."""
    start, precision = pl.col(name), pl.col(f"{name}_precision")
    known = start
    for coarse, length in (("day", "1d"), ("month", "1mo"), ("year", "1y")):
        end = pl.when(precision == coarse).then(start).dt.offset_by(length) - pl.duration(seconds=1)
        known = end.fill_null(known)
    return known.alias(name)


def _with_amounts(fields: pl.DataFrame, row_source: RowSource) -> pl.DataFrame:
    """A value that is no number, such as "<0.5" or "positive", is kept in words."""
    read = {
        name: numbers(pl.col(name), row_source.formats.get(name, row_source.usual))
        for name in AMOUNTS
        if fields.schema.get(name) == pl.String
    }
    if fields.schema.get("revision") == pl.String:
        read["revision"] = pl.col("revision").cast(pl.Int64, strict=False)
    if "value" in read:
        words = pl.when(read["value"].is_null()).then(pl.col("value").replace(_NO_VALUE, None))
        both = pl.concat_str(words, "text", separator="; ", ignore_nulls=True).replace("", None)
        read["text"] = both if "text" in fields else words
    return fields.with_columns(**read)


def _checked(kind: str, fields: pl.DataFrame) -> pl.DataFrame:
    by_id = "withdrawn" in fields and "id" in fields  # a retraction needs only the id of what it withdraws
    stands = ~(pl.col("withdrawn").fill_null(False) & pl.col("id").is_not_null()) if by_id else pl.lit(True)
    checks = [(stands & pl.col("patient_id").is_null(), "it names no patient")]
    checks += [(stands & pl.col(name).is_null(), f"it has no {what}") for name, what in _NEEDED[kind].items()]
    if kind == "encounters" and {"end", "changed"} <= set(fields.columns):
        # A message of a discharge need not repeat when the stay began.
        checks[-1] = (checks[-1][0] & pl.any_horizontal(pl.col("end", "changed").is_null()), checks[-1][1])
    checks += [
        (pl.col(name).str.len_bytes() > MAX_ID_LENGTH, f"its {name} is over {MAX_ID_LENGTH} bytes long")
        for name in (*_IDS, "code")
        if name in fields
    ]
    rounded = pl.col("patient_id").str.contains(r"^\d[.,]\d+E\+\d+$")
    checks.append((rounded, "a spreadsheet has rounded its patient's id. Save that column as text"))
    if kind == "notes":
        too_long = pl.col("text").str.len_bytes() > MAX_NOTE_BYTES
        checks.append((too_long, f"its text is over the limit of {MAX_NOTE_BYTES // 10**6} MB"))
    return fields.with_columns(pl.coalesce(FAULT, *(pl.when(bad).then(pl.lit(why)) for bad, why in checks)))
