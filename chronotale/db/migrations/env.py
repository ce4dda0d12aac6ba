"""Alembic's entry point. `migrate` hands it a connection with a transaction open."""

from alembic import context

from chronotale.db.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True
)
context.run_migrations()
