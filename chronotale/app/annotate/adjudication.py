"""Merges other annotation layers of a note into the shared one, one disputed span at a time."""

from collections.abc import Sequence

import streamlit as st

from chronotale.app import query_params, wording
from chronotale.app.markup import notice, show, tag
from chronotale.app.notes import note_panel
from chronotale.app.notes.editor import Editor, saving
from chronotale.app.viewing import record_view
from chronotale.core.agreement import AnyMention, Dispute, disputes
from chronotale.core.mentions import Tagging, TimeMention
from chronotale.db.corrections import SHARED_LAYER
from chronotale.db.notes import StoredNote
from chronotale.db.review import sign_off, sign_offs_of
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes

_SHOWN, _CONTEXT_LETTERS = 12, 50


def adjudication(store: Store, stored: StoredNote) -> None:
    readings = {
        each.layer: each.tagging for each in sign_offs_of(store, stored.key) if each.layer != SHARED_LAYER
    }
    record_view(store, stored.patient_key)
    (note,) = tagged_notes(store, [stored])
    if not note.extracted:
        notice("This note has not been read yet. Choose Read notes on the Load data page.")
        return
    editor, found = Editor(store, note), disputes(note.tagging, readings)
    agreed = [change for dispute in found for change in dispute.unanimous]
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", wording.note_name(stored.note)))
        st.button("Take what the readers agree on", on_click=editor.save, args=agreed, disabled=not agreed)
        st.button("Sign off", type="primary", on_click=_sign, args=(store, note))
    if not found:
        notice("Every reading agrees with the shared one below.")
    for number, dispute in enumerate(found[:_SHOWN]):
        _dispute(editor, dispute, readings, number)
    if len(found) > _SHOWN:
        notice(f"{len(found) - _SHOWN:,} more places follow.")
    note_panel(store, note, "wide")


def _dispute(editor: Editor, dispute: Dispute, readings: dict[str, Tagging], number: int) -> None:
    text, (start, end) = editor.note.stored.note.text, dispute.span
    before, after = text[max(0, start - _CONTEXT_LETTERS) : start], text[end : end + _CONTEXT_LETTERS]
    columns: Sequence[st.delta_generator.DeltaGenerator] = st.columns(
        [2, *[1] * len(readings)], vertical_alignment="center"
    )
    with columns[0]:
        show(tag("p", f"…{before}", tag("b", text[start:end]), f"{after}…", class_="small"))
    for position, (layer, (mention, changes)) in enumerate(dispute.readings.items(), 1):
        with columns[position], st.container(horizontal=True, vertical_alignment="center"):
            label = "Take" if changes else "Taken"
            st.button(
                label,
                key=f"take {number} {position}",
                on_click=editor.save,
                args=changes,
                disabled=not changes,
            )
            show(
                tag(
                    "p",
                    tag("span", layer, class_="quiet"),
                    tag("br"),
                    _said(mention, readings[layer]),
                    class_="small",
                )
            )


def _said(mention: AnyMention | None, tagging: Tagging) -> str:
    if mention is None:
        return "Not marked"
    if isinstance(mention, TimeMention):
        return f"“{mention.text}”: {wording.TYPE_NAMES[mention.type]} {mention.value or ''}"
    at = "" if mention.time is None else f", at “{tagging.times[mention.time].text}”"
    return f"“{mention.text}”: {mention.kind}, {wording.words(mention.assertion).lower()}{at}"


def _sign(store: Store, note: TaggedNote) -> None:
    with saving():
        sign_off(store, note.stored.key, note.tagging, seen=note.revision)
        query_params.change(note=None, view=None, start=None, end=None)
