"""What was imported: patients, encounters, coded events and notes.

A row of `patient_versions`, `encounter_versions`, `coded_events` or `notes` is one version of a record, and
only those that are not `superseded` stand today. `patients` and `encounters` hold what their versions add
up to.
"""

from typing import Any

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, TEXT, Seconds, key, metadata, moment, owner
from chronotale.db.tables.imports import statement_columns


def _version_columns() -> list[sa.Column[Any]]:
    return [
        *statement_columns(),
        sa.Column("superseded", sa.Boolean, nullable=False, server_default=sa.false()),
    ]


def _person() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT),
        sa.Column("sex", TEXT),
        *moment("born"),
        *moment("died"),
        sa.Column("followed_until", sa.DateTime),
        sa.Column("mrn", TEXT, index=True),
    ]


def _stay() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("id", TEXT, nullable=False),
        sa.Column("part_of", TEXT),
        *moment("start"),
        *moment("end"),
        sa.Column("description", TEXT),
    ]


def _where_given(name: str, first: str, *more: str) -> sa.Index:
    given = sa.text(f"{first} IS NOT NULL")
    return sa.Index(name, first, *more, sqlite_where=given, postgresql_where=given)


patients = sa.Table(
    "patients",
    metadata,
    key(),
    sa.Column("source", TEXT, sa.ForeignKey("sources.name"), nullable=False, index=True),
    *_person(),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.Column("updated", sa.DateTime),  # when an import last changed their record, in UTC
    sa.UniqueConstraint("id", "source"),
    sqlite_autoincrement=True,  # a link to an erased patient must never open the next one
)

# Every id that a source has named a patient by has a row here, if only a blank one.
patient_versions = sa.Table(
    "patient_versions",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    *_person(),
    sa.Column("synthetic", sa.Boolean),
    sa.Column("replaced_by", TEXT),
    sa.Column("complete", sa.Boolean),
    *_version_columns(),
    sa.Index(None, "id"),
)

encounters = sa.Table(
    "encounters",
    metadata,
    key(),
    owner("patient_key", "patients"),
    sa.Column("kind", TEXT, nullable=False),
    *_stay(),
    sa.Column("ended_in_death", sa.Boolean, nullable=False),
    sa.CheckConstraint("start IS NOT NULL", name="started"),
    sa.UniqueConstraint("patient_key", "id"),
)

encounter_versions = sa.Table(
    "encounter_versions",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column("kind", TEXT),
    *_stay(),
    sa.Column("ended_in_death", sa.Boolean),
    sa.Column("complete", sa.Boolean),
    *_version_columns(),
    sa.Index(None, "id", "start"),
)

# A code has a row for each wording, so that an event keeps the words that its source gave it.
codes = sa.Table(
    "codes",
    metadata,
    key(),
    sa.Column("system", TEXT, nullable=False),
    sa.Column("code", TEXT, nullable=False, index=True),
    sa.Column("description", TEXT, nullable=False),
)

coded_events = sa.Table(
    "coded_events",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("code_key", KEY, sa.ForeignKey("codes.key"), nullable=False, index=True),
    sa.Column("group_key", KEY, sa.ForeignKey("codes.key")),
    *moment("time", Seconds),
    sa.Column("known", Seconds),
    *moment("end", Seconds),
    sa.Column("encounter_id", TEXT),
    sa.Column("assertion", TEXT, nullable=False),
    sa.Column("billing", sa.Boolean, nullable=False),
    sa.Column("principal", sa.Boolean, nullable=False),
    sa.Column("status", TEXT),
    sa.Column("value", sa.Double),
    sa.Column("text", TEXT),
    sa.Column("unit", TEXT),
    sa.Column("low", sa.Double),
    sa.Column("high", sa.Double),
    sa.Column("reason", TEXT),
    sa.Column("id", TEXT),  # one that begins with MADE_UP is ours, for a fact that had none and changed
    *_version_columns(),
    _where_given("ix_coded_events_group_key", "group_key"),
    _where_given("ix_coded_events_id_time", "id", "time"),
)
MADE_UP = "#"

# A row's text never changes. Its `version` counts in the order of arrival.
notes = sa.Table(
    "notes",
    metadata,
    key(),
    owner("patient_key", "patients"),
    sa.Column("id", TEXT, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("title", TEXT),
    sa.Column("encounter_id", TEXT),
    *moment("note_time"),
    *moment("admitted"),
    *moment("discharged"),
    *moment("born"),
    sa.Column("text", TEXT, nullable=False),
    *_version_columns(),
    sa.UniqueConstraint("patient_key", "id", "version"),
    sa.Index(None, "id", "note_time"),
    sqlite_autoincrement=True,  # as for patients
)

# By the kind of record, as `retractions`, `repeats` and `spells` name it.
VERSIONS = {
    "patients": patient_versions,
    "encounters": encounter_versions,
    "events": coded_events,
    "notes": notes,
}
