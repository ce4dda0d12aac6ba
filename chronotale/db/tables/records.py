"""What was imported: patients, encounters, coded events and notes."""

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, key, metadata, moment, owner

imports = sa.Table(
    "imports",
    metadata,
    key(),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("complete", sa.Boolean, nullable=False),
)

patients = sa.Table(
    "patients",
    metadata,
    key(),
    owner("import_key", "imports"),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("sex", sa.Text),
    *moment("born"),
    *moment("died"),
    sa.Column("followed_until", sa.DateTime),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.UniqueConstraint("id", "source"),
)

encounters = sa.Table(
    "encounters",
    metadata,
    key(),
    owner("import_key", "imports"),
    owner("patient_key", "patients"),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    *moment("start"),
    *moment("end"),
    sa.Column("description", sa.Text),
    sa.Column("ended_in_death", sa.Boolean, nullable=False),
    sa.UniqueConstraint("patient_key", "id"),
)

codes = sa.Table(
    "codes",
    metadata,
    key(),
    sa.Column("system", sa.Text, nullable=False),
    sa.Column("code", sa.Text, nullable=False),
    sa.Column("description", sa.Text, nullable=False),
)

coded_events = sa.Table(
    "coded_events",
    metadata,
    key(),
    owner("import_key", "imports"),
    owner("patient_key", "patients", index=True),
    sa.Column("fingerprint", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("code_key", KEY, sa.ForeignKey("codes.key"), nullable=False),
    sa.Column("group_key", KEY, sa.ForeignKey("codes.key")),
    *moment("time"),
    sa.Column("known", sa.DateTime),
    *moment("end"),
    sa.Column("encounter_id", sa.Text),
    sa.Column("assertion", sa.Text, nullable=False),
    sa.Column("billing", sa.Boolean, nullable=False),
    sa.Column("principal", sa.Boolean, nullable=False),
    sa.Column("status", sa.Text),
    sa.Column("value", sa.Double),
    sa.Column("text", sa.Text),
    sa.Column("unit", sa.Text),
    sa.Column("low", sa.Double),
    sa.Column("high", sa.Double),
)

# A row is one version of a note, and its text never changes.
notes = sa.Table(
    "notes",
    metadata,
    key(),
    owner("import_key", "imports"),
    owner("patient_key", "patients"),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("title", sa.Text),
    sa.Column("encounter_id", sa.Text),
    *moment("note_time"),
    *moment("admitted"),
    *moment("discharged"),
    *moment("born"),
    sa.Column("text", sa.Text, nullable=False),
    sa.UniqueConstraint("patient_key", "id", "version"),
)


def visible(table: sa.FromClause) -> sa.ColumnElement[bool]:
    """Rows stay hidden until their import is complete."""
    return table.c.import_key.in_(sa.select(imports.c.key).where(imports.c.complete))
