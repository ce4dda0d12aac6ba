"""Uploads files, imports them and reads their notes."""

import streamlit as st

from chronotale.app.jobs_panel import job_button, jobs_panel
from chronotale.app.markup import show, tag
from chronotale.db.store import Store
from chronotale.pipelines.admin.background import Work

_ORDERS = {"As the table shows": None, "Day first": True, "Month first": False}
_MARKS = {"As the table shows": None, "Comma": True, "Point": False}


def load_page(store: Store) -> None:
    about = (
        "MIMIC-IV, PIC, OMOP, FHIR, MEDS or Synthea files, your own tables, or notes as text or JSON Lines. "
        "Zip a folder to keep its layout. For more than 200 MB, run “chronotale import”."
    )
    show(tag("h1", "Load data"), tag("p", about, class_="quiet"))
    form, jobs = st.columns(2, gap="large")
    with form:
        files = st.file_uploader("Files", accept_multiple_files=True)
        source = st.text_input(
            "Source",
            max_chars=100,
            help="Whose patients these are. Name an earlier source to add to its own.",
        ).strip()
        with st.expander("If a table is ambiguous"):
            day_first = _ORDERS[st.selectbox("Dates such as 03/04/2024", _ORDERS)]
            decimal_comma = _MARKS[st.selectbox("Decimal mark", _MARKS)]
            years_until = st.number_input("Latest year that two digits may mean", 1900, 2300, None)
        with st.container(horizontal=True):
            job_button(
                store,
                Work.LOAD,
                ((file.name, file.getvalue()) for file in files),
                disabled=not (files and source),
                source=source,
                day_first=day_first,
                decimal_comma=decimal_comma,
                years_until=years_until,
            )
            job_button(store, Work.EXTRACT)
    with jobs:
        jobs_panel(store, [Work.LOAD, Work.EXTRACT])
