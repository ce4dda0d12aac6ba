"""HTML in which users' text stays text. Streamlit's own elements would read it as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import streamlit as st
from markupsafe import Markup, escape


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """An element. Children that are not Markup are escaped, and None is left out."""
    pairs = (Markup(' {}="{}"').format(key.rstrip("_"), value) for key, value in attributes.items())
    if name == "br":
        return Markup("<br>")
    inside = (escape(child) for child in children if child is not None)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(pairs), Markup().join(inside))


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], class_: str = "") -> Markup:
    head = tag("tr", *(tag("th", heading) for heading in headings))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("thead", head), tag("tbody", *body), class_=f"listing {class_}")


def facts(pairs: Mapping[str, object]) -> Markup:
    """A list of names and values, less those with no value."""
    shown = (tag("dt", name) + tag("dd", value) for name, value in pairs.items() if value)
    return tag("dl", *shown, class_="facts")


def badge(text: str) -> Markup:
    return tag("span", text, class_="badge")


def progress(done: int, total: int | None) -> Markup:
    bar = tag("progress", value=str(done), max=str(total)) if total else tag("progress")
    return bar + (f" {done:,} of {total:,}" if total else f" {done:,}")


def show(*parts: Markup) -> None:
    st.html(Markup().join(parts))


def notice(message: str) -> None:
    show(tag("p", message, class_="notice", role="status"))


@cache
def asset(name: str) -> str:
    return (files("chronotale") / "assets" / "app" / name).read_text(encoding="utf-8")
