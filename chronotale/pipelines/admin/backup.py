"""A backup is a zip that holds the whole database as a SQLite file, wherever it came from.

The zip's checksums show damage, and the migrations that upgrade a database upgrade an old backup too.
"""

import json
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.audit import Action, record
from chronotale.db.backup import copy_database
from chronotale.db.migrations import revisions
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.pipelines.formats.output import replacing

_DATABASE = "chronotale.db"
_MANIFEST = "backup.json"
_MAX_MANIFEST_BYTES = 10_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError)


def backup(store: Store, file: Path, progress: Progress = silent) -> None:
    """Others may go on working meanwhile. An earlier backup at `file` is replaced, and no other file is."""
    if file.exists() and not _is_backup(file):
        raise ChronotaleError(f"{file} exists, and is no backup. Name a new file, such as chronotale.zip.")
    record(store, Action.EXPORTED, [None], "backup of every patient")
    with replacing(file) as part:
        snapshot = part.with_name(_DATABASE)
        with Store.open(snapshot, create=True) as copy:
            copy_database(store, copy, progress=progress)
        part.touch(mode=0o600)
        with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            made = f"{utc_now().isoformat(timespec='seconds')}Z"
            archive.writestr(_MANIFEST, json.dumps({"revision": revisions()[-1], "made": made}))
            archive.write(snapshot, _DATABASE)


def restore(file: Path, database: str | None, *, replace: bool = False, progress: Progress = silent) -> str:
    """Returns the database's name. It is not touched, or made, until the backup has proved sound."""
    with tempfile.TemporaryDirectory(prefix="chronotale-") as scratch:
        snapshot = _unpacked(file, Path(scratch))
        with Store.open(snapshot) as copy, Store.open(database, create=True) as store:
            copy_database(copy, store, replace=replace, progress=progress)
            return store.name


def _is_backup(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return set(archive.namelist()) == {_MANIFEST, _DATABASE}


def _unpacked(file: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(_MANIFEST) as manifest:
                revision = json.loads(manifest.read(_MAX_MANIFEST_BYTES))["revision"]
            if revision not in revisions():
                raise ChronotaleError(f"{file} is from a newer Chronotale. Upgrade first.")
            if (size := archive.getinfo(_DATABASE).file_size) > shutil.disk_usage(folder).free:
                raise ChronotaleError(
                    f"{file} unpacks to {size / 10**9:.1f} GB, and {folder.parent} has less room. "
                    "Set TMPDIR to a folder that has enough."
                )
            return Path(archive.extract(_DATABASE, folder))
    except _DAMAGE:
        raise ChronotaleError(
            f"{file} is damaged, or is no backup. Give a file that `chronotale backup` wrote."
        ) from None
