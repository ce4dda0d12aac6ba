"""Brings a database's tables up to date with Alembic.

An engine goes in, and `migrate` upgrades its database in one transaction. Read `migrate` below first. The
steps are in `versions`.
"""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from chronotale.core.errors import ChronotaleError
from chronotale.db.tables import metadata

VERSION_TABLE = "chronotale_version"
_FOLDER = Path(__file__).parent
_POSTGRES_LOCK = 0x4348524F  # any number, so long as every process takes the same


def revisions() -> list[str]:
    """Every version of the tables that this release knows, oldest first."""
    return [script.revision for script in ScriptDirectory(_FOLDER).walk_revisions()][::-1]


def revision_of(connection: sa.Connection) -> str | None:
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


def migrate(engine: sa.Engine, name: str) -> None:
    """Upgrade in one transaction. A database that is newer, or another program's, is left untouched."""
    known = revisions()
    is_sqlite = engine.dialect.name == "sqlite"
    with engine.connect() as connection:
        if not is_sqlite:  # one snapshot, as another process may be migrating
            connection.execution_options(isolation_level="REPEATABLE READ")
        revision = revision_of(connection)
        if revision == known[-1]:
            return
        if revision is None and (taken := set(sa.inspect(connection).get_table_names()) & {*metadata.tables}):
            raise ChronotaleError(
                f"The database {name} has another program's table, {min(taken)}. Name a new database."
            )
        if revision is not None and revision not in known:
            raise ChronotaleError(f"The database {name} is from a newer Chronotale. Upgrade first.")
    with engine.execution_options(writing=True).connect() as connection:
        if is_sqlite:
            # A table is altered by copying it and dropping the old one, which must delete nothing else.
            connection.detach()
            for setting in ("journal_mode = WAL", "foreign_keys = OFF", "secure_delete = ON"):
                connection.connection.cursor().execute(f"PRAGMA {setting}").fetchall()
        with connection.begin():
            if not is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
            command.upgrade(config, "head")
