"""Who is using the app: whoever signed in or, on one machine, whoever gave their name."""

import json
from urllib.parse import quote, unquote

import streamlit as st

from chronotale.app.launcher import served_store, served_team
from chronotale.app.markup import notice, show, tag
from chronotale.core.access import Role
from chronotale.db.store import Store

_COOKIE = "chronotale_name"
_LONGEST_NAME = 60


@st.cache_resource(show_spinner=False)
def _shared_store() -> Store:
    return served_store()


def store_for_this_user() -> Store | None:
    """None until they have signed in and have a role."""
    if not (team := served_team()):
        store = _shared_store()
        return store.as_user(given_name() or store.user)
    if not st.user.is_logged_in:
        show(tag("h1", "Chronotale"))
        st.button("Sign in", on_click=st.login, type="primary")
        return None
    name, role = team.member(st.user.to_dict())
    if role is Role.NONE:
        notice(f"{name} has no role here. Ask an admin for one.")
        st.button("Sign out", on_click=st.logout)
        return None
    return _shared_store().as_user(name, role)


def given_name() -> str:
    remembered = st.context.cookies.get(_COOKIE)
    name = st.session_state.get("given name", unquote(remembered) if isinstance(remembered, str) else "")
    return "".join(filter(str.isprintable, name)).strip()[:_LONGEST_NAME]


def give_name(name: str) -> None:
    st.session_state["given name"] = name


def name_cookie() -> str:
    """A new tab starts a new session, which has only this."""
    return f"{_COOKIE}={quote(given_name(), safe='')}; path=/; max-age=31536000; samesite=strict"


def is_named() -> bool:
    return bool(served_team() or given_name())


def has_a_name() -> bool:
    """Asks for one if not, since every correction is signed."""
    if is_named():
        return True
    st.text_input(
        "Your name, to sign your corrections with",
        key="typed name",
        max_chars=_LONGEST_NAME,
        on_change=lambda: give_name(st.session_state["typed name"]),
    )
    return False


def who_is_here() -> None:
    if team := served_team():
        name, role = team.member(st.user.to_dict())
        st.html(tag("span", f"{name}, {role.name.lower()}", class_="quiet small"), width="content")
        st.button("Sign out", on_click=st.logout, type="tertiary")
        return
    if name := given_name():
        st.html(tag("span", name, class_="quiet small"), width="content")
        st.button("Change name", on_click=give_name, args=("",), type="tertiary")
    if "given name" in st.session_state:
        cookie = json.dumps(name_cookie())
        st.html(f"<script>document.cookie = {cookie}</script>", unsafe_allow_javascript=True, width=1)
