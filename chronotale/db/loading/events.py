"""Stores coded events, which have no ids.

Equal events in one input are separate facts. Each is paired with at most one equal event of an earlier
import, and those that are left over are new.
"""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from chronotale.core.records import Assertion, DrugStatus
from chronotale.db.loading.batches import SCHEMAS
from chronotale.db.loading.bulk import insert_frame
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.tables.records import coded_events, codes

_SAME_FACT = ["patient_key", "kind", "system", "code", "time", "encounter_id", "value", "text", "unit"]
_SAME_STATE = ["end", "status", "assertion"]  # which a later export may have moved on
_COLUMNS = [column.name for column in coded_events.c if not column.primary_key]
_WORDING = ["system", "code", "description"]
_GROUP = [f"group_{name}" for name in _WORDING]
_CODES_A_QUERY = 900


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
        for first in range(0, len(wordings), _CODES_A_QUERY):
            wanted = {code for _, code, _ in wordings[first : first + _CODES_A_QUERY]}
            for key, *wording in connection.execute(codes.select().where(codes.c.code.in_(wanted))):
                self._keys.setdefault(tuple(wording), key)


def add_events(
    connection: sa.Connection, events: pl.DataFrame, old: list[int], keys: CodeKeys, counts: LoadCounts
) -> None:
    events = events.with_columns(
        pl.col("time", "known", "end").dt.epoch("s"),
        pl.col("billing", "principal", "withdrawn").fill_null(False),
        pl.col("assertion").fill_null(Assertion.PRESENT.value),
        pl.col("description").fill_null(pl.col("code")),
    )
    withdrawn, events = events.filter("withdrawn"), events.filter(~pl.col("withdrawn"))
    events = keys.attach(
        connection, keys.attach(connection, events, _WORDING, "code_key"), _GROUP, "group_key"
    )
    if old:
        stored = _stored_events(connection, old, events.schema)
        same, events, stored = _paired(events, stored, _SAME_FACT + _SAME_STATE)
        moved_on, events, stored = _paired(events, stored, _SAME_FACT)
        _update(connection, pl.concat([same, moved_on]), counts)
        if errors := _paired(withdrawn, stored, _SAME_FACT)[0].select(key="key").to_dicts():
            connection.execute(coded_events.delete().where(coded_events.c.key == sa.bindparam("key")), errors)
    counts.stored.update(_by_table(events))
    # In this order a patient's events lie together on the disk, and the index only grows at its end.
    insert_frame(connection, coded_events, events.select(_COLUMNS).sort("patient_key", maintain_order=True))


def _stored_events(connection: sa.Connection, patient_keys: list[int], types: pl.Schema) -> pl.DataFrame:
    names = ["key", "patient_key", "code_key", "group_key"]
    names += [name for name in _SAME_FACT + _SAME_STATE + ["end_precision"] if name in SCHEMAS["events"]]
    columns = [coded_events.c[name] if name in coded_events.c else codes.c[name] for name in names]
    query = (
        sa.select(*(sa.type_coerce(column, sa.types.NullType()) for column in columns))
        .add_columns(sa.cast(codes.c.description == codes.c.code, sa.Integer))
        .join_from(coded_events, codes, codes.c.key == coded_events.c.code_key)
        .where(coded_events.c.patient_key.in_(patient_keys))
        .order_by(coded_events.c.patient_key, coded_events.c.key)
    )
    schema = {name: types.get(name, pl.Int64) for name in [*names, "undescribed"]}
    values = list(zip(*connection.execute(query).all(), strict=True)) or [()] * len(schema)
    return pl.DataFrame(dict(zip(schema, values, strict=True)), schema)


def _paired(
    incoming: pl.DataFrame, stored: pl.DataFrame, on: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Pairs that agree in these columns, and what is left of each side."""
    nth = pl.struct(on).hash().cum_count().over(on).alias("nth")
    both = incoming.with_columns(nth).join(
        stored.with_columns(nth), [*on, "nth"], "left", nulls_equal=True, suffix="_was", maintain_order="left"
    )
    both = both.with_columns(pl.col(name).alias(f"{name}_was") for name in _SAME_STATE if name in on)
    pairs = both.drop_nulls("key")
    return (
        pairs.select(sorted(pairs.columns)),
        incoming.filter(both["key"].is_null()),
        stored.join(pairs, "key", "anti", maintain_order="left"),
    )


def _update(connection: sa.Connection, pairs: pl.DataFrame, counts: LoadCounts) -> None:
    """Changes go one way only, so an old export cannot undo a newer one."""
    ended = pl.col("end_was").is_null()
    unsettled = pl.col("assertion_was").is_in([Assertion.POSSIBLE.value, Assertion.PLANNED.value])
    takes_the_new = {
        "end": ended,
        "end_precision": ended,
        "status": pl.col("status") == DrugStatus.STOPPED.value,
        "assertion": (pl.col("assertion") == Assertion.NEGATED.value)
        | (unsettled & (pl.col("assertion") == Assertion.PRESENT.value)),
        "code_key": pl.col("undescribed") == 1,
        "group_key": pl.col("group_key").is_not_null(),
    }
    names = list(takes_the_new)
    pairs = pairs.with_columns(
        pl.when(when).then(name).otherwise(f"{name}_was") for name, when in takes_the_new.items()
    )
    changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_was")) for name in names)
    counts.stored.update(_by_table(pairs.filter(changed)))
    counts.repeated.update(_by_table(pairs.filter(~changed)))
    if rows := pairs.filter(changed).select(*names, old_key="key").to_dicts():
        plain = sa.table(coded_events.name, *map(sa.column, ["key", *names]))  # takes times as seconds
        connection.execute(plain.update().where(plain.c.key == sa.bindparam("old_key")), rows)


def _by_table(events: pl.DataFrame) -> dict[str | None, int]:
    return dict(events["table"].value_counts().rows())
