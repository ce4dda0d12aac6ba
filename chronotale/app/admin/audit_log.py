"""The audit log, the newest entries first."""

import streamlit as st

from chronotale.app.downloads import download_button
from chronotale.app.markup import notice, show, table, tag
from chronotale.db.audit import entries
from chronotale.db.patients import find_patient, sources
from chronotale.db.store import Store
from chronotale.pipelines.admin.audit import export_audit

_SHOWN = 200


def audit_log(store: Store) -> None:
    with st.container(horizontal=True):
        who = st.text_input("Who", max_chars=200).strip() or None
        patient_id = st.text_input("The patient's id", max_chars=200).strip()
        source = st.selectbox("The patient's source", sources(store), index=None, placeholder="Any")
    key = find_patient(store, patient_id, source).key if patient_id else None
    rows = [[f"{at:%Y-%m-%d %H:%M:%S}", *rest] for at, *rest in entries(store, key, who, newest=_SHOWN)]
    if not rows:
        notice("There is no such entry.")
        return
    download_button(
        store, "Download as CSV", "audit.csv", lambda store, file: export_audit(store, file, key, who)
    )
    show(table(["When (UTC)", "Who", "Action", "Source", "Patient", "Detail"], rows, "small"))
    if len(rows) == _SHOWN:
        show(tag("p", f"These are the newest {_SHOWN}. The download has them all.", class_="quiet small"))
