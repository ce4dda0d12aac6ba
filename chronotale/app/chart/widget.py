"""Shows a Plotly figure."""

import plotly.graph_objects as go
import streamlit as st

from chronotale.app.chart.style import Spec

_CONFIG = {"displayModeBar": False, "doubleClick": False, "showTips": False, "showAxisRangeEntryBoxes": False}


def show_figure(figure: Spec, key: str) -> None:
    # Checking each point of a figure of our own making would take longer than all the rest of the page.
    st.plotly_chart(go.Figure(figure, _validate=False), key=key, config=_CONFIG)
