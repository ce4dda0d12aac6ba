"""Each view has a URL. This reads it, and makes links to others."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from urllib.parse import urlencode

import streamlit as st

_assumed: ContextVar[Mapping[str, str]] = ContextVar("assumed")


@contextmanager
def assuming(**parameters: object) -> Iterator[None]:
    """For a view that is prepared ahead of time: within this, the URL has just these."""
    token = _assumed.set({name: str(value) for name, value in parameters.items()})
    try:
        yield
    finally:
        _assumed.reset(token)


def text(name: str) -> str:
    return _assumed.get(st.query_params).get(name, "")


def number(name: str) -> int | None:
    return int(text(name)) if re.fullmatch(r"[0-9]{1,18}", text(name)) else None


def instant(name: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text(name)).replace(tzinfo=None)
    return None


def link(**parameters: object) -> str:
    """Such as `link(page="models")` or `link(patient=2, note=5)`. Patients and notes go by our own keys."""
    return "./?" + urlencode({name: value for name, value in parameters.items() if value is not None})


def changed(**parameters: object) -> str:
    """A link to this view, but for these."""
    return link(**{**_assumed.get(st.query_params), **parameters})


def change(**parameters: object) -> None:
    """Changes this page's URL. None takes a parameter out."""
    for name, value in parameters.items():
        if value is None:
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = str(value)
