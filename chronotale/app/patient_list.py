"""The first page: everyone in the database."""

import math
import re
from collections import defaultdict
from itertools import islice

import streamlit as st
from markupsafe import Markup

from chronotale.app import controls, query_params, wording
from chronotale.app.markup import badge, notice, show, table, tag
from chronotale.app.viewing import record_search
from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.text.sections import segment
from chronotale.db.note_search import words_of
from chronotale.db.patient_search import PatientRow, SearchScope, count_patients, list_patients
from chronotale.db.store import Store

PAGE_SIZE = 25
_HITS_WEIGHED, _AROUND = 200, 90
_SCOPES = {
    SearchScope.PATIENTS.value: "Name or id",
    SearchScope.CODES.value: "Diagnosis or drug",
    SearchScope.NOTES.value: "Note text",
}


def patient_list(store: Store) -> None:
    show(tag("h1", "Patients"))
    with st.container(horizontal=True, vertical_alignment="center"):
        # Back finds the search as it was. It stays out of the URL, since it may be a name.
        search = st.session_state["last search"] = (
            st.text_input(
                "Search",
                st.session_state.get("last search", ""),
                key="search",
                placeholder="Search",
                max_chars=200,
                label_visibility="collapsed",
            )
            or ""
        )
        scope = SearchScope(controls.switch("Search in", "in", _SCOPES))
    total = count_patients(store, search, scope)
    if not total and search and not query_params.text("in"):
        # Nobody is called that, so it is a diagnosis or words from a note.
        scope = next(
            (other for other in list(SearchScope)[1:] if count_patients(store, search, other)), scope
        )
        total = count_patients(store, search, scope)
    found_by = f"by {_SCOPES[scope].lower()}"
    if not total:
        if search:
            record_search(store, found_by, search, [])
        notice(
            "No patient matches that search."
            if search
            else "There are no patients yet. Go to Load data, or run “chronotale demo” to see an example."
        )
        return
    pages, rows = math.ceil(total / PAGE_SIZE), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show(
            tag("p", wording.counted(total, "patient") + f", found {found_by}" * bool(search), class_="quiet")
        )
        key = f"page {scope} {search}"
        page = st.number_input(f"Page, of {pages:,}", 1, pages, key=key, width=150) if pages > 1 else 1
    listings = list_patients(store, search, scope, skip=(page - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    if search:
        record_search(store, found_by, search, [listing.stored.key for listing in listings])
    with rows:
        show(
            table(
                ["Patient", "Id", "Sex", "Born", "Encounters", "Notes", "Source"],
                (_row(each, search) for each in listings),
                "patients",
            )
        )


def _row(listing: PatientRow, search: str) -> list[object]:
    stored, patient = listing.stored, listing.stored.patient
    return [
        tag("a", wording.patient_name(patient), href=query_params.link(patient=stored.key))
        + (_sentence(stored.key, *listing.note, search) if listing.note else Markup()),
        patient.id,
        wording.words(patient.sex or ""),
        wording.moment(patient.born),
        listing.encounters,
        listing.notes,
        tag("span", stored.source, badge("Synthetic") if patient.synthetic else None),
    ]


def _sentence(patient_key: int, note_key: int, text: str, search: str) -> Markup:
    """The one that has most of the words. They open the note there."""
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(words_of(search))})\w*", re.IGNORECASE)
    hits, sections = list(islice(pattern.finditer(text), _HITS_WEIGHED)), segment(text)
    if not hits:  # the index also matches a letter without its accent
        return Markup()
    words_in = defaultdict(set)
    for hit in hits:
        words_in[sections.sentence_at(hit.start())].add(hit[0].lower())
    best = max(hits, key=lambda hit: len(words_in[sections.sentence_at(hit.start())]))
    (first, last), (start, end) = sections.sentence_at(best.start()), best.span()
    opens = query_params.link(patient=patient_key, panel="note", note=note_key, start=start, end=end)
    before, after = text[max(first, start - _AROUND) : start], text[end : min(last, end + _AROUND)]
    if first < start - _AROUND:
        before = "…" + before.partition(" ")[2]
    if last > end + _AROUND:
        after = after.rpartition(" ")[0] + "…"
    if is_sensitive(before + best[0] + after) and not is_sensitive(search):
        before, after = "… ", " … (the rest is social or sensitive)"
    return tag("blockquote", before, tag("a", best[0], href=opens), after)
