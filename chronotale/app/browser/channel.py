"""Answers the browser's requests, without running the rest of the page again."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from chronotale.app import identity
from chronotale.app.browser.mounting import key_of, mount
from chronotale.app.failures import in_words
from chronotale.db.store import Store

Request = Mapping[str, Any]
Answers = Mapping[str, Callable[[Store, Request], object]]  # by what is asked for

_SCRIPT = "channel.js"
_REPLIES_KEPT = 200


@st.fragment
def channel(answers: Answers, redraw: Callable[[Store], None] | None = None) -> None:
    """`redraw` shows the part of the page that a command may change. Who asks is checked each time."""
    requests = st.session_state.pop("requests", [])
    store = identity.store_for_this_user()
    replies = {request["id"]: _reply(store, answers, request) for request in requests}
    mount(_SCRIPT, replies, on_asked_change=_keep_requests)
    if store and redraw:
        with st.container():
            try:
                redraw(store)
            except Exception as error:
                st.text(in_words(error))


def _keep_requests() -> None:
    st.session_state["requests"] = st.session_state[key_of(_SCRIPT)]["asked"]


def _reply(store: Store | None, answers: Answers, request: Request) -> object:
    """The browser asks again when a reply is lost. A command is still carried out once."""
    done = st.session_state.setdefault("commands", {})
    if store is None:
        return {"error": "Sign in again."}
    if request["id"] in done:
        return done[request["id"]]
    if request["ask"] not in answers:
        return {"error": "The page has changed since this was asked."}
    try:
        reply = {"answer": answers[request["ask"]](store, request)}
    except Exception as error:
        reply = {"error": in_words(error)}
    if request.get("writes"):
        done[request["id"]] = reply
        for old in list(done)[:-_REPLIES_KEPT]:
            del done[old]
    return reply
