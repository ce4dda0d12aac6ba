"""Adds many rows at once, by the quickest way that each database has."""

import io
from itertools import chain
from typing import Any

import polars as pl
import sqlalchemy as sa

_ROWS_A_STATEMENT = 50  # keeps a row of any table under the 999 parameters of old SQLite builds


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """The frame holds values as the database does: no column type converts them."""
    frame = frame.select(column.name for column in frame if column.null_count() < frame.height)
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
