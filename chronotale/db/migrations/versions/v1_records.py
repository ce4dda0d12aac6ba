"""Jobs, and what is imported."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "codes",
        sa.Column("key", KEY, nullable=False),
        sa.Column("system", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_codes")),
    )
    op.create_index(op.f("ix_codes_code"), "codes", ["code"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("key", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), nullable=True),
        sa.Column("done", sa.BigInteger(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=True),
        sa.Column("started", sa.DateTime(), nullable=False),
        sa.Column("heartbeat", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_jobs")),
    )
    op.create_table(
        "sources",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_sources")),
    )
    op.create_table(
        "patients",
        sa.Column("key", KEY, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("born", sa.DateTime(), nullable=True),
        sa.Column("born_precision", sa.Text(), nullable=True),
        sa.Column("died", sa.DateTime(), nullable=True),
        sa.Column("died_precision", sa.Text(), nullable=True),
        sa.Column("followed_until", sa.DateTime(), nullable=True),
        sa.Column("synthetic", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["source"], ["sources.name"], name=op.f("fk_patients_source")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_patients")),
        sa.UniqueConstraint("id", "source", name=op.f("uq_patients_id_source")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "coded_events",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("code_key", KEY, nullable=False),
        sa.Column("group_key", KEY, nullable=True),
        sa.Column("time", sa.BigInteger(), nullable=True),
        sa.Column("time_precision", sa.Text(), nullable=True),
        sa.Column("known", sa.BigInteger(), nullable=True),
        sa.Column("end", sa.BigInteger(), nullable=True),
        sa.Column("end_precision", sa.Text(), nullable=True),
        sa.Column("encounter_id", sa.Text(), nullable=True),
        sa.Column("assertion", sa.Text(), nullable=False),
        sa.Column("billing", sa.Boolean(), nullable=False),
        sa.Column("principal", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=True),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("unit", sa.Text(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["code_key"], ["codes.key"], name=op.f("fk_coded_events_code_key")),
        sa.ForeignKeyConstraint(["group_key"], ["codes.key"], name=op.f("fk_coded_events_group_key")),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name=op.f("fk_coded_events_patient_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_coded_events")),
    )
    op.create_index(op.f("ix_coded_events_patient_key"), "coded_events", ["patient_key"], unique=False)
    op.create_table(
        "encounters",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("part_of", sa.Text(), nullable=True),
        sa.Column("start", sa.DateTime(), nullable=True),
        sa.Column("start_precision", sa.Text(), nullable=True),
        sa.Column("end", sa.DateTime(), nullable=True),
        sa.Column("end_precision", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("ended_in_death", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name=op.f("fk_encounters_patient_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_encounters")),
        sa.UniqueConstraint("patient_key", "id", name=op.f("uq_encounters_patient_key_id")),
    )
    op.create_table(
        "notes",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("encounter_id", sa.Text(), nullable=True),
        sa.Column("note_time", sa.DateTime(), nullable=True),
        sa.Column("note_time_precision", sa.Text(), nullable=True),
        sa.Column("admitted", sa.DateTime(), nullable=True),
        sa.Column("admitted_precision", sa.Text(), nullable=True),
        sa.Column("discharged", sa.DateTime(), nullable=True),
        sa.Column("discharged_precision", sa.Text(), nullable=True),
        sa.Column("born", sa.DateTime(), nullable=True),
        sa.Column("born_precision", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name=op.f("fk_notes_patient_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_notes")),
        sa.UniqueConstraint("patient_key", "id", "version", name=op.f("uq_notes_patient_key_id_version")),
    )
