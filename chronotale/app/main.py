"""The script that Streamlit runs. The URL says which page to show."""

import streamlit as st

from chronotale.app import address
from chronotale.app.launcher import served_store
from chronotale.app.markup import asset, notice, show, tag
from chronotale.app.patient_list import patient_list
from chronotale.app.patient_page import patient_page
from chronotale.core.errors import ChronotaleError

st.set_page_config(page_title="Chronotale", layout="wide")
st.html(f"<style>{asset('app.css')}</style>")

try:
    store = st.cache_resource(served_store, show_spinner=False)()
    patient_key = address.number("patient")
    if patient_key is None:
        patient_list(store)
    else:
        patient_page(store, patient_key)
except ChronotaleError as error:
    notice(str(error))

show(tag("p", "Chronotale is a tool for research and review, not a medical device.", class_="quiet small"))
