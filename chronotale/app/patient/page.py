"""One patient: who they are, their timeline with a risk above it, and a panel beside it."""

from collections.abc import Sequence
from datetime import date, datetime, time
from functools import partial

import streamlit as st

from chronotale.app import controls, query_params, wording
from chronotale.app.chart.marks import KeyedNote
from chronotale.app.markup import notice
from chronotale.app.notes import note_panel
from chronotale.app.patient.details import details
from chronotale.app.patient.header import at_a_glance, header
from chronotale.app.patient.risks import chosen_risk, risk_picker, risks_of, statement
from chronotale.app.patient.summary_page import summary_page
from chronotale.app.patient.tables import item_table, not_on_the_axis
from chronotale.app.patient.timeline_view import timeline_view
from chronotale.app.patient.view import View
from chronotale.app.viewing import record_view
from chronotale.core.summary.verdicts import Verdict
from chronotale.core.timeline import known_on
from chronotale.db.jobs import last_ended
from chronotale.db.patient_search import patient_by_key, record_size
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.verdicts import verdicts_on
from chronotale.pipelines.notes.timeline import OpenRecord, TaggedNote

_VIEWS = {"timeline": "Timeline", "table": "Table", "summary": "Summary"}
_PATIENTS_KEPT = 16


def patient_page(store: Store) -> None:
    patient = patient_by_key(store, query_params.number("patient") or 0)
    if patient is None:
        notice("There is no such patient in this database.")
        return
    record_view(store, patient.key)
    version = patient.key, last_ended(store, ["import", "extract", "demo"]), record_size(store, patient.key)
    record = _record(store, patient, version)
    notes, day = record.notes(store), query_params.day("known")
    cut = datetime.combine(day, time(23, 59, 59)) if day else None
    revisions, verdicts = tuple(note.revision for note in notes), verdicts_on(store, patient.key)
    view = _view(record, notes, version, revisions, verdicts, cut, bool(query_params.text("sensitive")))
    with st.container(horizontal=True, vertical_alignment="center", key="patient-bar"):
        header(patient, view)
        controls.toggle("Sensitive findings", "sensitive")
        _known_on_control(day)
        shown = controls.switch("View", "view", _VIEWS)
    if shown == "summary":
        summary_page(store, patient.key, view)
        return
    at_a_glance(view)
    if shown == "table":
        item_table(view)
    else:
        known = {keyed.key for keyed in view.notes}
        _timeline_and_panel(store, patient, view, [note for note in notes if note.stored.key in known])


def _timeline_and_panel(
    store: Store, patient: StoredPatient, view: View, notes: Sequence[TaggedNote]
) -> None:
    risks = risks_of(store, patient, view)
    panels = {"note": "Notes"} if notes else {}
    risk = chosen_risk(risks) if risks else None
    can_explain = risk and risk.task.time_weights.curves  # a baseline network has no w(t), and no β
    panels |= {"details": "Details"} | ({"risk": "Why this risk"} if can_explain else {})
    chart_column, panel_column = st.columns([5, 3], gap="medium")
    with panel_column:
        panel = controls.switch("Panel", "panel", panels)
    why = None
    if risk and panel == "risk":
        from chronotale.app.patient.explanation import Why

        with panel_column:
            why = Why.of(store, risk)
    with chart_column:
        if risk:
            timeline_view(
                view, (why or risk).layer, partial(risk_picker, risks), partial(statement, store, risk)
            )
        else:
            timeline_view(view)
        not_on_the_axis(view)
    with panel_column:
        if panel == "note":
            by_key = {str(note.stored.key): note for note in reversed(notes)}
            names = {key: wording.note_name(note.stored.note) for key, note in by_key.items()}
            note_panel(store, by_key[controls.select("Note", "note", names, resets=("start", "end"))])
        elif why:
            why.panel()
        else:
            details(view)


def _known_on_control(day: date | None) -> None:
    st.session_state["known"] = day
    st.html('<span class="quiet small">As known on</span>', width="content")
    st.date_input(
        "As known on",
        None,
        date(1800, 1, 1),
        date(2300, 12, 31),
        key="known",
        on_change=lambda: query_params.change(
            known=st.session_state["known"], point=None, to=None, **{"from": None}
        ),
        format="YYYY-MM-DD",
        label_visibility="collapsed",
        width=140,
    )


@st.cache_resource(show_spinner=False, max_entries=_PATIENTS_KEPT)
def _record(_store: Store, _patient: StoredPatient, version: object) -> OpenRecord:
    return OpenRecord(_store, _patient)


@st.cache_resource(show_spinner=False, max_entries=2 * _PATIENTS_KEPT)
def _view(
    _record: OpenRecord,
    _notes: Sequence[TaggedNote],
    version: object,
    revisions: tuple[int, ...],
    verdicts: Sequence[Verdict],
    cut: datetime | None,
    sensitive: bool,
) -> View:
    history, notes = _record.history, [KeyedNote(n.stored.key, n.stored.note, n.tagging) for n in _notes]
    if cut:
        history, written = known_on(history, [(keyed.note, keyed.tagging) for keyed in notes], cut)
        ids = {note.id for note, _ in written}
        notes = [keyed for keyed in notes if keyed.note.id in ids]
    unread = sum(not note.extracted for note in _notes)
    undated = sum(not note.stored.note.dates.note_time for note in _notes) if cut else 0
    items = _record.items(_notes, cut)
    summary = _record.summary(_notes, items, verdicts, cut)
    return View(history, notes, items, summary, cut, sensitive, unread, undated)
