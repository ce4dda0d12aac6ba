"""Enters in the audit log that this user has opened a patient."""

import streamlit as st

from chronotale.db.audit import Action, record
from chronotale.db.store import Store


def record_view(store: Store, patient_key: int) -> None:
    """Once for each visit to the page, however many clicks follow."""
    seen = st.session_state.setdefault("viewed", set())
    if (store.user, patient_key) not in seen:
        record(store, Action.VIEWED, [patient_key], "in the app")
        seen.add((store.user, patient_key))
