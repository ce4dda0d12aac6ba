"""Files to save. Streamlit's own would go to anyone who has their address, even after a sign-out."""

import secrets
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import streamlit as st
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from chronotale.app.failures import in_words
from chronotale.app.markup import show, tag
from chronotale.core.access import Role
from chronotale.db.store import Store

_SIGN_IN_COOKIE = "_streamlit_user"
_NOT_KEPT = {"Cache-Control": "no-store"}


@dataclass(frozen=True)
class _Offer:
    store: Store
    cookie: str  # of the browser that it was offered to
    name: str
    write: Callable[[Store, Path], object]


# An offer lasts as long as the session that holds it.
_offers: WeakValueDictionary[str, _Offer] = WeakValueDictionary()


def download_button(
    store: Store, label: str, name: str, write: Callable[[Store, Path], object], *, disabled: bool = False
) -> None:
    """The file is written when the button is pressed, for an admin who is still one by then."""
    token, _ = st.session_state.get(f"offer {name}", (secrets.token_urlsafe(), None))
    _offers[token] = offer = _Offer(store, st.context.cookies.get(_SIGN_IN_COOKIE, ""), name, write)
    st.session_state[f"offer {name}"] = token, offer
    button = tag("button", label, **{"disabled": ""} if disabled else {})
    show(tag("form", button, action=f"download/{token}", class_="ours download"))


def _download(request: Request) -> Response:
    offer, cookie = _offers.get(request.path_params["token"]), request.cookies.get(_SIGN_IN_COOKIE, "")
    if not (offer and secrets.compare_digest(offer.cookie.encode(), cookie.encode())):
        return PlainTextResponse(
            "This download has lapsed. Go back, and load the page again.", 403, _NOT_KEPT
        )
    file = Path(tempfile.mkdtemp(prefix="chronotale-"), offer.name)
    clean_up = BackgroundTask(shutil.rmtree, file.parent)
    try:
        offer.store.require(Role.ADMIN)
        offer.write(offer.store, file)
    except Exception as error:
        return PlainTextResponse(in_words(error), 409, _NOT_KEPT, background=clean_up)
    return FileResponse(file, headers=_NOT_KEPT, filename=offer.name, background=clean_up)


DOWNLOADS = Route("/download/{token}", _download)
