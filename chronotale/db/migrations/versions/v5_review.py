"""Batches, sign-offs, the audit log, and what a job has to say."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _belongs(table: str, column: str, to: str, ondelete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{to}.key"], name=op.f(f"fk_{table}_{column}"), ondelete=ondelete
    )


def upgrade() -> None:
    op.add_column("jobs", sa.Column("message", sa.Text()))
    op.create_table(
        "batches",
        sa.Column("key", KEY, nullable=False),
        sa.Column("blind", sa.Boolean(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_batches")),
    )
    op.create_table(
        "batch_notes",
        sa.Column("note_key", KEY, nullable=False),
        sa.Column("batch_key", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        _belongs("batch_notes", "note_key", "notes"),
        _belongs("batch_notes", "batch_key", "batches"),
        sa.PrimaryKeyConstraint("note_key", name=op.f("pk_batch_notes")),
    )
    op.create_table(
        "sign_offs",
        sa.Column("key", KEY, nullable=False),
        sa.Column("note_key", KEY, nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("tagging", sa.Text(), nullable=False),
        _belongs("sign_offs", "note_key", "notes"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_sign_offs")),
    )
    op.create_table(
        "audit",
        sa.Column("key", KEY, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("patient_key", KEY),
        sa.Column("detail", sa.Text()),
        _belongs("audit", "patient_key", "patients", "SET NULL"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_audit")),
    )
    for table, column in (("batch_notes", "batch_key"), ("sign_offs", "note_key"), ("audit", "patient_key")):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])
