"""Trained risk models, and what they predicted."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _owner(table: str, column: str, owner: str) -> tuple[sa.Column[int], sa.ForeignKeyConstraint]:
    name = op.f(f"fk_{table}_{column}")
    reference = sa.ForeignKeyConstraint([column], [f"{owner}.key"], name=name, ondelete="CASCADE")
    return sa.Column(column, KEY, nullable=False), reference


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("key", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_models")),
        sa.UniqueConstraint("name", name=op.f("uq_models_name")),
    )
    op.create_table(
        "model_patients",
        *_owner("model_patients", "model_key", "models"),
        *_owner("model_patients", "patient_key", "patients"),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("label_times", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("model_key", "patient_key", name=op.f("pk_model_patients")),
    )
    op.create_index(op.f("ix_model_patients_patient_key"), "model_patients", ["patient_key"])
    op.create_table(
        "predictions",
        sa.Column("key", KEY, nullable=False),
        *_owner("predictions", "model_key", "models"),
        sa.Column("job_key", KEY, nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_predictions")),
    )
    op.create_table(
        "risk_curves",
        *_owner("risk_curves", "prediction_key", "predictions"),
        *_owner("risk_curves", "patient_key", "patients"),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("times", sa.JSON(), nullable=False),
        sa.Column("risks", sa.JSON(), nullable=False),
        sa.Column("unknown_share", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("prediction_key", "patient_key", "task", name=op.f("pk_risk_curves")),
    )
    op.create_index(op.f("ix_risk_curves_patient_key"), "risk_curves", ["patient_key"])
