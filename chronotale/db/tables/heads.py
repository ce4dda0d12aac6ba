"""The encoder's heads, as `learn` retrained them from corrections."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, key, metadata

# The newest row that has not been undone is in use.
learned_heads = sa.Table(
    "learned_heads",
    metadata,
    key(),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("report", sa.JSON, nullable=False),
    sa.Column("weights", sa.LargeBinary, nullable=False),
    sa.Column("undone_by", TEXT),
    sa.Column("undone_at", sa.DateTime),
)
