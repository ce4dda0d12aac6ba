"""The audit log. It only grows, and an erased patient's entries stay without them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.db.store import Store
from chronotale.db.tables.audit import audit
from chronotale.db.tables.columns import KEY, utc_now
from chronotale.db.tables.records import patients


class Action(StrEnum):
    VIEWED = "viewed"
    SEARCHED = "searched"
    LOADED = "loaded"
    CHANGED = "changed"
    EXPORTED = "exported"
    ERASED = "erased"
    SIGNED_OUT = "signed out"
    SCRUBBED = "scrubbed"


class AuditEntry(NamedTuple):
    at: datetime  # UTC
    who: str
    action: str
    source: str | None
    patient_id: str | None
    detail: str | None


def record(store: Store, action: Action, patient_keys: Iterable[int | None], detail: str) -> None:
    """None stands for the whole database."""
    with store.writing(Role.ADMIN if action is Action.EXPORTED else Role.VIEWER) as connection:
        record_within(connection, store.user, action, patient_keys, detail)


def record_within(
    connection: sa.Connection, who: str, action: Action, patient_keys: Iterable[int | None], detail: str
) -> None:
    common = {"at": utc_now(), "who": who, "action": action, "detail": detail}
    # A patient may have been erased since the caller read their key.
    still_there = sa.select(patients.c.key).where(patients.c.key == sa.bindparam("patient", type_=KEY))
    if rows := [common | {"patient": key} for key in patient_keys]:
        connection.execute(audit.insert().values(patient_key=still_there.scalar_subquery()), rows)


def entries(
    store: Store, patient_key: int | None = None, who: str | None = None, *, newest: int | None = None
) -> Iterator[AuditEntry]:
    """All of them, the oldest first, or so many of the `newest`, the newest first."""
    query = sa.select(*audit.c["at", "who", "action"], *patients.c["source", "id"], audit.c.detail)
    query = (
        query.outerjoin_from(audit, patients)
        .order_by(audit.c.key.desc() if newest else audit.c.key)
        .limit(newest)
    )
    if patient_key is not None:
        query = query.where(audit.c.patient_key == patient_key)
    if who is not None:
        query = query.where(audit.c.who == who)
    with store.reading(Role.ADMIN) as connection:
        yield from map(AuditEntry._make, connection.execute(query, execution_options={"yield_per": 1000}))


def last_details(store: Store, action: Action) -> dict[str, str]:
    """For each person, the detail of their last entry of this kind."""
    query = sa.select(*audit.c["who", "detail"]).where(audit.c.action == action).order_by(audit.c.key)
    with store.reading(Role.ADMIN) as connection:
        return {row.who: row.detail for row in connection.execute(query)}
