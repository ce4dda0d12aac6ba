"""What can be told of FHIR's notes only once all of a patient's are at hand."""

from dataclasses import replace

import polars as pl
from polars import col

from chronotale.db.loading.batches import RecordBatch


def with_notes_sorted_out(batch: RecordBatch) -> RecordBatch:
    notes = _with_own_ids(batch.notes) if batch.notes["table"].n_unique() > 1 else batch.notes
    return replace(batch, notes=_with_only_accounts(notes))


def _with_only_accounts(notes: pl.DataFrame) -> pl.DataFrame:
    """Some systems mark all but the last note as superseded. One that alone tells of its visit stands."""
    is_superseded = col("withdrawn") & col("text").is_not_null()
    has_successor = (~col("withdrawn").fill_null(False)).any().over("patient_id", "encounter_id")
    return notes.with_columns(withdrawn=pl.when(is_superseded).then(has_successor).otherwise("withdrawn"))


def _with_own_ids(notes: pl.DataFrame) -> pl.DataFrame:
    """A note may be both a DocumentReference and a DiagnosticReport, and each type is numbered apart."""
    same = ["patient_id", "encounter_id", "text"]
    bare = col("id").str.strip_prefix("DiagnosticReport/")
    shares_id = (col("table").n_unique().over(*same, bare) > 1) & col("text").is_not_null()
    notes = notes.with_columns(id=pl.when(shares_id).then(bare).otherwise("id"))
    is_copy = (col("table") != col("table").first().over(same)) & col("text").is_not_null()
    notes = notes.with_columns(copy=is_copy.fill_null(False)).with_columns(
        pl.when("copy").then(col(name).first().over(same)).otherwise(name).alias(name)
        for name in ("id", "title", "note_time", "note_time_precision")
    )
    is_twice = col("copy").any().over(same)
    notes = notes.with_columns(
        withdrawn=pl.when(is_twice).then(col("withdrawn").any().over(same)).otherwise("withdrawn")
    )
    is_document, is_report = (
        (col("table") == name) & ~col("copy") for name in ("DocumentReference", "DiagnosticReport")
    )
    clashes = is_report & is_document.any().over("patient_id", "id")
    return notes.with_columns(id=pl.when(clashes).then("DiagnosticReport/" + col("id")).otherwise("id")).drop(
        "copy"
    )
