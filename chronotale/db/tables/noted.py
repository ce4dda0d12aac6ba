"""What patients' timelines and summaries hold from notes alone, so that a query can ask it in SQL.

These rows are derived, with people's corrections applied. A write that may change them queues the patient.
"""

import sqlalchemy as sa

from chronotale.db.tables.columns import TEXT, Seconds, key, metadata, owner, span

noted_events = sa.Table(
    "noted_events",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column(
        "kind", TEXT, nullable=False, index=True
    ),  # an EventKind, the EncounterKind of a stay, or "due"
    sa.Column("concept", TEXT, index=True),
    sa.Column("label", TEXT, nullable=False),
    sa.Column("assertion", TEXT, nullable=False),  # for what is due, its status
    sa.Column("earliest", Seconds),  # of its start
    sa.Column("latest", Seconds),  # exclusive
    sa.Column("ended", Seconds),  # the last day of a stay
    sa.Column("known", Seconds),
    sa.Column("value", sa.Double),
    sa.Column("unit", TEXT),
    owner("note_key", "notes", index=True),
    *span(),
)
DUE = "due"

noted_queue = sa.Table("noted_queue", metadata, key(), owner("patient_key", "patients", index=True))
