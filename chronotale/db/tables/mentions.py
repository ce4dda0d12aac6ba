"""What the machine found in notes and, kept apart from it, what people corrected."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, key, metadata, owner, span


def _mention_columns() -> list[sa.schema.SchemaItem]:
    return [
        owner("extraction_key", "extractions", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *span(),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("earliest", sa.DateTime),
        sa.Column("latest", sa.DateTime),
        sa.Column("offset", sa.JSON(none_as_null=True)),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Column("why", TEXT, nullable=False),
    ]


# A tagger with its settings, so that a corrected note is resolved again just as it was extracted.
extractors = sa.Table(
    "extractors",
    metadata,
    key(),
    sa.Column("fingerprint", TEXT, nullable=False, unique=True),
    sa.Column("settings", sa.JSON, nullable=False),
)

extractions = sa.Table(
    "extractions",
    metadata,
    key(),
    owner("note_key", "notes", unique=True),
    owner("extractor_key", "extractors", index=True),
    sa.Column("dates", TEXT, nullable=False),  # as used: a later import may add a birth or a stay
    sa.Column("reading", sa.JSON, nullable=False),
)

time_mentions = sa.Table(
    "time_mentions",
    metadata,
    *_mention_columns(),
    sa.Column("type", TEXT, nullable=False),
    sa.Column("value", TEXT),
    sa.Column("mod", TEXT),
    sa.Column("freq", TEXT),
    sa.Column("anchor", TEXT),
    sa.Column("attended", sa.JSON, nullable=False),
)

event_mentions = sa.Table(
    "event_mentions",
    metadata,
    *_mention_columns(),
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("label", TEXT, nullable=False),
    sa.Column("assertion", TEXT, nullable=False),
    sa.Column("change", TEXT),
    sa.Column("time", sa.Integer),
    sa.Column("order", sa.Integer, nullable=False),
    sa.Column("concept", TEXT, index=True),
    sa.Column("resolved", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("value", sa.Double),
    sa.Column("unit", TEXT),
)

# Append-only. `seen` is the key of the note's last correction that the writer had before them, or 0.
corrections = sa.Table(
    "corrections",
    metadata,
    key(),
    owner("note_key", "notes", index=True),
    *span(),
    sa.Column("field", TEXT, nullable=False),
    sa.Column("before", TEXT),
    sa.Column("after", TEXT),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("layer", TEXT, nullable=False),
    sa.Column("seen", sa.BigInteger, nullable=False),
)
