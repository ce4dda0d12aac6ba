"""What a patient's page first shows. It is stored for a long record, by a job or by the page."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import blake2s
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from chronotale.app import query_params
from chronotale.app.patient.header import at_a_glance, header
from chronotale.app.patient.opening import view_of
from chronotale.app.patient.printout import printout
from chronotale.app.patient.timeline import timeline_data
from chronotale.app.patient.view import View
from chronotale.core.concepts import vocabulary
from chronotale.core.progress import Progress, silent
from chronotale.core.records import History
from chronotale.core.risk.data.samples import outline
from chronotale.db.first_screens import record_state, save_screen, stored_screen
from chronotale.db.patient_search import patient_by_key
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.verdicts import verdicts_on
from chronotale.pipelines.notes.timeline import OpenRecord

_OTHER_VIEWS = ("known", "sensitive", "axis")


@dataclass(frozen=True)
class FirstScreen:
    header: str  # HTML
    summary: str  # HTML: at a glance, and to print
    timeline: dict[str, Any]
    outline: History  # which says where the risk curves stop, whichever models there are by then


_SCREEN = TypeAdapter(FirstScreen)


def is_first_view() -> bool:
    return not any(map(query_params.text, _OTHER_VIEWS))


def stored_first_screen(store: Store, key: int) -> FirstScreen | None:
    """None unless it is up to date, and is what the URL asks for."""
    found = stored_screen(store, key) if is_first_view() else None
    if not found or found[0] != _checksum(store, key):
        return None
    screen = _SCREEN.validate_json(zlib.decompress(found[1]))
    return screen if query_params.text("series") in ("", *screen.timeline["order"]) else None


def store_first_screens(store: Store, keys: Sequence[int], progress: Progress = silent) -> None:
    for done, key in enumerate(keys, 1):
        if patient := patient_by_key(store, key):
            store_first_screen(store, patient, partial(_read_afresh, store, patient))
        progress("Preparing long records", done, len(keys))


def store_first_screen(store: Store, patient: StoredPatient, read: Callable[[], View]) -> None:
    """The checksum is taken first, so that a change made meanwhile outdates the screen."""
    checksum, found = _checksum(store, patient.key), stored_screen(store, patient.key)
    if found and found[0] == checksum:
        return
    view = read()
    with query_params.assuming(patient=patient.key):
        who, summary = header(patient, view), at_a_glance(view) + printout(view)
        screen = FirstScreen(str(who), str(summary), timeline_data(view), outline(view.history))
    save_screen(store, patient.key, checksum, zlib.compress(_SCREEN.dump_json(screen)))


def _read_afresh(store: Store, patient: StoredPatient) -> View:
    record = OpenRecord(store, patient)
    return view_of(record, record.notes(store), verdicts_on(store, patient.key))


def _checksum(store: Store, key: int) -> str:
    return blake2s(repr((_program(), record_state(store, key))).encode()).hexdigest()


@cache
def _program() -> str:
    """No screen outlives the code, the rules or the vocabulary that made it."""
    package = Path(__file__).parents[2]
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.toml")])
    return blake2s(b"".join(map(Path.read_bytes, sources))).hexdigest() + vocabulary.fingerprint()
