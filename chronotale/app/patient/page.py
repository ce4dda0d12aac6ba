"""One patient: who they are, and then their timeline, its table or their summary."""

import gc
from datetime import datetime, timedelta
from functools import partial

import streamlit as st
from markupsafe import Markup

from chronotale.app import controls, query_params
from chronotale.app.browser import Request, channel, mount
from chronotale.app.markup import notice, show
from chronotale.app.notes import note_answers, similar_answers
from chronotale.app.patient.first_screen import (
    FirstScreen,
    is_first_view,
    store_first_screen,
    stored_first_screen,
)
from chronotale.app.patient.header import at_a_glance, header
from chronotale.app.patient.opening import OpenPatient
from chronotale.app.patient.printout import printout
from chronotale.app.patient.risks import risk_data
from chronotale.app.patient.summary_page import summary_page
from chronotale.app.patient.tables import item_table
from chronotale.app.patient.timeline import show_timeline, timeline_answers, timeline_data
from chronotale.app.viewing import record_view
from chronotale.core.errors import ChronotaleError
from chronotale.db.first_screens import is_long
from chronotale.db.notes import notes_by_key
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes

_VIEWS = {"timeline": "Timeline", "table": "Table", "summary": "Summary"}


def patient_page(store: Store) -> None:
    patient = OpenPatient(
        query_params.number("patient") or 0, _known_on(), bool(query_params.text("sensitive"))
    )
    stored = patient.stored(store)
    record_view(store, stored.key)
    shown = controls.chosen("view", _VIEWS)
    screen = stored_first_screen(store, stored.key) if shown == "timeline" else None
    with st.container(horizontal=True, vertical_alignment="center", key="patient-head"):
        show(Markup(screen.header) if screen else header(stored, patient.view(store)))
        mount("patient/bar.js", {"views": _VIEWS})
    if shown == "timeline":
        _timeline(store, patient, screen)
        return
    view = patient.view(store)
    if shown == "summary":
        summary_page(store, stored.key, view)
    else:
        show(at_a_glance(view))
        item_table(view)
    show(printout(view))


def _timeline(store: Store, patient: OpenPatient, screen: FirstScreen | None) -> None:
    """With a stored screen, the record is first read when the browser has drawn it and asks for more."""
    unshown = [Markup(screen.summary)] if screen else []

    def above_the_timeline(store: Store) -> None:
        if unshown:
            show(unshown.pop())
        else:
            show(at_a_glance(view := patient.view(store)), printout(view))

    def explain(store: Store, request: Request) -> object:
        from chronotale.app.patient.explanation import explanation

        return explanation(store, patient, request)

    def note_of(key: int) -> TaggedNote:
        return tagged_notes(store, notes_by_key(store, [key]))[0] if screen else patient.note(store, key)

    def keep(store: Store, _: Request) -> None:
        store_first_screen(store, patient.stored(store), partial(OpenPatient(patient.key).view, store))
        # Done now, while the user reads, so that neither holds up their next correction.
        timeline_data(patient.view(store))
        gc.collect(1)

    of_notes = {**note_answers(patient.note), **similar_answers(patient.note)}
    answers = {**timeline_answers(patient.view), **of_notes, "explain": explain, "keep": keep}
    channel(answers, above_the_timeline)
    if screen:
        data, history = {**screen.timeline, "isKept": True}, screen.outline
    else:
        view = patient.view(store)
        is_kept = is_first_view() and is_long(len(view.history.events), len(view.notes))
        data, history = {**timeline_data(view), "isKept": is_kept}, view.history
    show_timeline(store, data, note_of, risk_data(store, patient, history))


def _known_on() -> datetime | None:
    """The end of the day, month or year that the URL names."""
    try:
        moment = option_date("As known on", query_params.text("known") or None)
    except ChronotaleError as error:
        notice(f"{error} This is the whole record.")
        return None
    return (moment.end - timedelta(seconds=1)) if moment else None
