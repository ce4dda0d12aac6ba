"""Shows the queue, a note to correct or a note to adjudicate, as the URL asks."""

from chronotale.app import identity, query_params
from chronotale.app.annotate.adjudication import adjudication
from chronotale.app.annotate.note_page import note_page
from chronotale.app.annotate.queue import queue
from chronotale.app.markup import notice, show, tag
from chronotale.db.notes import notes_by_key
from chronotale.db.review import all_batches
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
    elif query_params.text("view") == "adjudicate":
        adjudication(store, found[0])
    else:
        note_page(store, found[0], next((each for each in all_batches(store) if key in each.notes), None))
