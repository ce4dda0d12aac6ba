"""Serves the scripts, and starts one with its data."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from hashlib import blake2s
from importlib.resources import files
from pathlib import Path

import streamlit as st
from pydantic_core import to_json
from streamlit.components.v1 import declare_component
from streamlit.components.v2.types import ComponentRenderer

_FOLDER = Path(str(files("chronotale") / "assets" / "app"))
_EPOCH = datetime(1970, 1, 1)
_LOADER = """export default (host) => {{
  import(new URL({url}, location.href).href).then((script) => script.mount(host));
}};"""


def mount(script: str, data: object, **callbacks: Callable[[], None]) -> None:
    """`script` is a file in `assets/app` that exports `mount`. A page can have each once."""
    _component(script)(key=key_of(script), data=to_json(data, inf_nan_mode="null"), **callbacks)  # type: ignore[arg-type]


def key_of(script: str) -> str:
    return script.removesuffix(".js").replace("/", "-")


def seconds(instant: datetime) -> int:
    """A time as the scripts count it. It is the site's wall clock, in no time zone."""
    return int((instant - _EPOCH).total_seconds())


@cache
def _component(script: str) -> ComponentRenderer:
    loader = _LOADER.format(url=json.dumps(f"{_served_at()}/{script}"))
    return st.components.v2.component(f"chronotale-{key_of(script)}", js=loader, isolate_styles=False)


@cache
def _served_at() -> str:
    """The address changes with the scripts, so that no browser keeps an old one."""
    digest = blake2s(b"".join(map(Path.read_bytes, sorted(_FOLDER.rglob("*.js")))), digest_size=5)
    return f"component/{declare_component(digest.hexdigest(), path=_FOLDER).name}"
