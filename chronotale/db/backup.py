"""Copies every table from one database to another, of either kind.

It is driven by the tables' metadata, so a new table needs nothing here.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import REGCLASS

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.jobs import alive
from chronotale.db.store import Store
from chronotale.db.tables import metadata
from chronotale.db.tables.jobs import jobs

RowBatches = Sequence[Sequence[Any]]

_ROWS_AT_ONCE = 1000
_LARGE_ROWS_AT_ONCE = 4  # of a table that holds weights
_COUNTERS = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def copy_database(
    source: Store, target: Store, *, replace: bool = False, progress: Progress = silent
) -> None:
    """One snapshot of `source` in one transaction, so that `target` gets all of it or stays as it was."""
    with source.reading() as reader, target.writing() as writer:
        _make_room(writer, target, replace)
        tables = metadata.sorted_tables
        total = sum(reader.execute(sa.select(sa.func.count()).select_from(t)).scalar_one() for t in tables)
        done = 0

        def batches(table: sa.Table) -> Iterator[RowBatches]:
            nonlocal done
            for rows in _read(reader, table):
                yield rows
                done += len(rows)
                progress("Copying rows", done, total)

        for table in tables:
            (_insert if target.is_sqlite else _copy)(writer, table, batches(table))
        _resume_numbering(reader, writer)


def _make_room(connection: sa.Connection, store: Store, replace: bool) -> None:
    tables = metadata.sorted_tables
    names = ", ".join(connection.dialect.identifier_preparer.format_table(table) for table in tables)
    if connection.scalar(sa.select(sa.exists().where(alive()))):
        raise ChronotaleError(f"A job is running on {store.name}. Let it end, or stop it and wait a minute.")
    if not store.is_sqlite:
        connection.exec_driver_sql(f"LOCK TABLE {names}")
    holdings = (connection.scalar(sa.select(sa.exists().select_from(t))) for t in tables if t is not jobs)
    if not replace and any(holdings):
        raise ChronotaleError(
            f"The database {store.name} is not empty. Name a new one, or give --replace to lose its data."
        )
    if store.is_sqlite:
        for table in reversed(tables):
            connection.execute(table.delete())
    else:
        connection.exec_driver_sql(f"TRUNCATE {names} RESTART IDENTITY")


def _read(connection: sa.Connection, table: sa.Table) -> Iterator[RowBatches]:
    query = sa.select(*map(_as_stored, table.c)).order_by(*table.primary_key)
    size = _LARGE_ROWS_AT_ONCE if "weights" in table.c else _ROWS_AT_ONCE
    with connection.execute(query, execution_options={"yield_per": size}) as result:
        yield from result.partitions()


def _as_stored(column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """Both databases take what the other's driver gives, but for times, so only those are converted."""
    if isinstance(column.type, sa.JSON):
        return sa.cast(column, sa.Text)
    return column if isinstance(column.type, sa.DateTime) else sa.type_coerce(column, sa.types.NullType())


def _insert(connection: sa.Connection, table: sa.Table, batches: Iterator[RowBatches]) -> None:
    dialect = connection.dialect
    statement = f"INSERT INTO {_named(connection, table)} VALUES ({', '.join('?' * len(table.c))})"
    writers: list[Callable[[Any], Any] | None] = [
        c.type.dialect_impl(dialect).bind_processor(dialect) if isinstance(c.type, sa.DateTime) else None
        for c in table.c
    ]

    def written(row: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(write(value) if write else value for write, value in zip(writers, row, strict=True))

    for rows in batches:
        connection.exec_driver_sql(statement, list(map(written if any(writers) else tuple, rows)))


def _copy(connection: sa.Connection, table: sa.Table, batches: Iterator[RowBatches]) -> None:
    driver = connection.dialect.loaded_dbapi
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(f"COPY {_named(connection, table)} FROM STDIN") as copy:
            for rows in batches:
                for row in rows:
                    copy.write_row(tuple(row))
    except driver.Error as error:
        cause = str(error).partition("\n")[0]  # later lines quote the row
        raise ChronotaleError(
            f"PostgreSQL refused the table {table.name}: {cause}\n"
            "Nothing was changed. Check the server, or restore into a SQLite file."
        ) from None


def _named(connection: sa.Connection, table: sa.Table) -> str:
    quote = connection.dialect.identifier_preparer.quote
    return f"{quote(table.name)} ({', '.join(quote(column.name) for column in table.c)})"


def _resume_numbering(source: sa.Connection, target: sa.Connection) -> None:
    """Counters know nothing of keys that were given to them, nor of those that erased patients had."""
    for table in metadata.sorted_tables:
        if (key := table.autoincrement_column) is None:
            continue
        counter = sa.func.pg_get_serial_sequence(table.name, key.name)
        ours = _COUNTERS.c.name == table.name
        if source.dialect.name == "sqlite":
            used = source.scalar(sa.select(_COUNTERS.c.seq).where(ours))
        else:
            used = source.scalar(sa.select(sa.func.pg_sequence_last_value(sa.cast(counter, REGCLASS))))
        if not (last := max(used or 0, target.scalar(sa.select(sa.func.max(key))) or 0)):
            continue
        if target.dialect.name != "sqlite":
            target.execute(sa.select(sa.func.setval(counter, last)))
        elif table.dialect_options["sqlite"]["autoincrement"]:
            target.execute(_COUNTERS.delete().where(ours))
            target.execute(_COUNTERS.insert().values(name=table.name, seq=last))
