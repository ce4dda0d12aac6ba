"""Who did what with which patient."""

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, TEXT, key, metadata

audit = sa.Table(
    "audit",
    metadata,
    key(),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("action", TEXT, nullable=False),
    sa.Column("patient_key", KEY, sa.ForeignKey("patients.key", ondelete="SET NULL"), index=True),
    sa.Column("detail", TEXT),  # never a patient's data
)
