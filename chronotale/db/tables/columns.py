"""Kinds of column that several tables have."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from chronotale.core.intervals import Moment, Precision

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers only an INTEGER key by itself, and that has 64 bits.
KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def key() -> sa.Column[int]:
    """Our own number for a row. An `id` is always the source's."""
    return sa.Column("key", KEY, primary_key=True)


def owner(name: str, table: str, **options: Any) -> sa.Column[int]:
    """The row that this one belongs to, and is deleted with."""
    return sa.Column(name, KEY, sa.ForeignKey(f"{table}.key", ondelete="CASCADE"), nullable=False, **options)


def moment(name: str) -> tuple[sa.Column[datetime], sa.Column[str]]:
    return sa.Column(name, sa.DateTime), sa.Column(f"{name}_precision", sa.Text)


def moment_from(row: sa.RowMapping, name: str) -> Moment | None:
    return None if row[name] is None else Moment(row[name], Precision(row[f"{name}_precision"]))


def utc_now() -> datetime:
    """For when people and jobs acted. Clinical times are the site's wall clock instead."""
    return datetime.now(UTC).replace(tzinfo=None)
