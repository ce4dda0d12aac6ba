"""Erases one patient, once the admin has seen who they are."""

import streamlit as st

from chronotale.app import wording
from chronotale.app.markup import facts, notice, show, tag
from chronotale.app.viewing import record_view
from chronotale.db.patients import find_patient, sources
from chronotale.db.store import Store
from chronotale.pipelines.admin.erasing import erase

_OUTCOME = "patient erased"


def erasing(store: Store) -> None:
    if outcome := st.session_state.pop(_OUTCOME, None):
        notice(outcome)
        st.session_state["id to erase"] = ""
    about = "This removes a patient with their notes, corrections and risks. It cannot be undone."
    show(tag("p", about, class_="quiet"))
    with st.container(horizontal=True):
        patient_id = st.text_input("The patient's id", key="id to erase", max_chars=200, width=300).strip()
        source = st.selectbox("Source", sources(store), index=None, placeholder="Any", width=300)
    if not patient_id:
        return
    found = find_patient(store, patient_id, source)
    record_view(store, found.key)
    name, born = wording.patient_name(found.patient), wording.moment(found.patient.born)
    show(facts({"Patient": name, "Born": born, "Source": found.source}))
    # Each control is this patient's own, so a tick or a click cannot pass to the next id that is typed.
    agreed = st.checkbox("This is the patient to erase", key=f"agree to erase {found.key}")
    if st.button("Erase for good", disabled=not agreed, key=f"erase {found.key}", type="primary"):
        with st.spinner("Erasing…"):
            erased = erase(store, found)
            st.cache_resource.clear()  # which holds the records that were opened lately
            st.session_state[_OUTCOME] = " ".join([erased.in_words(patient_id), *erased.warnings])
        st.rerun()
