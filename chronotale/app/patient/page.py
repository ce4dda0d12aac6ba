"""One patient: who they are, their timeline with a risk above it, and a note beside it."""

from collections.abc import Sequence

import streamlit as st

from chronotale.app import address, wording
from chronotale.app.patient import risk_panel
from chronotale.app.figure import RISK, timeline_figure
from chronotale.app.marks import chart_of, is_drawn
from chronotale.app.markup import badge, notice, show, table, tag
from chronotale.app.note_panel import note_panel, open_note, opened_note
from chronotale.app.patient.risk_panel import Risk
from chronotale.app.windows import windows_of
from chronotale.core.mentions import Span
from chronotale.core.timeline import Item, overview
from chronotale.db.directory import patient_by_key
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.pipelines.timeline import PatientTimeline, TaggedNote, patient_timeline

_MOST_LISTED = 300
_PLOTLY = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]]}


def patient_page(store: Store) -> None:
    patient = patient_by_key(store, address.number("patient") or 0)
    if patient is None:
        show(tag("a", "← Patients", href="./"))
        notice("There is no such patient in this database.")
        return
    timeline = patient_timeline(store, patient)
    note = opened_note(timeline.notes)
    _header(patient, timeline)
    chart_column, note_column = st.columns([3, 2], gap="medium") if note else (st.container(), None)
    with chart_column:
        _timeline(store, patient, timeline, note)
        _not_drawn([item for item in timeline.items if not is_drawn(item)])
    if note and note_column:
        with note_column:
            note_panel(store, timeline.notes, note)


def _header(stored: StoredPatient, timeline: PatientTimeline) -> None:
    patient = stored.patient
    about = [
        wording.words(patient.sex or ""),
        patient.born and f"born {wording.moment(patient.born)}",
        patient.died and f"died {wording.moment(patient.died)}",
        f"{patient.id} in {stored.source}",
    ]
    allergies = ", ".join(item.label for item in overview(timeline.items).allergies)
    show(
        tag(
            "header",
            tag("a", "← Patients", href="./"),
            tag("h1", wording.patient_name(patient)),
            tag("span", " · ".join(filter(None, about)), class_="quiet"),
            tag("span", "Allergies: ", tag("b", allergies) if allergies else "none recorded"),
            badge("Synthetic") if patient.synthetic else None,
        )
    )


def _timeline(
    store: Store, patient: StoredPatient, timeline: PatientTimeline, note: TaggedNote | None
) -> None:
    chart = chart_of(timeline)
    windows = windows_of(chart, note)
    if not windows:
        notice("Nothing in this record has a date, so there is no timeline to draw.")
        return
    risks = risk_panel.risks_of(store, patient)
    with st.container(horizontal=True, vertical_alignment="center"):
        risk = risk_panel.risk_picker(risks) if risks else None
        explained = risk and risk_panel.attention_switch()
        window = st.segmented_control(
            "Window",
            windows,
            default=next(iter(windows)),
            required=True,
            key="window",
            label_visibility="collapsed",
        )
    attention = risk_panel.attention_of(store, timeline.history, risk) if risk and explained else None
    st.plotly_chart(
        timeline_figure(chart, windows[window], risk.curve if risk else None, attention),
        key="timeline",
        on_select=lambda: _clicked(risk),
        selection_mode="points",
        config=_PLOTLY,
    )
    if risk:
        risk_panel.risk_statement(risk, patient)
    if attention:
        risk_panel.attention_table(attention)


def _clicked(risk: Risk | None) -> None:
    for point in st.session_state["timeline"]["selection"]["points"][:1]:
        match point.get("customdata"):
            case [kind, index] if kind == RISK and risk:
                risk_panel.explain_point(risk, index)
            case [note_key, start, end]:
                open_note(note_key, Span(start, end))
            case [note_key]:
                open_note(note_key)


def _not_drawn(items: Sequence[Item]) -> None:
    if not items:
        return
    with st.expander(f"Not on the axis: {len(items):,} denied, planned, undated or of someone else"):
        rows = [
            [
                wording.sentence_case(item.label),
                wording.words(item.kind),
                wording.words(item.assertion),
                item.when,
            ]
            for item in items[:_MOST_LISTED]
        ]
        show(table(["Event", "Kind", "Assertion", "When"], rows, "small"))
        if len(items) > _MOST_LISTED:
            notice(f"These are the first {_MOST_LISTED}. “chronotale export” writes them all.")
