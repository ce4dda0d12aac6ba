"""People's word on the entries of a patient's summary."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, key, metadata, owner

# Append-only. `label` and `status` are the entry's, as the person saw it.
verdicts = sa.Table(
    "verdicts",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column("list", TEXT, nullable=False),
    sa.Column("concept", TEXT, nullable=False),
    sa.Column("judgement", TEXT, nullable=False),
    sa.Column("label", TEXT, nullable=False),
    sa.Column("status", TEXT, nullable=False),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
)
