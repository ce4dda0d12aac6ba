"""The script that Streamlit runs. The URL says which page to show."""

from pkgutil import resolve_name

import streamlit as st

from chronotale.app import identity, query_params
from chronotale.app.browser import mount
from chronotale.app.failures import in_words, tell_refusal
from chronotale.app.markup import asset, notice, show, tag
from chronotale.core.access import Role
from chronotale.db.store import Store

# A page's code is imported when it is first opened, so no page waits for another's libraries.
PAGES = {
    "patients": ("Patients", Role.VIEWER, "chronotale.app.patient_list:patient_list"),
    "find": ("Find", Role.VIEWER, "chronotale.app.find:find_page"),
    "annotate": ("Annotate", Role.ANNOTATOR, "chronotale.app.annotate:annotate_page"),
    "models": ("Models", Role.VIEWER, "chronotale.app.models_page:models_page"),
    "tour": ("Tour", Role.VIEWER, "chronotale.app.tour_page:tour_page"),
    "paste": ("Try a note", Role.VIEWER, "chronotale.app.paste_page:paste_page"),
    "load": ("Load data", Role.ADMIN, "chronotale.app.load.page:load_page"),
    "imports": ("Imports", Role.ADMIN, "chronotale.app.imports_page:imports_page"),
    "admin": ("Admin", Role.ADMIN, "chronotale.app.admin:admin_page"),
}
STYLES = ("app.css", "timeline.css", "note.css", "print.css")
PATIENT_PAGE = "chronotale.app.patient:patient_page"


def navigation(current: str, store: Store) -> None:
    links = (
        tag("a", title, href=query_params.link(page=page), class_="current" * (page == current))
        for page, (title, needed, _) in PAGES.items()
        if store.role >= needed
    )
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        show(tag("nav", tag("b", "Chronotale"), *links))
        identity.who_is_here(store)


page = query_params.text("page") if query_params.text("page") in PAGES else "patients"
shows_a_patient = page == "patients" and query_params.number("patient") is not None

st.set_page_config(page_title="Chronotale", layout="wide")
st.html(f"<style>{''.join(map(asset, STYLES))}</style>")
mount("links.js", {"preload": shows_a_patient})
try:
    if store := identity.store_for_this_user():
        navigation(page, store)
        tell_refusal()
        store.require(PAGES[page][1])
        resolve_name(PATIENT_PAGE if shows_a_patient else PAGES[page][2])(store)
except Exception as error:
    notice(in_words(error))
show(tag("p", "Chronotale is a tool for research and review, not a medical device.", class_="quiet small"))
