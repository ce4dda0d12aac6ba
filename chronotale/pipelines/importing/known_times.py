"""Works out when each fact became known, which needs all of a patient's records at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl
from polars import col

from chronotale.db.loading.batches import RecordBatch
from chronotale.pipelines.sources.fields import known_at

# Gives the stays that earlier imports stored for these patients.
StoredStays = Callable[[Sequence[str]], pl.DataFrame]

_STAY = ["patient_id", "id", "start", "start_precision", "end", "end_precision"]


def with_known_times(batch: RecordBatch, stored_stays: StoredStays) -> RecordBatch:
    events = batch.events.with_columns(known=pl.when("lifelong").then(None).otherwise(_own_known()))
    if events["billing"].any():
        events = _billed_at_discharge(events, batch.encounters, stored_stays)
    undated = col("known").is_null() & ~col("lifelong").fill_null(False)
    if events.select(undated.any()).item():
        events = _undated_at_the_end(events, batch, undated)
    return replace(batch, events=events)


def _own_known() -> pl.Expr:
    """Never before it happened, unless the source states both times exactly, as MEDS does."""
    return (
        pl.when(col("known") == col("time"))
        .then("known")
        .otherwise(pl.max_horizontal("known", known_at("time")))
    )


def _billed_at_discharge(
    events: pl.DataFrame, stays: pl.DataFrame, stored_stays: StoredStays
) -> pl.DataFrame:
    stays = stays.select(_STAY)
    ours = ["patient_id", "encounter_id"]
    lost = events.filter("billing").join(stays, left_on=ours, right_on=_STAY[:2], how="anti")
    if lost.height:
        stays = pl.concat([stays, stored_stays(lost["patient_id"].unique().to_list()).select(_STAY)])
    stays = (
        stays.sort("end", nulls_last=True)
        .unique(_STAY[:2], keep="first")
        .select(
            "patient_id",
            "start",
            "start_precision",
            encounter_id="id",
            discharged=known_at("end"),
            found=True,
        )
    )
    billed = col("billing") & col("found")
    dated = billed & col("time").is_null()
    return (
        events.join(stays, ours, "left", maintain_order="left")
        .with_columns(
            time=pl.when(dated).then("start").otherwise("time"),
            time_precision=pl.when(dated).then("start_precision").otherwise("time_precision"),
            known=pl.when(billed)
            .then(pl.when(col("discharged").is_not_null()).then(pl.max_horizontal("known", "discharged")))
            .otherwise("known"),
        )
        .select(events.columns)
    )


def _undated_at_the_end(events: pl.DataFrame, batch: RecordBatch, undated: pl.Expr) -> pl.DataFrame:
    """Nothing shows that such a fact was known any earlier than the patient's last."""
    times = pl.concat(
        [
            events.select("patient_id", last=pl.max_horizontal("known", known_at("time"))),
            batch.encounters.select("patient_id", last=pl.max_horizontal(known_at("start"), known_at("end"))),
            batch.notes.select("patient_id", last=known_at("note_time")),
        ]
    )
    ends = times.group_by("patient_id").agg(col("last").max())
    joined = events.join(ends, "patient_id", "left", maintain_order="left")
    return joined.with_columns(known=pl.when(undated).then("last").otherwise("known")).drop("last")
