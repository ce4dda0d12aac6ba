"""The timeline as a table."""

import math
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from chronotale.app import controls, query_params, wording
from chronotale.app.markup import show, table, tag
from chronotale.app.patient.view import View
from chronotale.core.records import EventKind
from chronotale.core.timeline import Item

_ROWS_A_PAGE = 100


def item_table(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = controls.select(
            "Kind", "kind", {"": "Every kind"} | {k.value: wording.words(k) for k in EventKind}, width=180
        )
        words = st.text_input("Filter", placeholder="Filter", label_visibility="collapsed").lower()
        items = [
            item for item in reversed(view.items) if kind in ("", item.kind) and words in item.label.lower()
        ]
        items.sort(key=lambda item: not (item.earliest or item.latest))
        pages = max(1, math.ceil(len(items) / _ROWS_A_PAGE))
        page = st.number_input(
            "Page", 1, pages, key=f"rows {kind} {words}", label_visibility="collapsed", width=130
        )
        st.html(tag("span", f"of {pages:,}", class_="quiet"), width="content")
    show(_listed(view, items[(page - 1) * _ROWS_A_PAGE : page * _ROWS_A_PAGE]))


def _listed(view: View, items: Sequence[Item]) -> Markup:
    keys = {keyed.note.id: keyed.key for keyed in view.notes}

    def source(item: Item) -> object:
        if not (item.sources and query_params.text("patient")):
            return wording.grounds(item)
        first = item.sources[0]
        params = {"note": keys[first.note_id], **first.mention.span._asdict()}
        return tag("a", wording.grounds(item), href=query_params.changed(view=None, panel="note", **params))

    rows = (
        [
            item.when,
            wording.sentence_case(item.label),
            wording.words(item.kind),
            wording.drug_status(item) if item.status else item.assertion.replace("_", " "),
            source(item),
        ]
        for item in items
    )
    return table(["When", "What", "Kind", "Status", "From"], rows, "small")
