"""Enters in the audit log which patients this user has opened, or found by a search."""

from collections.abc import Sequence

import streamlit as st

from chronotale.db.audit import Action, record
from chronotale.db.store import Store


def record_view(store: Store, patient_key: int) -> None:
    _record_once(store, Action.VIEWED, [patient_key], "in the app")


def record_search(store: Store, kind: str, query: object, shown: Sequence[int]) -> None:
    """`kind` is in our own words, as "by note text". The `query` may name a patient, so it is not stored."""
    _record_once(store, Action.SEARCHED, shown or [None], kind, query)


def _record_once(
    store: Store, action: Action, keys: Sequence[int | None], detail: str, query: object = None
) -> None:
    """However many clicks run the page again before the user turns to something else."""
    entry = store.user, action, list(keys), detail, query
    if st.session_state.get("last audited") != entry:
        record(store, action, keys, detail)
        st.session_state["last audited"] = entry
