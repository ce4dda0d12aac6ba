"""One note to correct and sign off."""

import streamlit as st

from chronotale.app import query_params, wording
from chronotale.app.markup import badge, progress, show, tag
from chronotale.app.notes import note_panel
from chronotale.app.notes.editor import Editor, saving
from chronotale.app.viewing import record_view
from chronotale.db.corrections import SHARED_LAYER
from chronotale.db.notes import StoredNote
from chronotale.db.review import WorkBatch, least_sure, sign_off, sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes


def note_page(store: Store, stored: StoredNote, batch: WorkBatch | None) -> None:
    record_view(store, stored.patient_key)
    layer = batch.layer_of(store.user) if batch else SHARED_LAYER
    (note,) = tagged_notes(store, [stored], layer)
    signed = sign_offs_of(store, stored.key, layer)
    done = {key for key, layers in signed_layers(store).items() if layer in layers}
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            tag(
                "header",
                tag("h1", wording.note_name(note.stored.note)),
                tag(
                    "a",
                    "Timeline",
                    href=query_params.link(patient=stored.patient_key, note=stored.key, panel="note"),
                )
                if layer == SHARED_LAYER
                else badge("Blind"),
                progress(len(done.intersection(batch.notes)), len(batch.notes)) if batch else None,
                badge(f"Signed off by {signed[0].who}") if signed else None,
            )
        )
        confirmed = all(time.corrected for time in note.tagging.times)
        st.button(
            "Accept the rest", shortcut="A", on_click=Editor(store, note).accept_the_rest, disabled=confirmed
        )
        left = batch and [key for key in batch.notes if key not in done and key != stored.key]
        st.button(
            "Sign off",
            shortcut="S",
            type="primary",
            on_click=_sign,
            args=(store, note, left),
            disabled=not note.extracted,
        )
    note_panel(store, note, "wide")


def _sign(store: Store, note: TaggedNote, left_in_batch: list[int] | None) -> None:
    """Goes on to the next note, or back to the queue."""
    with saving():
        sign_off(store, note.stored.key, note.tagging, seen=note.revision, layer=note.layer)
        waiting = [key for key, _ in least_sure(store, 1)] if left_in_batch is None else left_in_batch
        query_params.change(note=next(iter(waiting), None), start=None, end=None)
