"""Every write to a note is one of these commands. None is inferred from the state of a control.

A command names its note, the revision that was seen, and the change.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from chronotale.app import identity
from chronotale.app.browser import Answers, Request
from chronotale.app.notes.changes import checked_change
from chronotale.app.notes.data import note_data
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.db.corrections import StaleCorrectionError, add_correction, undo
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote

NoteOf = Callable[[Store, int], TaggedNote]


def note_answers(
    note_of: NoteOf, data_of: Callable[[Store, TaggedNote], dict[str, object]] = note_data
) -> Answers:
    def correct(store: Store, request: Request) -> object:
        with writing(store, request, note_of) as (note, seen):
            change = checked_change(note, request["span"], request["field"], request["after"])
            add_correction(store, note.stored.key, change, seen=seen, layer=note.layer)
        return read(store, request)

    def accept(store: Store, request: Request) -> object:
        """Confirms the type of each time that nobody has corrected."""
        with writing(store, request, note_of, whole=True) as (note, seen):
            times = (time for time in note.tagging.times if not time.corrected)
            changes = (Correction(time.span, Field.TIME_TYPE, time.type, time.type) for time in times)
            add_correction(store, note.stored.key, *changes, seen=seen, layer=note.layer)
        return read(store, request)

    def take_back(store: Store, request: Request) -> object:
        with writing(store, request, note_of, whole=True) as (note, _):
            undo(store, note.stored.key, note.log, note.layer)
        return read(store, request)

    def give_name(store: Store, request: Request) -> object:
        identity.give_name(request["name"])
        return read(store, request) | {"cookie": identity.name_cookie()}

    def read(store: Store, request: Request) -> dict[str, object]:
        return data_of(store, note_of(store, request["note"]))

    return {"note": read, "correct": correct, "accept": accept, "undo": take_back, "name": give_name}


@contextmanager
def writing(
    store: Store, request: Request, note_of: NoteOf, *, whole: bool = False
) -> Iterator[tuple[TaggedNote, int]]:
    """Gives the note, and the revision that counts as seen. A command on the `whole` note must have seen all.

    Keys do not wait for replies, so what this browser itself has written since counts as seen.
    """
    if not identity.is_named():
        raise ChronotaleError("Give your name first, to sign your corrections with.")
    note, seen = note_of(store, request["note"]), request["seen"]
    runs, key = st.session_state.setdefault("own revisions", {}), (note.stored.key, note.layer)
    first, last = runs.get(key, (note.revision, note.revision))
    first = first if last == note.revision else note.revision
    seen = note.revision if first <= seen else seen
    if whole and seen != note.revision:
        raise StaleCorrectionError("Someone changed this note while you had it open. Read it once more.")
    yield note, seen
    runs[key] = first, note_of(store, note.stored.key).revision
