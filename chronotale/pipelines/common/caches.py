"""Where what is derived from a database's patients is kept outside it."""

import hashlib
from pathlib import Path

from platformdirs import user_cache_path

from chronotale.db.store import Store


def checkpoints_of(store: Store) -> Path:
    name = str(Path(store.name).resolve()) if store.is_sqlite else store.name
    return user_cache_path("chronotale") / "checkpoints" / hashlib.sha256(name.encode()).hexdigest()[:16]
