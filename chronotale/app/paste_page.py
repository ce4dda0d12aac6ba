"""A pasted note's summary and timeline. Nothing is stored."""

from dataclasses import replace

import streamlit as st

from chronotale.app import query_params
from chronotale.app.browser import channel
from chronotale.app.markup import show, tag
from chronotale.app.patient.header import at_a_glance
from chronotale.app.patient.timeline import show_timeline, timeline_answers, timeline_data
from chronotale.app.patient.view import View
from chronotale.app.timeline.rows import KeyedNote
from chronotale.core.records import History, Note, NoteDates, Patient
from chronotale.core.summary import Summariser
from chronotale.core.tagging import Tagger
from chronotale.core.timeline import build_timeline
from chronotale.core.times import Settings, parse, stated_dates
from chronotale.db.notes import StoredNote
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.notes.timeline import TaggedNote

_LONGEST = 200_000


def paste_page(store: Store) -> None:
    if not (view := st.session_state.get("pasted")):
        _form()
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", "Try a note"))
        st.button("Try another", on_click=st.session_state.pop, args=("pasted",))
    show(at_a_glance(view, most=20))
    _, note, tagging = view.notes[0]
    channel(timeline_answers(lambda _: view))
    show_timeline(
        store,
        timeline_data(view),
        lambda key: TaggedNote(StoredNote(key, 0, 1, note), tagging, [], extracted=True),
    )


def _form() -> None:
    show(tag("h1", "Try a note"))
    with st.form("paste", border=False):
        text = st.text_area(
            "Note",
            placeholder="Paste a clinical note. It is not stored.",
            max_chars=_LONGEST,
            height=300,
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
    if submitted and text.strip():
        dates = NoteDates(note_time=option_date("Written on", written.strip() or None))
        st.session_state["pasted"] = _read(text, dates)
        st.query_params.from_dict({"page": query_params.text("page"), "more": "drugs"})
        st.rerun()


def _read(text: str, dates: NoteDates) -> View:
    """As a stored note does, it takes its time from its header if it is given none."""
    tagging = _tagger().tag(text, dates)
    dates = replace(dates, note_time=stated_dates(parse(text, Settings()), dates).note_time)
    note, history = (
        Note(patient_id="", id="Pasted note", text=text, dates=dates),
        History(Patient(id=""), (), ()),
    )
    items = build_timeline(history, [(note, tagging)])
    summary = Summariser(history).summary([(note, tagging)], items)
    return View(history, [KeyedNote(0, note, tagging)], items, summary, sensitive=True)


@st.cache_resource(show_spinner="Loading the encoder…")
def _tagger() -> Tagger:
    return Tagger.load(Settings())
