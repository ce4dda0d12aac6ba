"""The form in which a query is put together."""

from typing import Any, get_args

import streamlit as st

from chronotale.app import query_params
from chronotale.app.markup import notice
from chronotale.core.cohorts import Query, Step, read_query
from chronotale.core.cohorts.query import MOST_DAYS, MOST_STEPS
from chronotale.core.errors import ChronotaleError
from chronotale.db.cohorts.suggestions import suggestions
from chronotale.db.jobs import last_ended
from chronotale.db.store import Store

_SUBJECTS = {"concept": "Illness or drug", "result": "Result", "stay": "Stay", "due": "Due", "code": "Code"}
_STAYS = get_args(get_args(Step.model_fields["stay"].annotation)[0])
_RELATIONS = {
    "within_days_after": "after, within",
    "within_days_before": "before, within",
    "within_days": "either side, within",
    "after": "any time after",
    "before": "any time before",
    "": "at any time",
}
_BARE: Any = {"label_visibility": "collapsed"}


def query_form(store: Store, query: Query | None) -> None:
    """Its controls start anew from each query in the URL."""
    key = f"find {query_params.text('q')}"
    given = list(query.steps) if query else []
    count = st.session_state.setdefault(key, max(len(given), 1 if query else 2))
    names = _suggestions(store, last_ended(store, ["import", "extract", "demo"]))
    steps = [_step(f"{key} {at}", at, given[at] if at < len(given) else None, names) for at in range(count)]
    with st.container(horizontal=True, vertical_alignment="center"):
        is_asked = st.button("Find", type="primary")
        more = {"on_click": st.session_state.update, "args": ({key: count + 1},)}
        st.button("Add a step", disabled=count >= MOST_STEPS, **more)  # type: ignore[arg-type]
        sexes = [None, "female", "male"]
        sex = st.selectbox(
            "Sex",
            sexes,
            sexes.index(query.sex if query else None),
            lambda each: each or "Any sex",
            key=f"{key} sex",
            width=130,
            **_BARE,
        )
        ages = {
            name: st.number_input(
                words,
                0,
                150,
                getattr(query, name, None),
                key=f"{key} {name}",
                placeholder=words,
                width=150,
                **_BARE,
            )
            for name, words in (("min_age", "From age"), ("max_age", "Up to age"))
        }
    if is_asked:
        _ask({"steps": [step for step in steps if step], "sex": sex, **ages})


def _step(key: str, at: int, old: Step | None, names: dict[str, list[str]]) -> dict[str, object]:
    """Nothing, if no name was given."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        subject = _choice(
            f"Kind of step {at + 1}", _SUBJECTS, old.subject if old else "concept", f"{key} subject", 150
        )
        was, offered = getattr(old, subject, None), _STAYS if subject == "stay" else names[subject]
        options = list(dict.fromkeys([was, *offered] if was else offered))
        name = st.selectbox(
            f"Step {at + 1}",
            options,
            0 if was else None,
            key=f"{key} {subject}",
            placeholder="Type a name",
            accept_new_options=subject != "stay",
            **_BARE,
        )
        step: dict[str, object] = {subject: name}
        for limit in ("above", "below") if subject == "result" else ():
            step[limit] = st.number_input(
                limit,
                value=getattr(old, limit, None),
                key=f"{key} {limit}",
                placeholder=limit,
                width=110,
                **_BARE,
            )
        if at:
            relation = _choice(
                f"When step {at + 1} is",
                _RELATIONS,
                (old.relation or "") if old else "within_days_after",
                f"{key} relation",
                170,
            )
            if "days" in relation:
                days = 90 if old is None or old.days is None else old.days
                step[relation] = st.number_input(
                    f"Days for step {at + 1}", 0, MOST_DAYS, days, key=f"{key} days", width=80, **_BARE
                )
                st.html("days", width="content")
            elif relation:
                step[relation] = True
        flags = {"overdue": "Overdue"} if subject == "due" else {"first": "First only"}
        for flag, words in (flags | ({"absent": "Absent"} if at else {})).items():
            step[flag] = st.checkbox(words, getattr(old, flag, False), key=f"{key} {flag}")
    # What only a file can say stays with its step.
    kept = (
        old.model_dump(include={"assertions", "unit"}, exclude_defaults=True) if old and name == was else {}
    )
    return step | kept if name else {}


def _choice(label: str, options: dict[str, str], value: str, key: str, width: int) -> str:
    at = list(options).index(value)
    return str(st.selectbox(label, options, at, options.__getitem__, key=key, width=width, **_BARE))


def _ask(given: dict[str, object]) -> None:
    try:
        query = read_query(given) if given["steps"] else None
    except ChronotaleError as error:
        notice(str(error))
        return
    query_params.change(q=query and query.model_dump_json(exclude_defaults=True), skip=None)
    st.rerun()


@st.cache_resource(show_spinner="Gathering names…", max_entries=2)
def _suggestions(_store: Store, version: object) -> dict[str, list[str]]:
    return suggestions(_store)
