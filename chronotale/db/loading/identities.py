"""Finds which stored event each incoming one repeats or is a version of, with or without ids.

Equal events in one input are separate facts. So one that has no id is paired with at most one stored event,
and those that are left over are new.
"""

from collections.abc import Sequence
from uuid import uuid4

import polars as pl
from polars import col

from chronotale.db.loading.ledger import IDENTITY, WHOSE, paired
from chronotale.db.tables.records import MADE_UP

_FACT = ["kind", "system", "code", "time", "encounter_id", "value", "text", "unit"]
# What a later export may have moved on, with the fact still the same.
_STATE = ["time_precision", "end", "end_precision", "status", "assertion", "reason"]
CONTENT = [*_FACT, *_STATE, "low", "high", "billing", "principal"]

_TRUSTED = col("id").is_not_null() & ~col("counter")
_NAMELESS = col("id").is_null() | col("id").str.starts_with(MADE_UP)


def with_sound_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """An id that one file gives to several rows of other codes or times is an order's, not a row's."""
    version = [*WHOSE, "id", "file_key", "changed", "revision"]
    standing = ~col("withdrawn")
    shared = (col("row").filter(standing).n_unique().over(version) > 1) & (
        pl.struct("code", "time").filter(standing).n_unique().over(version)
        > pl.len().over(*version, "row").max().over(version)
    )
    restarted = col("counter") & pl.struct(*WHOSE, "id", "changed").is_duplicated()
    return rows.with_columns(id=pl.when(~(shared | restarted) | col("code").is_null()).then("id"))


