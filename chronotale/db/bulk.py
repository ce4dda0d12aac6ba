"""Reads and writes many rows at once as frames, by the quickest way that each database has."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import polars as pl
import sqlalchemy as sa

from chronotale.db.tables.columns import Seconds

_ROWS_A_STATEMENT = 25  # keeps a row of any table under the 999 parameters of old SQLite builds
_VALUES_A_QUERY = 900
_TYPES = {sa.Boolean: pl.Boolean(), sa.DateTime: pl.Datetime("us"), sa.Double: pl.Float64()}

T = TypeVar("T")


def a_few_at_a_time(values: Iterable[T], count: int = _VALUES_A_QUERY) -> Iterator[list[T]]:
    """Few enough to stand in one query."""
    rest = iter(values)
    while some := list(islice(rest, count)):
        yield some


def select_frame(connection: sa.Connection, query: sa.Select[Any]) -> pl.DataFrame:
    """Seconds become times a column at once, which is much quicker than one by one."""
    columns = dict(query.selected_columns.items())
    in_seconds = [name for name, column in columns.items() if isinstance(column.type, Seconds)]
    plain = [sa.type_coerce(c, sa.BigInteger) if name in in_seconds else c for name, c in columns.items()]
    schema = {
        name: pl.Int64()
        if isinstance(column.type, sa.Integer)
        else _TYPES.get(type(column.type), pl.String())
        for name, column in zip(columns, plain, strict=True)
    }
    rows = connection.execute(query.with_only_columns(*plain)).all()
    values = list(zip(*rows, strict=True)) or [()] * len(schema)
    frame = pl.DataFrame(dict(zip(schema, values, strict=True)), schema)
    return frame.with_columns((pl.col(name) * 10**6).cast(pl.Datetime("us")) for name in in_seconds)


def update_rows(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each has the `key` of a row, and the same columns to set."""
    if rows:
        renamed = [{"old_key" if name == "key" else name: value for name, value in r.items()} for r in rows]
        connection.execute(table.update().where(table.c.key == sa.bindparam("old_key")), renamed)


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Columns that the table lacks are left out, and the rows get new keys."""

    def as_stored(column: sa.Column[Any]) -> pl.Expr:
        values = pl.col(column.name)
        if isinstance(column.type, Seconds):
            return values.dt.epoch("s")
        return values.dt.strftime("%Y-%m-%d %H:%M:%S%.6f") if isinstance(column.type, sa.DateTime) else values

    given = {column.name for column in frame if column.null_count() < frame.height} - {"key"}
    frame = frame.select(as_stored(column) for column in table.c if column.name in given)
    if frame.is_empty():
        return
    quote = connection.dialect.identifier_preparer.quote
    target = f"{table.name} ({', '.join(map(quote, frame.columns))})"
    driver = connection.dialect.loaded_dbapi
    cursor = connection.connection.cursor()
    try:
        (_insert if connection.dialect.name == "sqlite" else _copy)(cursor, target, frame)
    except driver.Error as error:
        raise sa.exc.DBAPIError.instance(None, None, error, driver.Error) from None
    finally:
        cursor.close()


def _copy(cursor: Any, target: str, frame: pl.DataFrame) -> None:
    rows = io.BytesIO()
    frame.write_csv(rows, include_header=False, quote_style="non_numeric")
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        copy.write(rows.getbuffer())


def _insert(cursor: Any, target: str, frame: pl.DataFrame) -> None:
    """Binding values is what costs, so a column with one value is bound once for many rows."""
    constant = {column.name: column[0] for column in frame if column.eq_missing(column[:1]).all()}
    varying = {column.name: column.to_list() for column in frame if column.name not in constant}

    def insert(starts: range, size: int) -> None:
        numbers = {name: [position] * size for position, name in enumerate(constant, 1)}
        for position, name in enumerate(varying):
            first = 1 + len(constant) + position * size
            numbers[name] = list(range(first, first + size))
        rows = ",".join(f"({','.join(f'?{numbers[n][row]}' for n in frame.columns)})" for row in range(size))
        cursor.executemany(
            f"INSERT INTO {target} VALUES {rows}",
            (list(chain(constant.values(), *(v[at : at + size] for v in varying.values()))) for at in starts),
        )

    whole = frame.height - frame.height % _ROWS_A_STATEMENT
    insert(range(0, whole, _ROWS_A_STATEMENT), _ROWS_A_STATEMENT)
    insert(range(whole, frame.height), 1)
