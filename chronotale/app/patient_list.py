"""The first page: everyone in the database."""

import math

import streamlit as st

from chronotale.app import address, wording
from chronotale.app.markup import badge, notice, show, table, tag
from chronotale.db.directory import Listing, count_patients, list_patients
from chronotale.db.store import Store

PAGE_SIZE = 25


def patient_list(store: Store) -> None:
    show(tag("header", tag("h1", "Chronotale"), tag("span", "Patients", class_="quiet")))
    search_box, page_box = st.columns([6, 1])
    search = search_box.text_input("Search", placeholder="Name, id or source", max_chars=200)
    total = count_patients(store, search)
    if not total:
        notice(
            "No patient matches that search."
            if search
            else "There are no patients yet. Load some with “chronotale import”, or try “chronotale demo”."
        )
        return
    pages = math.ceil(total / PAGE_SIZE)
    page = page_box.number_input(f"Page, of {pages:,}", 1, pages, key=f"page {search}") if pages > 1 else 1
    listings = list_patients(store, search, skip=(page - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    show(
        table(["Patient", "Id", "Sex", "Born", "Encounters", "Notes", "Source"], map(_row, listings)),
        tag("p", wording.counted(total, "patient"), class_="quiet small"),
    )


def _row(listing: Listing) -> list[object]:
    stored, patient = listing.stored, listing.stored.patient
    return [
        tag("a", wording.patient_name(patient), href=address.link(patient=stored.key)),
        patient.id,
        wording.words(patient.sex or ""),
        wording.moment(patient.born),
        listing.encounters,
        listing.notes,
        tag("span", stored.source, badge("Synthetic") if patient.synthetic else None),
    ]
