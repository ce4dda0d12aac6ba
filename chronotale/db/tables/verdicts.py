"""People's word on the entries of a patient's summary."""

import sqlalchemy as sa

from chronotale.db.tables.columns import key, metadata, owner

# Append-only. `label` and `status` are the entry's, as the person saw it.
verdicts = sa.Table(
    "verdicts",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column("list", sa.Text, nullable=False),
    sa.Column("concept", sa.Text, nullable=False),
    sa.Column("judgement", sa.Text, nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
)
