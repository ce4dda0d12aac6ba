"""An open database, and who is using it."""

import getpass
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.migrations import migrate

DEFAULT_FILE = "chronotale.db"
LOCK_WAIT_SECONDS = 60
CONNECT_SECONDS = 5


class NoDatabaseError(ChronotaleError):
    """The SQLite file is not there."""


@dataclass(frozen=True)
class Store:
    engine: sa.Engine
    user: str
    role: Role = Role.ADMIN  # whoever can open the database themselves may do anything with it
    is_reader: bool = False  # a named person who may annotate, from whom a blind batch hides the others' work
    role_now: Callable[[], Role] | None = None  # asked at each read and write, where a sign-in can end

    @classmethod
    def open(cls, location: str | Path | None = None, *, create: bool = False) -> Self:
        """Open a SQLite file or a database URL, and bring its tables up to date."""
        url = database_url(location)
        engine = _sqlite_engine(url, create) if url.get_backend_name() == "sqlite" else _postgres_engine(url)
        store = cls(engine, getpass.getuser())
        try:
            with store._explained():
                migrate(engine, store.name)
        except BaseException:
            store.close()
            raise
        return store

    def as_user(
        self, user: str, role: Role | None = None, role_now: Callable[[], Role] | None = None
    ) -> Self:
        role = self.role if role is None else role
        return replace(self, user=user, role=role, is_reader=role >= Role.ANNOTATOR, role_now=role_now)

    def require(self, role: Role) -> None:
        if self.role < role or (self.role_now and self.role_now() < role):
            raise ChronotaleError(f"This needs the role {role.name.lower()}. Ask an admin to give it to you.")

    @property
    def name(self) -> str:
        """What to call the database in a message. It holds no password."""
        url = self.engine.url
        return str(url.database) if self.is_sqlite else str(url.set(drivername="postgresql", query={}))

    @property
    def is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"

    @contextmanager
    def reading(self, needs: Role = Role.VIEWER) -> Iterator[sa.Connection]:
        """One snapshot of the database, which blocks no writer."""
        self.require(needs)
        options: dict[str, Any] = {} if self.is_sqlite else {"isolation_level": "REPEATABLE READ"}
        with self._explained(), self.engine.connect() as connection:
            yield connection.execution_options(**options)

    @contextmanager
    def writing(self, needs: Role = Role.ADMIN, *, bulk: bool = False) -> Iterator[sa.Connection]:
        """One transaction. Keep it short, for SQLite lets one writer in at a time.

        `bulk` is for many small statements, each of whose undo journals SQLite then keeps in memory.
        """
        self.require(needs)
        with self._explained(), self.engine.connect() as connection:
            connection.execution_options(writing=True, bulk=bulk)
            with connection.begin():
                yield connection

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.IntegrityError:
            raise  # callers know what a broken constraint means
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            cure = (
                "Check that it is a Chronotale file, that you may write there and that the disk has room."
                if self.is_sqlite
                else "Check that the server runs and has room, and the address, user and password in --db."
            )
            raise ChronotaleError(f"Cannot use the database {self.name}: {cause}\n{cure}") from error


def database_url(location: str | Path | None) -> sa.URL:
    text = str(location or DEFAULT_FILE)
    if "://" not in text:
        return sa.URL.create("sqlite", database=str(Path(text).expanduser()))
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise ChronotaleError(
        "The database URL is not one that Chronotale can use.\n"
        "Give a SQLite file, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
    )


def _sqlite_engine(url: sa.URL, create: bool) -> sa.Engine:
    path = Path(str(url.database))
    if not path.exists():
        if not create:
            raise NoDatabaseError(
                f"There is no database at {path}.\nRun `chronotale import` first, or name one with --db."
            )
        if not path.parent.is_dir():
            raise ChronotaleError(f"The folder {path.parent} does not exist. Create it, or change --db.")
        path.touch(mode=0o600)
    # Transactions are begun below, so the driver's own are off.
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=arguments, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A transaction that reads first cannot wait for the write lock later, so writers take it at once.
        options = connection.get_execution_options()
        if options.get("bulk"):
            connection.exec_driver_sql("PRAGMA temp_store = MEMORY")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writing") else "BEGIN")
        if options.get("bulk"):  # it holds for this transaction, and must not for a later sort or VACUUM
            connection.exec_driver_sql("PRAGMA temp_store = DEFAULT")

    return engine


def _postgres_engine(url: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(
            url,
            connect_args={"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"},
            hide_parameters=True,
            pool_pre_ping=True,
        )
    except ImportError:
        raise ChronotaleError('PostgreSQL needs its driver. Run: pip install "psycopg[binary]"') from None
