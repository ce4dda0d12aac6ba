"""Opens the database for an export, and refuses to write the export over it."""

from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store


def open_for_export(database: str | None, out: Path | None) -> Store:
    store = Store.open(database)
    if store.is_sqlite and out and out.exists() and out.samefile(store.name):
        store.close()
        raise ChronotaleError(f"{out} is the database itself. Give another --out.")
    return store
