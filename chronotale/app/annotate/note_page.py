"""One note to correct and sign off."""

from collections.abc import Callable, Iterator

from chronotale.app import query_params, wording
from chronotale.app.browser import Answers, Request, channel, mount
from chronotale.app.markup import badge, progress, show, tag
from chronotale.app.notes import note_answers, note_data, similar_answers
from chronotale.app.notes.commands import NoteOf, writing
from chronotale.app.viewing import record_view
from chronotale.core.errors import ChronotaleError
from chronotale.db.layers import SHARED_LAYER
from chronotale.db.notes import StoredNote, notes_by_key
from chronotale.db.review import WorkBatch, least_sure, sign_off, sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes


def note_page(store: Store, stored: StoredNote, batch: WorkBatch | None) -> None:
    record_view(store, stored.patient_key)
    layer = batch.layer_of(store.user) if batch else SHARED_LAYER
    note_of = this_note(stored.key, layer)
    note = note_of(store, stored.key)
    done = {key for key, layers in signed_layers(store).items() if layer in layers}
    timeline = query_params.link(patient=stored.patient_key, note=stored.key, panel="note")
    show(
        tag(
            "header",
            tag("h1", wording.note_name(note.stored.note)),
            tag("a", "Timeline", href=timeline) if layer == SHARED_LAYER else badge("Blind"),
            progress(len(done.intersection(batch.notes)), len(batch.notes)) if batch else None,
            *(_neighbours(batch, stored.key) if batch else ()),
        )
    )

    def following(store: Store) -> int | None:
        if batch:
            at = batch.notes.index(stored.key)
            return next((key for key in (*batch.notes[at + 1 :], *batch.notes[:at]) if key not in done), None)
        return next((key for key, _ in least_sure(store, 1)), None)

    channel({**note_answers(note_of, signed_data), **similar_answers(note_of), **signing(note_of, following)})
    mount("annotate/page.js", signed_data(store, note))


def _neighbours(batch: WorkBatch, key: int) -> Iterator[object]:
    """A reader can pass over a hard note, or go back to one that they have signed off."""
    at = batch.notes.index(key)
    for name, other in (("Previous note", at - 1), ("Next note", at + 1)):
        if 0 <= other < len(batch.notes):
            yield tag("a", name, href=query_params.link(page="annotate", note=batch.notes[other]))


def signed_data(store: Store, note: TaggedNote) -> dict[str, object]:
    """A correction makes a sign-off lapse, so each reply says whether one stands."""
    signed = sign_offs_of(store, note.stored.key, note.layer)
    return note_data(store, note) | {"signed": f"Signed off by {signed[0].who}" if signed else ""}


def this_note(key: int, layer: str) -> NoteOf:
    """A command for any other note comes from a page that has since been left."""

    def note_of(store: Store, asked: int) -> TaggedNote:
        if asked != key or not (found := notes_by_key(store, [key])):
            raise ChronotaleError("That note is no longer open, or it has a newer version.")
        return tagged_notes(store, found, layer)[0]

    return note_of


def signing(note_of: NoteOf, following: Callable[[Store], int | None]) -> Answers:
    def sign(store: Store, request: Request) -> str:
        """Gives the address of the next note, or of the queue."""
        with writing(store, request, note_of, whole=True) as (note, seen):
            sign_off(store, note.stored.key, note.tagging, seen=seen, layer=note.layer)
        return query_params.link(page="annotate", note=following(store))

    return {"sign off": sign}
