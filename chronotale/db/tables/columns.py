"""Kinds of column that several tables have."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from chronotale.core.intervals import Moment, Precision

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers only an INTEGER key by itself, and that has 64 bits.
KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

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


NUL, NUL_STAND_IN = "\0", "\ufffd"


class _Text(sa.TypeDecorator[str]):
    """PostgreSQL cannot hold a NUL, so neither database is given one. Its stand-in keeps offsets right."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(NUL, NUL_STAND_IN)


TEXT = _Text()


def key() -> sa.Column[int]:
    """Our own number for a row. An `id` is always the source's."""
    return sa.Column("key", KEY, primary_key=True)


def owner(name: str, table: str, **options: Any) -> sa.Column[int]:
    """The row that this one belongs to, and is deleted with."""
    return sa.Column(name, KEY, sa.ForeignKey(f"{table}.key", ondelete="CASCADE"), nullable=False, **options)


def moment(name: str, kind: Any = sa.DateTime) -> tuple[sa.schema.SchemaItem, ...]:
    both_or_neither = sa.CheckConstraint(f'("{name}" IS NULL) = ({name}_precision IS NULL)', name=name)
    return sa.Column(name, kind), sa.Column(f"{name}_precision", TEXT), both_or_neither


def span() -> tuple[sa.schema.SchemaItem, ...]:
    """Offsets into a note."""
    return (
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("end", sa.Integer, nullable=False),
        sa.CheckConstraint('0 <= start AND start <= "end"', name="span"),
    )


def moment_from(row: Mapping[Any, Any], name: str) -> Moment | None:
    return None if row[name] is None else Moment(row[name], Precision(row[f"{name}_precision"]))


def utc_now() -> datetime:
    """For when people and jobs acted. Clinical times are the site's wall clock instead."""
    return datetime.now(UTC).replace(tzinfo=None)
