"""Merges other annotation layers of a note into the shared one, one difference at a time."""

from chronotale.app import wording
from chronotale.app.annotate.note_page import signed_data, signing, this_note
from chronotale.app.browser import Request, channel, mount
from chronotale.app.markup import show, tag
from chronotale.app.notes import note_answers, similar_answers
from chronotale.app.notes.commands import writing
from chronotale.app.notes.data import DATE_NAMES
from chronotale.app.viewing import record_view
from chronotale.core.access import Role
from chronotale.core.agreement import Dispute, Said
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Tagging, TimeMention
from chronotale.db.corrections import add_correction
from chronotale.db.layers import BLIND, SHARED_LAYER
from chronotale.db.notes import StoredNote
from chronotale.db.store import Store
from chronotale.pipelines.notes.agreement import differences
from chronotale.pipelines.notes.timeline import TaggedNote


def adjudication(store: Store, stored: StoredNote) -> None:
    store.require(Role.ADMIN)
    record_view(store, stored.patient_key)
    note_of = this_note(stored.key, SHARED_LAYER)

    def take(store: Store, request: Request) -> object:
        with writing(store, request, note_of, whole=True) as (note, seen):
            found = next(
                (each for each in differences(store, note)[0] if each.key == request["dispute"]), None
            )
            if found is None:
                raise ChronotaleError("The readings no longer differ there.")
            add_correction(store, stored.key, *found.readings[request["layer"]][1], seen=seen)
        return _data(store, note_of(store, stored.key))

    def take_agreed(store: Store, request: Request) -> object:
        """The note's dates come first, since they settle most values by themselves."""
        for of_dates in (True, False):
            with writing(store, request, note_of, whole=True) as (note, seen):
                found = (each for each in differences(store, note)[0] if each.is_of_a_date is of_dates)
                add_correction(
                    store, stored.key, *(one for each in found for one in each.unanimous), seen=seen
                )
        return _data(store, note_of(store, stored.key))

    note = note_of(store, stored.key)
    show(tag("h1", wording.note_name(note.stored.note)))
    taking = {"take": take, "take agreed": take_agreed}
    channel(
        {
            **note_answers(note_of, _data),
            **similar_answers(note_of),
            **signing(note_of, lambda _: None),
            **taking,
        }
    )
    mount("annotate/page.js", _data(store, note))


def _data(store: Store, note: TaggedNote) -> dict[str, object]:
    found, readings = differences(store, note)
    return signed_data(store, note) | {"disputes": [_dispute(each, readings) for each in found]}


def _dispute(dispute: Dispute, readings: dict[str, Tagging]) -> dict[str, object]:
    return {
        "key": dispute.key,
        "span": dispute.span,
        "title": DATE_NAMES.get(dispute.field),
        "isAgreed": bool(dispute.unanimous),
        "isOpen": all(changes for _, changes in dispute.readings.values()),
        "readings": [
            {
                "layer": layer,
                "reader": layer.removeprefix(BLIND),
                "says": _in_words(said, readings[layer]),
                "isTaken": not changes,
            }
            for layer, (said, changes) in dispute.readings.items()
        ],
    }


def _in_words(said: Said, tagging: Tagging) -> str:
    if said is None or isinstance(said, str):
        return said or "Nothing"
    if isinstance(said, TimeMention):
        return f"“{said.text}”: {wording.TYPE_NAMES[said.type]} {said.value or ''}"
    at = "" if said.time is None else f", at “{tagging.times[said.time].text}”"
    return f"“{said.text}”: {said.kind}, {wording.words(said.assertion).lower()}{at}"
