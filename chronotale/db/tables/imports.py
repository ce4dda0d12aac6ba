"""Imports, and what they said of records beyond their content: retractions, repeats and what stood when."""

from typing import Any

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, TEXT, Seconds, key, metadata, owner

sources = sa.Table(
    "sources",
    metadata,
    sa.Column("name", TEXT, primary_key=True),
    sa.Column("format", TEXT),  # of its first import
    sa.Column("origin", TEXT),  # a digest of the path of its first import
    sa.Column("zone", TEXT),  # the time zone that its UTC offsets point to
)

# What was stored before imports were recorded counts as one for each source, with no `who` and no `at`.
imports = sa.Table(
    "imports",
    metadata,
    key(),
    sa.Column("source", TEXT, sa.ForeignKey("sources.name", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("name", TEXT),  # of the file or folder
    sa.Column("who", TEXT),
    sa.Column("at", sa.DateTime),
    sa.Column("newest", Seconds),  # the newest time in it
    sa.Column("finished", sa.Boolean, nullable=False),
    sa.Column("stored", sa.BigInteger),
    sa.Column("repeated", sa.BigInteger),
    sa.Column("rejected", sa.BigInteger),
    sa.Column("rejects_file", TEXT),  # from the folder that it was run in
    sa.Column("taken_back_by", TEXT),
    sa.Column("taken_back_at", sa.DateTime),
    sa.CheckConstraint("(taken_back_by IS NULL) = (taken_back_at IS NULL)", name="taken_back"),
    sqlite_autoincrement=True,
)

import_files = sa.Table(
    "import_files",
    metadata,
    key(),
    owner("import_key", "imports", index=True),
    sa.Column("name", TEXT),  # from the imported file or folder down
    sqlite_autoincrement=True,
)


def statement_columns() -> list[sa.Column[Any]]:
    """Where a source said something, and when it says that it changed."""
    return [
        sa.Column("file_key", KEY, sa.ForeignKey("import_files.key"), nullable=False, index=True),
        sa.Column("row", sa.BigInteger),
        sa.Column("changed", Seconds),
        sa.Column("revision", sa.BigInteger),
        sa.Column("filed_under", TEXT),  # the id that it named its patient by, if that is an alias
    ]


def _kind() -> sa.Column[str]:
    return sa.Column("kind", TEXT, nullable=False)  # patients, encounters, events or notes


# One that names no patient withdraws the id from every patient of its source.
retractions = sa.Table(
    "retractions",
    metadata,
    key(),
    sa.Column("patient_key", KEY, sa.ForeignKey("patients.key", ondelete="CASCADE"), index=True),
    _kind(),
    sa.Column("id", TEXT, nullable=False, index=True),
    *statement_columns(),
)

# The stored rows that a later file gave again. They are packed, for a nightly export repeats nearly all.
repeats = sa.Table(
    "repeats",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    _kind(),
    sa.Column("file_key", KEY, sa.ForeignKey("import_files.key"), nullable=False, index=True),
    sa.Column("filed_under", TEXT),
    sa.Column("rows", sa.LargeBinary, nullable=False),
)

# Derived from the rest, and in the order of their keys. A row with none stood always, or else never.
spells = sa.Table(
    "spells",
    metadata,
    key(),
    owner("patient_key", "patients", index=True),
    _kind(),
    sa.Column("row_key", KEY, nullable=False),
    sa.Column("since", Seconds),
    sa.Column("until", Seconds),
    sa.CheckConstraint("since <= until", name="order"),
)
