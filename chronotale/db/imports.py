"""The list of imports."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store
from chronotale.db.tables.imports import imports

_LARGEST_KEY = 2**63 - 1


class Import(NamedTuple):
    number: int
    source: str
    name: str | None  # of the file or folder
    who: str | None
    at: datetime | None  # UTC. None for what was stored before imports were recorded
    newest: datetime | None  # the newest time in it
    finished: bool
    stored: int | None
    repeated: int | None
    rejected: int | None
    taken_back_by: str | None
    taken_back_at: datetime | None
    rejects_file: str | None

    @property
    def state(self) -> str:
        if self.taken_back_at:
            return f"taken back by {self.taken_back_by}"
        if not self.at:
            return "from an earlier release"
        return "done" if self.finished else "unfinished"


_EVERY = sa.select(imports.c.key, *imports.c[*Import._fields[1:]])


def list_imports(store: Store, source: str | None = None, limit: int | None = None) -> list[Import]:
    """The newest first."""
    query = _EVERY if source is None else _EVERY.where(imports.c.source == source)
    with store.reading(Role.ADMIN) as connection:
        return list(map(Import._make, connection.execute(query.order_by(imports.c.key.desc()).limit(limit))))


def find_import(store: Store, number: int) -> Import:
    with store.reading(Role.ADMIN) as connection:
        row = connection.execute(_EVERY.where(imports.c.key == min(number, _LARGEST_KEY))).first()
    if not row:
        raise ChronotaleError(f"There is no import {number}. `chronotale imports` lists them.")
    return Import._make(row)


def rejects_files(store: Store, source: str) -> set[str]:
    """Where the source's imports wrote rejected rows, from the folder that each was run in."""
    query = sa.select(imports.c.rejects_file).where(imports.c.source == source)
    with store.reading(Role.ADMIN) as connection:
        return set(filter(None, connection.scalars(query)))
