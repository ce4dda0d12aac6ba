"""Long jobs."""

import sqlalchemy as sa

from chronotale.db.tables.columns import key, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    key(),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("step", sa.Text),
    sa.Column("done", sa.BigInteger, nullable=False),
    sa.Column("total", sa.BigInteger),
    sa.Column("started", sa.DateTime, nullable=False),
    sa.Column("heartbeat", sa.DateTime, nullable=False),
    sa.Column("message", sa.Text),  # how it went, for a job that has no terminal
)
