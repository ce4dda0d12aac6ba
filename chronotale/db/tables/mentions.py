"""What the machine found in notes and, kept apart from it, what people corrected."""

from typing import Any

import sqlalchemy as sa

from chronotale.db.tables.columns import key, metadata, owner


def _mention_columns() -> list[sa.Column[Any]]:
    return [
        owner("extraction_key", "extractions", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("end", sa.Integer, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("earliest", sa.DateTime),
        sa.Column("latest", sa.DateTime),
        sa.Column("offset", sa.JSON(none_as_null=True)),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
    ]


# A tagger with its settings, so that a corrected note is resolved again just as it was extracted.
extractors = sa.Table(
    "extractors",
    metadata,
    key(),
    sa.Column("fingerprint", sa.Text, nullable=False, unique=True),
    sa.Column("settings", sa.JSON, nullable=False),
)

extractions = sa.Table(
    "extractions",
    metadata,
    key(),
    owner("note_key", "notes", unique=True),
    owner("extractor_key", "extractors"),
    sa.Column("dates", sa.Text, nullable=False),  # as used: a later import may add a birth or a stay
    sa.Column("reading", sa.JSON, nullable=False),
)

time_mentions = sa.Table(
    "time_mentions",
    metadata,
    *_mention_columns(),
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("value", sa.Text),
    sa.Column("mod", sa.Text),
    sa.Column("freq", sa.Text),
    sa.Column("anchor", sa.Text),
    sa.Column("attended", sa.JSON, nullable=False),
)

event_mentions = sa.Table(
    "event_mentions",
    metadata,
    *_mention_columns(),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("assertion", sa.Text, nullable=False),
    sa.Column("change", sa.Text),
    sa.Column("time", sa.Integer),
    sa.Column("order", sa.Integer, nullable=False),
    sa.Column("concept", sa.Text, index=True),
    sa.Column("resolved", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("value", sa.Double),
    sa.Column("unit", sa.Text),
)

# Append-only. `seen` is the key of the note's last correction that the writer had before them, or 0.
corrections = sa.Table(
    "corrections",
    metadata,
    key(),
    owner("note_key", "notes", index=True),
    sa.Column("start", sa.Integer, nullable=False),
    sa.Column("end", sa.Integer, nullable=False),
    sa.Column("field", sa.Text, nullable=False),
    sa.Column("before", sa.Text),
    sa.Column("after", sa.Text),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("layer", sa.Text, nullable=False),
    sa.Column("seen", sa.BigInteger, nullable=False),
)
