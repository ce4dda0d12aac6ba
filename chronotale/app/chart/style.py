"""What all figures share. Each colour reads on light and on dark, and none is the only sign of anything."""

from collections.abc import Iterable
from html import escape
from textwrap import wrap
from typing import Any

Spec = dict[str, Any]  # a part of a Plotly figure

RISK, ATTENTION, ACCENT, GREY = "#d1573d", "#e5a50a", "#1f9aac", "#84909a"
WASH = "rgba(132, 144, 154, 0.14)"
PALETTE = ("#3b8ed0", "#d1573d", "#2a9d8f", "#9a6fc4", "#b07d48", "#d4619b", "#8a9a2b", "#84909a", "#e5a50a")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_HOVER_LETTERS = 60


def text(words: str) -> str:
    """Plotly would read tags and links in it."""
    return escape(words, quote=False)


def hover(lines: Iterable[str]) -> str:
    wrapped = (
        [line] if len(line) <= _HOVER_LETTERS else wrap(line, _HOVER_LETTERS, max_lines=4) for line in lines
    )
    title, *details = ("<br>".join(map(text, parts)) for parts in wrapped)
    return "<br>".join([f"<b>{title}</b>", *filter(None, details)])


def wash(**corners: object) -> Spec:
    return {"type": "rect", "fillcolor": WASH, "line": {"width": 0}, "layer": "below", **corners}


def small_figure(traces: Iterable[Spec], height: int, **layout: Any) -> Spec:
    frame = {"height": height, "margin": {"l": 0, "r": 8, "t": 8, "b": 0}, "hovermode": "closest"}
    return {"data": list(traces), "layout": frame | {"showlegend": False} | layout}
