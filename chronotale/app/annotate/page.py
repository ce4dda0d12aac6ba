"""Shows the queue, a note to correct or a note to adjudicate, as the URL asks."""

from chronotale.app import identity, query_params
from chronotale.app.annotate.adjudication import adjudication
from chronotale.app.annotate.note_page import note_page
from chronotale.app.annotate.queue import queue
from chronotale.app.markup import notice, show, tag
from chronotale.core.access import Role
from chronotale.db.notes import notes_by_key
from chronotale.db.review import all_batches, blind_notes
from chronotale.db.store import Store


def annotate_page(store: Store) -> None:
    key = query_params.number("note")
    if key is None:
        show(tag("h1", "Annotate"))
    if not identity.has_a_name():
        return
    if key is None:
        queue(store)
    elif not (found := notes_by_key(store, [key])):
        notice("There is no such note, or it has a newer version.")
    elif query_params.text("view") != "adjudicate":
        note_page(store, found[0], next((each for each in all_batches(store) if key in each.notes), None))
    elif store.role >= Role.ADMIN and key in blind_notes(store):
        notice(
            "This note is still being read blind. It can be adjudicated once you have signed it off, "
            "or once two others have if you are no reader of its batch."
        )
    else:
        adjudication(store, found[0])
