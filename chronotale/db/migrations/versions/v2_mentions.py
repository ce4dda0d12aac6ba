"""Times and events in notes, and people's corrections."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "extractors",
        sa.Column("key", KEY, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_extractors")),
        sa.UniqueConstraint("fingerprint", name=op.f("uq_extractors_fingerprint")),
    )
    op.create_table(
        "corrections",
        sa.Column("key", KEY, nullable=False),
        sa.Column("note_key", KEY, nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("before", sa.Text(), nullable=True),
        sa.Column("after", sa.Text(), nullable=True),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("seen", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["note_key"], ["notes.key"], name=op.f("fk_corrections_note_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_corrections")),
    )
    op.create_index(op.f("ix_corrections_note_key"), "corrections", ["note_key"], unique=False)
    op.create_table(
        "extractions",
        sa.Column("key", KEY, nullable=False),
        sa.Column("note_key", KEY, nullable=False),
        sa.Column("extractor_key", KEY, nullable=False),
        sa.Column("dates", sa.Text(), nullable=False),
        sa.Column("reading", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["extractor_key"],
            ["extractors.key"],
            name=op.f("fk_extractions_extractor_key"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["note_key"], ["notes.key"], name=op.f("fk_extractions_note_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_extractions")),
        sa.UniqueConstraint("note_key", name=op.f("uq_extractions_note_key")),
    )
    op.create_table(
        "event_mentions",
        sa.Column("extraction_key", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("earliest", sa.DateTime(), nullable=True),
        sa.Column("latest", sa.DateTime(), nullable=True),
        sa.Column("offset", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("assertion", sa.Text(), nullable=False),
        sa.Column("change", sa.Text(), nullable=True),
        sa.Column("time", sa.Integer(), nullable=True),
        sa.Column("order", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["extraction_key"],
            ["extractions.key"],
            name=op.f("fk_event_mentions_extraction_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("extraction_key", "position", name=op.f("pk_event_mentions")),
    )
    op.create_table(
        "time_mentions",
        sa.Column("extraction_key", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("earliest", sa.DateTime(), nullable=True),
        sa.Column("latest", sa.DateTime(), nullable=True),
        sa.Column("offset", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=True),
        sa.Column("mod", sa.Text(), nullable=True),
        sa.Column("freq", sa.Text(), nullable=True),
        sa.Column("anchor", sa.Text(), nullable=True),
        sa.Column("attended", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["extraction_key"],
            ["extractions.key"],
            name=op.f("fk_time_mentions_extraction_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("extraction_key", "position", name=op.f("pk_time_mentions")),
    )
