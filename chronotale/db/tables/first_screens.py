"""What the app first shows of a long record, worked out ahead of time. It can always be made again."""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, metadata, owner

first_screens = sa.Table(
    "first_screens",
    metadata,
    owner("patient_key", "patients", primary_key=True),
    sa.Column("checksum", TEXT, nullable=False),  # of all that it was made from
    sa.Column("content", sa.LargeBinary, nullable=False),
)