def identified(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows get the `key` of the stored row that they repeat, and the `id` of the one that they continue.

    Stored rows come back with the ids that this gives them. Both say where they are `undescribed`, and stored
    ones where they are `unsourced`.
    """
    stored = stored.with_columns(
        *(col(name).cast(rows[name].dtype) for name in CONTENT),
        holder=pl.coalesce("id", pl.format(MADE_UP + "{}", "key")),
    ).sort("superseded", "key")
    rows = rows.with_row_index("place").with_columns(holder=pl.lit(None, pl.String))
    if rows["id"].count():
        rows = _by_id(rows, stored)
    steps = [
        (~_TRUSTED & col("id").is_not_null(), col("id").is_not_null(), ["id", *CONTENT]),
        *(step for on in (CONTENT, _FACT) for step in ((_TRUSTED, _NAMELESS, on), (~_TRUSTED, True, on))),
    ]
    for ours, theirs, on in steps:
        for withdrawn in (False, True):
            rows = _by_content(rows, ours & (col("withdrawn") == withdrawn), stored.filter(theirs), on)
    if rows["counter"].any():
        rows = _by_counter(rows, stored)
    if stored["unsourced"].any():
        rows = _as_read_before(rows, stored.filter("unsourced", _NAMELESS))
    return _named(rows, stored)


def _by_id(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Other words for the same code are a new version, but words where there were none are not."""
    ours, theirs = rows.filter(_TRUSTED), stored.drop_nulls("id")
    on = [*WHOSE, "id", *CONTENT]
    ours = paired(paired(ours, theirs, [*on, "description"]), theirs.filter("undescribed"), on)
    ours = pl.concat([paired(ours.filter("undescribed"), theirs, on), ours.filter(~col("undescribed"))])
    ours = ours.with_columns(holder=pl.when(col("key").is_not_null()).then("id"))
    return pl.concat([ours, rows.filter(~_TRUSTED)]).sort("place")


def _by_content(rows: pl.DataFrame, chosen: pl.Expr, stored: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
    """One to one, among the rows and the stored facts that are not yet spoken for."""
    ours = rows.filter(chosen, col("holder").is_null(), col("code").is_not_null())
    if ours.is_empty() or stored.is_empty():
        return rows
    on = [*WHOSE, *on]
    taken = rows.select("patient_key", holder=pl.coalesce("holder", pl.when(_TRUSTED).then("id")))
    theirs = stored.join(taken, ["patient_key", "holder"], "anti", maintain_order="left")
    if theirs["id"].count():
        theirs = theirs.unique([*on, "holder"], keep="first", maintain_order=True)
    nth = pl.int_range(pl.len()).over(on).alias("nth")
    pairs = ours.select("place", *on, nth).join(
        theirs.select("key", "holder", *on, nth), [*on, "nth"], nulls_equal=True, maintain_order="left"
    )
    if theirs["id"].count():  # two versions of a fact are still one fact
        pairs = pairs.unique(["patient_key", "holder"], keep="first")
    return _updated(rows, pairs.select("place", "holder", *["key"] * (set(CONTENT) <= set(on))))


def _by_counter(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """A row's number is trusted if the code and the time stay, or if one does and no row has moved."""
    found = rows.filter("counter", col("key").is_not_null(), ~col("holder").str.starts_with(MADE_UP))
    steady = found.height > 0 and bool((found["id"] == found["holder"]).all())
    theirs = stored.join(rows, ["patient_key", "holder"], "anti").drop_nulls("id")
    pairs = rows.filter("counter", col("holder").is_null()).join(theirs, [*WHOSE, "id"], nulls_equal=True)
    code, time = (col(name).eq_missing(col(f"{name}_right")) for name in ("code", "time"))
    pairs = pairs.filter((code | time if steady else code & time) | col("code").is_null())
    return _updated(rows, pairs.select("place", holder="id").unique("place"))


def _as_read_before(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """An earlier release read some rows otherwise: by another of their codes, or on another clock."""
    read = rows.with_columns(time=pl.coalesce("time_as_written", "time"), text="description")
    reloaded = rows["holder"].count() * 2 >= rows.height
    for chosen, on in (
        (pl.lit(True), ["system", "code", "time", "value"]),
        (pl.lit(True), ["time", "text"]),  # an allergen was the value of "Allergy to drug"
        (col("value").is_not_null(), ["time", "value", "unit"]),
        (col("time").is_not_null() & reloaded, ["time", "value", "encounter_id"]),
    ):
        read = _by_content(read, chosen, stored, on)
    return rows.with_columns(read["holder"])


def _updated(rows: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    both = rows.join(found, "place", "left", suffix="_found", maintain_order="left")
    names = found.drop("place").columns
    return both.with_columns(pl.coalesce(name, f"{name}_found") for name in names).select(rows.columns)


def _named(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A fact with no id gets one of our making once it has a second version, or is withdrawn."""
    holder = ["patient_key", "holder"]
    held = stored.select(*holder, held="id").unique(holder)
    in_use = stored.select(IDENTITY).unique().with_columns(in_use=True)
    rows = rows.join(held, holder, "left", maintain_order="left").join(
        in_use, IDENTITY, "left", maintain_order="left"
    )
    own = _TRUSTED | (col("held").is_null() & col("in_use").is_null())
    rows = rows.with_columns(id=pl.when(own).then("id").otherwise("held"))
    needs_one = col("id").is_null() & col("holder").is_not_null() & (col("key").is_null() | col("withdrawn"))
    rows = with_made_up_ids(rows, needs_one)
    renamed = rows.drop_nulls("holder").select(*holder, new_id="id").unique(holder)
    stored = stored.join(renamed, holder, "left").with_columns(
        renamed=col("new_id").is_not_null() & col("new_id").ne_missing(col("id")),
        id=pl.coalesce("new_id", "id"),
    )
    return rows.drop("place", "holder", "held", "in_use"), stored


def with_made_up_ids(rows: pl.DataFrame, chosen: pl.Expr) -> pl.DataFrame:
    places = rows.select(pl.arg_where(chosen)).to_series()
    if places.is_empty():
        return rows
    return rows.with_columns(rows["id"].scatter(places, [MADE_UP + uuid4().hex for _ in places]))
