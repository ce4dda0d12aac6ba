"""What was imported: patients, encounters, coded events and notes."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, key, metadata, moment, owner

_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)


def from_seconds(seconds: int) -> datetime:
    return _EPOCH + seconds * _SECOND


class Seconds(sa.TypeDecorator[datetime]):
    """A time as seconds from 1970. SQLite would keep it as text, at five times the size."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _SECOND

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_seconds(value)


sources = sa.Table(
    "sources",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("format", sa.Text),  # of its first import
    sa.Column("origin", sa.Text),  # the path of its first import
)

patients = sa.Table(
    "patients",
    metadata,
    key(),
    sa.Column("source", sa.Text, sa.ForeignKey("sources.name"), nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("sex", sa.Text),
    *moment("born"),
    *moment("died"),
    sa.Column("followed_until", sa.DateTime),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.UniqueConstraint("id", "source"),
    sqlite_autoincrement=True,  # a link to an erased patient must never open the next one
)

encounters = sa.Table(
    "encounters",
    metadata,
    key(),
    owner("patient_key", "patients"),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("part_of", sa.Text),
    *moment("start"),
    *moment("end"),
    sa.Column("description", sa.Text),
    sa.Column("ended_in_death", sa.Boolean, nullable=False),
    sa.UniqueConstraint("patient_key", "id"),
)

# A code has a row for each wording, so that an event keeps the words that its source gave it.
codes = sa.Table(
    "codes",
    metadata,
    key(),
    sa.Column("system", sa.Text, nullable=False),
    sa.Column("code", sa.Text, nullable=False, index=True),
    sa.Column("description", sa.Text, nullable=False),
)

coded_events = sa.Table(
    "coded_events",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("code_key", KEY, sa.ForeignKey("codes.key"), nullable=False),
    sa.Column("group_key", KEY, sa.ForeignKey("codes.key")),
    sa.Column("time", Seconds),
    sa.Column("time_precision", sa.Text),
    sa.Column("known", Seconds),
    sa.Column("end", Seconds),
    sa.Column("end_precision", sa.Text),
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
