"""Stores notes. Other text or other dates under the same id are a new version, and blanks are filled in."""

import polars as pl
from polars import col

from chronotale.db.bulk import update_rows
from chronotale.db.loading.ledger import IDENTITY, WHOSE, Ledger
from chronotale.db.tables.records import notes

_DATES = ["note_time", "admitted", "discharged", "born"]
_DETAILS = ["title", "encounter_id", *_DATES, *(f"{name}_precision" for name in _DATES)]


def add_notes(ledger: Ledger, rows: pl.DataFrame) -> None:
    stored = _with_typed_ids(ledger, ledger.stored("notes"), rows)
    rows = rows.with_columns(col(_DETAILS).exclude(_DATES).cast(pl.String)).with_row_index("place")
    # Corrections and sign-offs hang on a note from before files were kept, so its text alone finds it.
    pairs = rows.drop("key").join(
        stored.with_columns(unsourced=ledger.unsourced(stored)),
        [*WHOSE, "id", "text"],
        nulls_equal=True,
        suffix="_was",
    )
    agrees = pl.all_horizontal((col(name) == col(f"{name}_was")).fill_null(True) for name in _DATES)
    pairs = pairs.filter(agrees | col("unsourced")).sort("superseded", "key").unique("place", keep="first")
    fills = pl.any_horizontal(col(name).is_not_null() & col(f"{name}_was").is_null() for name in _DETAILS)
    filled = pairs.filter(fills).unique("key")
    details = (pl.coalesce(f"{name}_was", name).alias(name) for name in _DETAILS)
    update_rows(ledger.connection, notes, filled.select("key", *details).to_dicts())
    ledger.changed.update(filled["patient_key"])

    latest = stored.group_by(IDENTITY).agg(col("version").max())
    rows = rows.drop("key").join(pairs.select("place", "key"), "place", "left", maintain_order="left")
    rows = rows.join(latest, IDENTITY, "left", maintain_order="left")
    # Nothing says when such a note was revised, so an earlier text of it must not come back as the newer.
    outdated = col("key").is_in(pairs.filter("unsourced", "superseded")["key"].implode()).fill_null(False)
    ledger.counts.count(rows.filter(outdated & ~col("withdrawn")).with_columns(new=False))
    rows = rows.filter(~outdated | col("withdrawn"))
    same = ["text", *_DATES]
    is_new = col("key").is_null() & ~col("withdrawn") & pl.struct(*WHOSE, "id", *same).is_first_distinct()
    rows = rows.with_columns(new=is_new).with_columns(
        col("version").fill_null(0) + col("new").cum_sum().over(IDENTITY)
    )
    added = ledger.add("notes", rows.drop("new"), stored, same)
    ledger.counts.count(added.with_columns(col("new") | col("place").is_in(filled["place"].implode())))


def _with_typed_ids(ledger: Ledger, stored: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """An earlier release stored "DiagnosticReport/17" as "17". It takes its new id, so as not to double."""
    typed = rows.join(stored, IDENTITY, "anti").select(
        "patient_key", "text", typed="id", id=col("id").str.extract("^DiagnosticReport/(.+)")
    )
    found = stored.filter(ledger.unsourced(stored)).join(typed, [*IDENTITY, "text"])
    stored = stored.join(found.select(*IDENTITY, "typed").unique(), IDENTITY, "left", maintain_order="left")
    update_rows(ledger.connection, notes, stored.drop_nulls("typed").select("key", id="typed").to_dicts())
    return stored.with_columns(id=pl.coalesce("typed", "id")).drop("typed")
