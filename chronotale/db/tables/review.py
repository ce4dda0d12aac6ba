"""The work of annotators, apart from their corrections."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, key, metadata, owner

batches = sa.Table(
    "batches",
    metadata,
    key(),
    sa.Column("blind", sa.Boolean, nullable=False),  # each reader works in a layer of their own
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
)

batch_notes = sa.Table(
    "batch_notes",
    metadata,
    owner("note_key", "notes", primary_key=True),
    owner("batch_key", "batches", index=True),
    sa.Column("position", sa.Integer, nullable=False),
)

# What a person saw when they signed, so that a later extraction cannot change gold.
# It holds until a correction after `revision` comes to its layer.
sign_offs = sa.Table(
    "sign_offs",
    metadata,
    key(),
    owner("note_key", "notes", index=True),
    sa.Column("layer", TEXT, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("tagging", TEXT, nullable=False),  # JSON
)
