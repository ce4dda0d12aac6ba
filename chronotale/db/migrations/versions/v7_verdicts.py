"""People's word on the entries of a summary."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    words = ("list", "concept", "judgement", "label", "status", "who")
    op.create_table(
        "verdicts",
        sa.Column("key", KEY, nullable=False),
        sa.Column("patient_key", KEY, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in words),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name=op.f("fk_verdicts_patient_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_verdicts")),
    )
    op.create_index(op.f("ix_verdicts_patient_key"), "verdicts", ["patient_key"])
