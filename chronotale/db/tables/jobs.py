"""Long jobs."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, key, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    key(),
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("state", TEXT, nullable=False),
    sa.Column("step", TEXT),
    sa.Column("done", sa.BigInteger, nullable=False),
    sa.Column("total", sa.BigInteger),
    sa.Column("started", sa.DateTime, nullable=False),
    sa.Column("heartbeat", sa.DateTime, nullable=False),
    sa.Column("message", TEXT),  # how it went, for a job that has no terminal
)
