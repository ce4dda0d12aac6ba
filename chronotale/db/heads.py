"""Which learned heads the encoder uses. Undoing keeps the row, so the history stays whole."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.heads import learned_heads


def adopted_heads(store: Store) -> bytes | None:
    """As safetensors, or None where the encoder's own heads are in use."""
    with store.reading() as connection:
        weights: bytes | None = connection.scalar(_in_use(learned_heads.c.weights))
        return weights


def adopted_report(store: Store) -> Mapping[str, Any]:
    with store.reading() as connection:
        return connection.scalar(_in_use(learned_heads.c.report)) or {}


def adopt_heads(store: Store, weights: bytes, report: Mapping[str, Any]) -> None:
    with store.writing() as connection:
        connection.execute(
            learned_heads.insert().values(who=store.user, at=utc_now(), report=report, weights=weights)
        )


def undo_heads(store: Store) -> bool:
    """Goes back to the heads that were in use before. False if there is nothing to undo."""
    undo = (
        learned_heads.update()
        .where(learned_heads.c.key == _in_use(learned_heads.c.key).correlate(None).scalar_subquery())
        .values(undone_by=store.user, undone_at=utc_now())
    )
    with store.writing() as connection:
        return connection.execute(undo).rowcount > 0


def _in_use(column: sa.ColumnElement[Any]) -> sa.Select[Any]:
    return (
        sa.select(column)
        .where(learned_heads.c.undone_at.is_(None))
        .order_by(learned_heads.c.key.desc())
        .limit(1)
    )
