"""Stores coded events and their codes."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa
from polars import col

from chronotale.core.records import Assertion
from chronotale.db.bulk import a_few_at_a_time, insert_frame, select_frame, update_rows
from chronotale.db.loading.identities import CONTENT, identified, with_made_up_ids, with_sound_ids
from chronotale.db.loading.ledger import Ledger
from chronotale.db.tables.imports import retractions
from chronotale.db.tables.records import coded_events, codes

_WORDING = ["system", "code", "description"]
_GROUP = [f"group_{name}" for name in _WORDING]
_UNDESCRIBED = (col("description") == col("code")).fill_null(True)


class CodeKeys:
    """The keys of codes, which are stored on first sight. They hold only if the transaction commits."""

    def __init__(self) -> None:
        self._keys: dict[tuple[str, ...], int] = {}

    def attach(
        self, connection: sa.Connection, events: pl.DataFrame, parts: list[str], name: str
    ) -> pl.DataFrame:
        used = events.select(parts).drop_nulls().unique(maintain_order=True)
        wordings = used.rows()
        unseen = [wording for wording in wordings if wording not in self._keys]
        self._look_up(connection, unseen)
        new = [wording for wording in unseen if wording not in self._keys]
        insert_frame(connection, codes, pl.DataFrame(new, dict.fromkeys(_WORDING, pl.String), orient="row"))
        self._look_up(connection, new)
        keys = pl.Series(name, [self._keys[wording] for wording in wordings], pl.Int64)
        return events.join(used.with_columns(keys), on=parts, how="left", maintain_order="left")

    def _look_up(self, connection: sa.Connection, wordings: Sequence[tuple[str, ...]]) -> None:
        for wanted in a_few_at_a_time({code for _, code, _ in wordings}):
            for key, *wording in connection.execute(codes.select().where(codes.c.code.in_(wanted))):
                self._keys.setdefault(tuple(wording), key)


def add_events(ledger: Ledger, rows: pl.DataFrame, keys: CodeKeys) -> None:
    rows = rows.with_columns(
        col("billing", "principal", "counter").fill_null(False),
        col("assertion").fill_null(Assertion.PRESENT.value),
        col("description").fill_null(col("code")),
    ).with_columns(undescribed=_UNDESCRIBED, reworded=False)
    if rows["id"].count():
        rows = with_sound_ids(rows)
    stored = _stored_events(ledger)
    if stored.height:
        rows, stored = identified(rows, stored)
        _rename(ledger.connection, stored.filter("renamed"))
    if rows["withdrawn"].any():
        rows = _withdrawn_by_content(rows)
    rows = rows.with_columns(
        pl.when(~col("withdrawn")).then(name).alias(name) for name in ("code", "group_code")
    )
    rows = keys.attach(ledger.connection, rows, _WORDING, "code_key")
    rows = keys.attach(ledger.connection, rows, _GROUP, "group_key")
    if rows["key"].count():
        rows = _reworded(ledger, rows, stored)
    added = ledger.add("events", rows, stored, [*CONTENT, "code_key"])
    ledger.counts.count(added.with_columns(col("new") | col("reworded")))


def _stored_events(ledger: Ledger) -> pl.DataFrame:
    query = sa.select(coded_events, *codes.c[*_WORDING]).join(codes, codes.c.key == coded_events.c.code_key)
    stored = select_frame(ledger.connection, query.where(coded_events.c.patient_key.in_(ledger.old)))
    return stored.with_columns(undescribed=_UNDESCRIBED, unsourced=ledger.unsourced(stored))


def _rename(connection: sa.Connection, stored: pl.DataFrame) -> None:
    update_rows(connection, coded_events, stored.select("key", "id").to_dicts())
    if stored["superseded"].any():  # it may have been withdrawn under an id of our making
        theirs = retractions.update().where(retractions.c.id == sa.bindparam("holder"))
        connection.execute(theirs, stored.filter("superseded").select("holder", "id").to_dicts())


def _withdrawn_by_content(rows: pl.DataFrame) -> pl.DataFrame:
    """A retraction with no id keeps its content, to be matched by an older export that comes later."""
    rows = rows.with_columns(unmatched=col("withdrawn") & col("id").is_null())
    rows = with_made_up_ids(rows, col("unmatched"))
    content = rows.filter("unmatched").with_columns(withdrawn=False, table=pl.lit(None, pl.String))
    return pl.concat([rows, content]).drop("unmatched")


def _reworded(ledger: Ledger, rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """A repeat may bring a description or a group, or show that the fact was known earlier."""
    was = stored.select("key", col("code_key", "group_key", "known", "undescribed").name.suffix("_was"))
    pairs = rows.filter(~col("withdrawn")).join(was, "key").unique("key")
    pairs = pairs.with_columns(
        code_key=pl.when("undescribed_was").then("code_key").otherwise("code_key_was"),
        group_key=pl.coalesce("group_key", "group_key_was"),
        known=pl.when(col("known") < col("known_was")).then("known").otherwise("known_was"),
    )
    names = ["code_key", "group_key", "known"]
    pairs = pairs.filter(pl.any_horizontal(col(name).ne_missing(col(f"{name}_was")) for name in names))
    update_rows(ledger.connection, coded_events, pairs.select("key", *names).to_dicts())
    ledger.changed.update(pairs["patient_key"].unique())
    return rows.with_columns(reworded=col("key").is_in(pairs["key"].implode()).fill_null(False))
