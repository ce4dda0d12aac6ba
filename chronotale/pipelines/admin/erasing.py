"""Erases a patient from the database, its caches and the files of rejected rows that can be found."""

import csv
import json
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db import erasing
from chronotale.db.imports import rejects_files
from chronotale.db.loading.counts import Reject
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.pipelines.common.caches import checkpoints_of
from chronotale.pipelines.formats.output import replacing
from chronotale.pipelines.importing.importer import REJECTS_FILE

_HEADER = ",".join(Reject._fields)


@dataclass(frozen=True)
class Erased:
    models: list[str]  # that learned from the patient
    rejected_rows: int
    unfound: list[str]  # files of rejected rows

    def in_words(self, patient_id: str) -> str:
        return (
            f"Erased the patient {patient_id}.{' No model was trained on them.' * (not self.models)}\n"
            f"Rejected rows removed: {self.rejected_rows:,}. Backups and exports are not touched."
        )

    @property
    def warnings(self) -> list[str]:
        warnings = {
            "Delete these files of rejected rows, which are not in this folder": self.unfound,
            "These were trained on the patient, and forget only if trained anew": self.models,
        }
        return [f"{words}: {', '.join(names)}." for words, names in warnings.items() if names]


def erase(store: Store, patient: StoredPatient, rejects: Sequence[Path] = ()) -> Erased:
    """The files go first, for afterwards nothing says what to look for in them."""
    store.require(Role.ADMIN)
    if wrong := [path for path in rejects if not _holds_rejects(path)]:
        raise ChronotaleError(f"{wrong[0]} is no file of rejected rows. Name one that `import` wrote.")
    folders = [Path(), *([Path(store.name).parent] if store.is_sqlite else [])]
    written = rejects_files(store, patient.source)
    candidates = [folder / name for folder in folders for name in written]
    candidates += [path for folder in folders for path in folder.glob(f"{REJECTS_FILE.stem}*.csv")]
    files = {path.resolve() for path in (*rejects, *candidates) if _holds_rejects(path)}
    mention = _mention(erasing.known_as(store, patient))
    rows = sum(_remove_rows(file, mention) for file in sorted(files))
    unfound = sorted(name for name in written if Path(name).name not in {file.name for file in files})
    shutil.rmtree(checkpoints_of(store), ignore_errors=True)  # of trainings that were cut short
    return Erased(erasing.erase(store, patient), rows, unfound)


def _holds_rejects(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(len(_HEADER) + 1).strip() == _HEADER


def _mention(known: erasing.Known) -> re.Pattern[str]:
    """One of their ids as a whole value, or the first and last word of a name in any order."""

    def spelled(text: str) -> str:
        return f"(?:{re.escape(text)}|{re.escape(json.dumps(text)[1:-1])})"

    def all_of(words: Iterable[str]) -> str:
        return "^" + "".join(rf"(?=.*(?<![^\W_]){spelled(word)}(?![^\W_]))" for word in words)

    ids = (rf"(?<![\w.-]){spelled(id_)}(?:\.0)?(?![\w-]|\.\d)" for id_ in known.ids)
    names = (all_of({words[0], words[-1]}) for name in known.names if (words := re.findall(r"[^\W_]+", name)))
    return re.compile("|".join([*ids, *names]), re.IGNORECASE | re.DOTALL)


def _remove_rows(file: Path, mention: re.Pattern[str]) -> int:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))  # a rejected row may hold a whole document
    removed = 0
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as old, replacing(file) as part:
        part.touch(mode=0o600)
        with part.open("w", encoding="utf-8-sig", newline="") as new:
            writer = csv.writer(new)
            for number, cells in enumerate(csv.reader(old)):
                if number and mention.search(" ".join(cells[:2] + cells[3:])):  # all but the row's number
                    removed += 1
                else:
                    writer.writerow(cells)
    return removed
