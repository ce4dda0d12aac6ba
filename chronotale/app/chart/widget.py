"""Shows a figure. Streamlit reports no zoom and no click on a row's label, so a small script does."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import plotly.graph_objects as go
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from chronotale.app.chart.style import Spec
from chronotale.app.markup import asset

_CONFIG = {"displayModeBar": False, "doubleClick": False, "showTips": False, "showAxisRangeEntryBoxes": False}


def show_figure(figure: Spec, key: str) -> None:
    # Checking each point of a figure of our own making would take longer than all the rest of the page.
    st.plotly_chart(go.Figure(figure, _validate=False), key=key, config=_CONFIG)


def show_clickable(
    figure: Spec,
    key: str,
    on_click: Callable[[dict[str, str]], None],
    on_zoom: Callable[[Any, Any], None] = lambda start, end: None,
) -> None:
    """A click gives the point's `customdata`, or the row's entry in the layout's `meta`, read as a query."""
    show_figure(figure, key)
    listener = f"{key}-listener"
    _listener()(
        key=listener,
        data={"chart": f".st-key-{key} .js-plotly-plot"},
        on_clicked_change=lambda: on_click(dict(parse_qsl(st.session_state[listener]["clicked"]))),
        on_zoomed_change=lambda: on_zoom(*st.session_state[listener]["zoomed"]),
    )


@cache
def _listener() -> ComponentRenderer:
    return st.components.v2.component("chronotale_chart", js=asset("chart.js"))
