"""One patient: who they are, and then their timeline, its table or their summary."""

from datetime import datetime, timedelta

import streamlit as st

from chronotale.app import controls, query_params
from chronotale.app.browser import Request, channel, mount
from chronotale.app.markup import notice, show
from chronotale.app.notes import like_answers, note_answers
from chronotale.app.patient.header import at_a_glance, header
from chronotale.app.patient.opening import OpenPatient
from chronotale.app.patient.printout import printout
from chronotale.app.patient.risks import risk_data
from chronotale.app.patient.summary_page import summary_page
from chronotale.app.patient.tables import item_table
from chronotale.app.patient.timeline import show_timeline, timeline_answers
from chronotale.app.viewing import record_view
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date

_VIEWS = {"timeline": "Timeline", "table": "Table", "summary": "Summary"}


def patient_page(store: Store) -> None:
    patient = OpenPatient(
        query_params.number("patient") or 0, _known_on(), bool(query_params.text("sensitive"))
    )
    stored = patient.stored(store)
    record_view(store, stored.key)
    view, shown = patient.view(store), controls.chosen("view", _VIEWS)
    with st.container(horizontal=True, vertical_alignment="center", key="patient-head"):
        header(stored, view)
        mount("patient/bar.js", {"views": _VIEWS})

    def above_the_timeline(store: Store) -> None:
        now = patient.view(store)
        show(at_a_glance(now), printout(now))

    def explain(store: Store, request: Request) -> object:
        from chronotale.app.patient.explanation import explanation

        return explanation(store, patient, request)

    if shown == "summary":
        summary_page(store, stored.key, view)
        show(printout(view))
    elif shown == "table":
        above_the_timeline(store)
        item_table(view)
    else:
        answers = {
            **timeline_answers(patient.view),
            **note_answers(patient.note),
            **like_answers(patient.note),
            "explain": explain,
        }
        channel(answers, above_the_timeline)
        show_timeline(store, view, lambda key: patient.note(store, key), risk_data(store, stored, view))


def _known_on() -> datetime | None:
    """The end of the day, month or year that the URL names."""
    try:
        moment = option_date("As known on", query_params.text("known") or None)
    except ChronotaleError as error:
        notice(f"{error} This is the whole record.")
        return None
    return (moment.end - timedelta(seconds=1)) if moment else None
