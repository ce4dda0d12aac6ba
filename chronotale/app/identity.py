"""Who is using the app: whoever signed in or, on one machine, whoever gave their name."""

import json
from collections.abc import Mapping
from functools import cache, partial
from urllib.parse import parse_qsl, quote, unquote

import streamlit as st

from chronotale.app.launcher import served_store, served_team
from chronotale.app.markup import notice, show, tag
from chronotale.app.sign_ins import SignIns
from chronotale.app.team import is_verified
from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store

_COOKIE = "chronotale_name"
_LINK_COOKIE = "chronotale_link"  # the provider sends everyone back to the first page
_KEEP_LINK = f"""addEventListener("click", () => {{
  const link = encodeURIComponent(location.search.slice(1));
  document.cookie = `{_LINK_COOKIE}=${{link}}; path=/; max-age=900; samesite=lax`;
}}, true)"""
_LONGEST_NAME = 60
_WATCH_SECONDS = 10

_shared_store = cache(served_store)


@cache
def _sign_ins() -> SignIns:
    return SignIns(_shared_store())


def store_for_this_user() -> Store | None:
    """None until they have signed in and have a role. The store checks both again at each read and write."""
    if not (team := served_team()):
        store = _shared_store()
        return store.as_user(given_name() or store.user)
    if not st.user.is_logged_in:
        _ask_to_sign_in()
        return None
    claims, sign_ins = st.user.to_dict(), _sign_ins()
    name, role = team.member(claims)
    try:
        sign_ins.check(name, claims)
    except ChronotaleError as ended:
        _ask_to_sign_in(str(ended))
        return None
    _follow_kept_link()
    if role is Role.NONE:
        notice(
            f"{name} has no role here. Ask an admin for one."
            if is_verified(claims)
            else f"{name} has no role here, for the provider has not verified that address. Verify it there."
        )
        st.button("Sign out", on_click=_sign_out, args=(name,))
        return None
    return _shared_store().as_user(name, role, partial(_role_now, claims))


def _role_now(claims: Mapping[str, object]) -> Role:
    if not (team := served_team()):
        return Role.NONE
    name, role = team.member(claims)
    _sign_ins().check(name, claims)
    return role


def _ask_to_sign_in(why: str = "") -> None:
    _run_in_browser(_KEEP_LINK)
    show(tag("h1", "Chronotale"))
    if why:
        notice(why)
    st.button("Sign in", on_click=st.login, type="primary")


def _follow_kept_link() -> None:
    link = None if "link followed" in st.session_state else st.context.cookies.get(_LINK_COOKIE)
    st.session_state["link followed"] = True
    if link and not st.query_params:
        st.query_params.from_dict(parse_qsl(unquote(link)))
        st.rerun()


def _sign_out(name: str) -> None:
    _sign_ins().end(_shared_store().as_user(name))
    st.logout()


@st.fragment(run_every=_WATCH_SECONDS)
def _watch(store: Store) -> None:
    """Clears a tab that was left open, once its sign-in has ended or its role has changed."""
    try:
        holds = _role_now(st.user.to_dict()) is store.role
    except ChronotaleError:
        holds = False
    if not holds:
        st.rerun()


def _run_in_browser(script: str) -> None:
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True, width=1)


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


def who_is_here(store: Store) -> None:
    if served_team():
        st.html(
            tag("span", f"{store.user}, {store.role.name.lower()}", class_="quiet small"), width="content"
        )
        st.button("Sign out", on_click=_sign_out, args=(store.user,), type="tertiary")
        _run_in_browser(f'document.cookie = "{_LINK_COOKIE}=; path=/; max-age=0"')
        _watch(store)
        return
    if name := given_name():
        st.html(tag("span", name, class_="quiet small"), width="content")
        st.button("Change name", on_click=give_name, args=("",), type="tertiary")
    if "given name" in st.session_state:
        _run_in_browser(f"document.cookie = {json.dumps(name_cookie())}")
