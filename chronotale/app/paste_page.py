"""A pasted note's timeline. Nothing is stored."""

import streamlit as st

from chronotale.app import query_params
from chronotale.app.chart.marks import KeyedNote
from chronotale.app.markup import show, tag
from chronotale.app.notes.panel import choose, chosen_span, mention_at, show_reading
from chronotale.app.notes.view import note_view
from chronotale.app.patient.header import at_a_glance
from chronotale.app.patient.tables import not_on_the_axis
from chronotale.app.patient.timeline_view import timeline_view
from chronotale.app.patient.view import View
from chronotale.core.records import History, Note, NoteDates, Patient
from chronotale.core.summary import Summariser
from chronotale.core.tagging import Tagger
from chronotale.core.timeline import build_timeline
from chronotale.core.times import Settings
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date

_LONGEST = 200_000


def paste_page(store: Store) -> None:
    show(tag("h1", "Try a note"))
    with st.form("paste", border=False):
        text = st.text_area(
            "Note",
            placeholder="Paste a clinical note. It is not stored.",
            max_chars=_LONGEST,
            label_visibility="collapsed",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            written = st.text_input(
                "Written on",
                placeholder="Written on, if you know: 2024-03-13",
                label_visibility="collapsed",
                width=300,
            )
            submitted = st.form_submit_button("Show its timeline", type="primary")
    if submitted:
        st.session_state.pop("pasted", None)
        st.query_params.from_dict({"page": query_params.text("page")})
        if text.strip():
            st.session_state["pasted"] = _read(
                text, NoteDates(note_time=option_date("Written on", written.strip() or None))
            )
    if view := st.session_state.get("pasted"):
        _, note, tagging = view.notes[0]
        at_a_glance(view)
        chart, panel = st.columns([3, 2], gap="medium")
        with chart:
            timeline_view(view)
            not_on_the_axis(view)
        with panel:
            span = chosen_span(note.text)
            note_view(note.text, tagging, span, choose)
            show_reading(mention_at(tagging, span), note.text)


def _read(text: str, dates: NoteDates) -> View:
    note, history = Note(patient_id="", id="note", text=text, dates=dates), History(Patient(id=""), (), ())
    tagging = _tagger().tag(text, dates)
    items = build_timeline(history, [(note, tagging)])
    summary = Summariser(history).summary([(note, tagging)], items)
    return View(history, [KeyedNote(0, note, tagging)], items, summary, sensitive=True)


@st.cache_resource(show_spinner="Loading the encoder…")
def _tagger() -> Tagger:
    return Tagger.load(Settings())
