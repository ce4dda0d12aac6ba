"""Runs the query that the URL holds."""

import json

import streamlit as st

from chronotale.app import query_params
from chronotale.app.find.form import query_form
from chronotale.app.find.strips import strips
from chronotale.app.markup import notice, show, table, tag
from chronotale.app.viewing import record_search
from chronotale.core.cohorts import Query, read_query
from chronotale.core.errors import ChronotaleError
from chronotale.db.cohorts.results import counts, found_by
from chronotale.db.store import Store
from chronotale.pipelines.cohorts.noted_events import update_noted_events

_PAGE_SIZE = 50
_INTRODUCTION = (
    "Who bled within 90 days of starting an anticoagulant? Give each thing that happened as a step."
)


def find_page(store: Store) -> None:
    show(tag("h1", "Find patients"))
    with st.spinner("Reading what has changed in the notes…"):
        update_noted_events(store)
    query = _in_the_url()
    query_form(store, query)
    if query is None:
        show(tag("p", _INTRODUCTION, class_="quiet"))
        return
    after_each, skip = counts(store, query), query_params.number("skip") or 0
    rows = (
        [
            f"{at}. {step}",
            f"{count.certain:,}",
            f"{count.possible:,}",
            tag("span", count.meaning, class_="quiet"),
        ]
        for at, (step, count) in enumerate(zip(query.steps, after_each, strict=True), 1)
    )
    show(table(["After step", "Certain", "Possible", "What it counts"], rows, "small counts"))
    total = after_each[-1].certain + after_each[-1].possible
    found = list(found_by(store, query, skip=skip, limit=_PAGE_SIZE))
    record_search(store, "by a query", query_params.text("q"), [match.patient.key for match in found])
    if not found:
        notice("No patient matches every step.")
        return
    links = [
        tag("a", words, href=query_params.changed(skip=to or None))
        for words, to in (("Previous", skip - _PAGE_SIZE), ("Next", skip + _PAGE_SIZE))
        if 0 <= to < total
    ]
    show(strips(found), tag("nav", f"{skip + 1:,} to {skip + len(found):,} of {total:,}", *links))


def _in_the_url() -> Query | None:
    try:
        return read_query(json.loads(query_params.text("q"))) if query_params.text("q") else None
    except (ValueError, RecursionError, ChronotaleError) as error:
        notice(f"The address does not hold a query. {error}")
        return None
