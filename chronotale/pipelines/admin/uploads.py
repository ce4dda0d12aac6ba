"""Where the app's uploads wait to be read, and where their rejected rows go."""

import os
import re
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.db.imports import Import
from chronotale.db.store import Store

_UPLOAD = "upload"
_REJECTS = re.compile(r"chronotale-rejected-[\da-f]{12}\.csv")


def saved(files: Iterable[tuple[str, bytes]]) -> Path:
    """A private folder, which is the caller's to remove."""
    named = [(Path(name.replace("\\", "/")).name, content) for name, content in files]
    if len(dict(named)) < len(named):
        raise ChronotaleError("Two of the files have the same name. Rename one, or zip their folders.")
    folder = Path(tempfile.mkdtemp(prefix="chronotale-"))
    (folder / _UPLOAD).mkdir()
    for name, content in named:
        (folder / _UPLOAD / name).write_bytes(content)
    return folder


def upload_in(folder: Path) -> Path:
    """What to import. A single file gives the import its name."""
    files = list((folder / _UPLOAD).iterdir())
    return files[0] if len(files) == 1 else folder / _UPLOAD


def without_folder(message: str, folder: Path) -> str:
    upload = folder / _UPLOAD
    return message.replace(f"{upload}{os.sep}", "").replace(str(upload), "The upload")


def new_rejects_file(store: Store) -> Path:
    """Its name is unlike any other's, so that it is never offered for the wrong import."""
    return _rejects_folder(store) / f"chronotale-rejected-{secrets.token_hex(6)}.csv"


def rejects_file(store: Store, upload: Import) -> Path | None:
    name = Path(upload.rejects_file or "").name
    path = _rejects_folder(store) / name
    return path if _REJECTS.fullmatch(name) and path.is_file() else None


def _rejects_folder(store: Store) -> Path:
    """`erase` looks in these."""
    return Path(store.name).parent if store.is_sqlite else Path()
