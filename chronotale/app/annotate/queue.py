"""The annotation queue: the batches with their progress, and the notes that are least sure."""

from collections.abc import Mapping

import streamlit as st

from chronotale.app import query_params, wording
from chronotale.app.annotate.results import results
from chronotale.app.failures import attempt
from chronotale.app.markup import notice, progress, show, table, tag
from chronotale.core.access import Role
from chronotale.db.layers import SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import WorkBatch, all_batches, least_sure, make_batch, signed_layers
from chronotale.db.store import Store

_LISTED = 10


def queue(store: Store) -> None:
    signed = signed_layers(store)
    left, right = st.columns([3, 2], gap="large")
    with left:
        _batches(store, signed)
        _least_sure(store)
    if store.role >= Role.ADMIN:
        with right:
            results(store, signed)


def _note_link(name: str, key: int) -> object:
    return tag("a", name, href=query_params.link(page="annotate", note=key))


def _batches(store: Store, signed: Mapping[int, set[str]]) -> None:
    def left_in(batch: WorkBatch, layer: str) -> list[int]:
        return [key for key in batch.notes if layer not in signed.get(key, ())]

    def row(batch: WorkBatch) -> list[object]:
        size, left = len(batch.notes), left_in(batch, batch.layer_of(store.user))
        link = _note_link(f"Batch {batch.key}" + ", blind" * batch.blind, (left or batch.notes)[0])
        adjudicated = progress(size - len(left_in(batch, SHARED_LAYER)), size) if batch.blind else None
        return [link, progress(size - len(left), size) + " by you" * batch.blind, adjudicated]

    def begin() -> None:
        make_batch(store, st.session_state["batch size"], blind=st.session_state["blind"])

    show(tag("h2", "Batches"))
    if batches := all_batches(store):
        show(table(["Batch", "Signed off", "Adjudicated"], map(row, batches)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Notes", 1, 500, 10, key="batch size", width=130)
        st.checkbox("Blind", key="blind", help="Each reader works alone, and sees nobody's corrections.")
        st.button("Make a batch", on_click=attempt, args=(begin,), type="primary")


def _least_sure(store: Store) -> None:
    show(tag("h2", "Least sure first"))
    if not (waiting := dict(least_sure(store, _LISTED))):
        notice("No other note is waiting. Load some on the Load data page.")
        return
    notes = {stored.key: stored.note for stored in notes_by_key(store, list(waiting))}
    rows = (
        [_note_link(wording.note_name(notes[key]), key), notes[key].patient_id, f"{sure:.0%}"]
        for key, sure in waiting.items()
    )
    show(table(["Note", "Patient", "Least sure time"], rows))
