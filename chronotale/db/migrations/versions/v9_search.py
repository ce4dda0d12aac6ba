"""What a search for patients needs: events from notes, and a full-text index of the notes."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

# A later migration that copies the table `notes` on SQLite must create these triggers again.
_SQLITE = (
    "CREATE VIRTUAL TABLE note_words USING fts5(text, content='notes', content_rowid='key')",
    "CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN "
    "INSERT INTO note_words (rowid, text) VALUES (new.key, new.text); END",
    "CREATE TRIGGER note_deleted AFTER DELETE ON notes BEGIN "
    "INSERT INTO note_words (note_words, rowid, text) VALUES ('delete', old.key, old.text); END",
    "INSERT INTO note_words (note_words) VALUES ('rebuild')",
)
_POSTGRES = (
    r"CREATE INDEX note_words ON notes USING gin "
    r"(to_tsvector('simple', regexp_replace(left(text, 200000), '\W+', ' ', 'g')))",
)


def upgrade() -> None:
    op.create_table(
        "noted_events",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("concept", sa.Text()),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("assertion", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger()) for name in ("earliest", "latest", "ended", "known")),
        sa.Column("value", sa.Double()),
        sa.Column("unit", sa.Text()),
        sa.Column("note_key", KEY, nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.CheckConstraint('0 <= start AND start <= "end"', name=op.f("ck_noted_events_span")),
        _owned("noted_events", "patient_key", "patients"),
        _owned("noted_events", "note_key", "notes"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_noted_events")),
    )
    for column in ("patient_key", "kind", "concept", "note_key"):
        op.create_index(op.f(f"ix_noted_events_{column}"), "noted_events", [column])
    op.create_table(
        "noted_queue",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        _owned("noted_queue", "patient_key", "patients"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_noted_queue")),
    )
    op.create_index(op.f("ix_noted_queue_patient_key"), "noted_queue", ["patient_key"])
    op.execute("INSERT INTO noted_queue (patient_key) SELECT DISTINCT patient_key FROM notes")
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRES:
        op.get_bind().exec_driver_sql(statement)


def _owned(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{owner}.key"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE"
    )
