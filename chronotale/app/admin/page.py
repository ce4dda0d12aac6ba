"""Shows the part of the admin's page that the URL asks for."""

import streamlit as st

from chronotale.app import controls
from chronotale.app.admin.audit_log import audit_log
from chronotale.app.admin.erasing import erasing
from chronotale.app.admin.risk_jobs import risk_jobs
from chronotale.app.downloads import download_button
from chronotale.app.markup import show, tag
from chronotale.db.store import Store
from chronotale.pipelines.admin.backup import backup


def _backup(store: Store) -> None:
    about = (
        "A backup holds every patient, correction and model, so keep it as safe as the database. "
        "Others can go on working while it is made, which takes minutes for a large database. "
        "“chronotale restore” reads it."
    )
    show(tag("p", about, class_="quiet"))
    download_button(store, "Download a backup", "chronotale-backup.zip", backup)


_PARTS = {
    "risk": ("Train and predict", risk_jobs),
    "erase": ("Erase", erasing),
    "backup": ("Back up", _backup),
    "audit": ("Audit log", audit_log),
}


def admin_page(store: Store) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", "Admin"))
        part = controls.switch("Part", "view", {name: title for name, (title, _) in _PARTS.items()})
    _PARTS[part][1](store)
