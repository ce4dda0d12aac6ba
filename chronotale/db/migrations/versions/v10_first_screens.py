"""The stored first screens of long records."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "first_screens",
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name=op.f("fk_first_screens_patient_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("patient_key", name=op.f("pk_first_screens")),
    )
