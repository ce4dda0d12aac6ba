"""What the page's URL says."""

import re

import streamlit as st


def number(name: str) -> int | None:
    value = st.query_params.get(name, "")
    return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else None


def of_patient(key: int) -> str:
    return f"?patient={key}"
