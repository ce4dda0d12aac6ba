"""The timeline as a Plotly figure: a risk curve above rows of marks, on one axis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from itertools import groupby
from textwrap import shorten, wrap
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from chronotale.app import wording
from chronotale.app.marks import Chart, Mark, Row, Shape
from chronotale.core.intervals import Interval
from chronotale.core.timeline import Basis
from chronotale.db.models import RiskCurve

if TYPE_CHECKING:
    from chronotale.pipelines.explain import Share

RISK, ATTENTION = "Risk", "Attention"

_ROW_PIXELS, _RISK_PIXELS, _FRAME_PIXELS = 19, 120, 64
_LABEL_LETTERS, _HOVER_LETTERS = 30, 60
_FAINTEST_SHARE = 0.002
_RISK_COLOUR, _ATTENTION_COLOUR, _RULE_COLOUR = "#c8553d", "#e0a100", "rgba(136, 136, 136, 0.16)"
_COLOURS = {
    "Stays": "#7d8790",
    "Problems": "#9467bd",
    "Drugs": "#2a9d8f",
    "Care": "#a9794b",
    "Notes": "#3b8ed0",
}
_SYMBOLS = {Basis.CODED: "circle", Basis.READ: "diamond-open", Basis.CONFIRMED: "diamond"}
_OWN_SYMBOLS = {Shape.BY: "triangle-left", Shape.FROM: "triangle-right", Shape.DISPUTED: "x"}
_LINES = {Shape.BAR: (3, 0.75), Shape.BAND: (11, 0.22), Shape.DISPUTED: (11, 0.22)}  # width and opacity
_KEY = {
    "circle": "Coded",
    "diamond-open": "Read from a note",
    "diamond": "Confirmed",
    "triangle-left-open": "By then",
    "triangle-right": "End unknown",
    "x-open": "Dates disagree",
}
_UNDIMMED = {"marker": {"opacity": 1}}  # Plotly would fade all but the mark that was clicked


@dataclass(frozen=True)
class Attention:
    time: datetime
    shares: Sequence["Share"]


def timeline_figure(
    chart: Chart, window: Interval, curve: RiskCurve | None = None, attention: Attention | None = None
) -> go.Figure:
    places = {row: place for place, row in enumerate(chart.rows)}
    traces = [*_attention(chart, places, attention), *_lines(chart, places), *_markers(chart, places)]
    rows_height = _ROW_PIXELS * max(len(places), 5)
    height = rows_height + (_RISK_PIXELS if curve else 0)
    figure = go.Figure(traces + list(_key(chart)))
    figure.update_layout(
        height=height + _FRAME_PIXELS,
        margin={"l": 0, "r": 8, "t": 8, "b": 0},
        dragmode="zoom",
        hovermode="closest",
        hoverlabel={"align": "left"},
        legend={
            "orientation": "h",
            "xref": "container",
            "yref": "container",
            "x": 0,
            "y": 0,
            "itemclick": False,
            "itemdoubleclick": False,
        },
        shapes=list(_stripes(chart.rows)),
        xaxis={"type": "date", "range": [window.start, window.end], "showgrid": True},
        yaxis={
            "domain": [0, rows_height / height],
            "range": [len(places) - 0.5, -0.5],
            "tickvals": list(places.values()),
            "ticktext": [escape(_short(row.label), quote=False) for row in places],
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    )
    if curve:
        _add_risk(figure, curve, bottom=(rows_height + 14) / height)
    if attention:
        line = {"color": _ATTENTION_COLOUR, "width": 1.5, "dash": "dot"}
        figure.add_shape(
            type="line", x0=attention.time, x1=attention.time, y0=0, y1=1, yref="paper", line=line
        )
    return figure


def _add_risk(figure: go.Figure, curve: RiskCurve, bottom: float) -> None:
    figure.add_scatter(
        name=RISK,
        x=curve.times,
        y=curve.risks,
        yaxis="y2",
        mode="lines+markers",
        line={"color": _RISK_COLOUR, "width": 2},
        marker={"size": 4 if len(curve.times) > 40 else 8},
        customdata=[[RISK, index] for index in range(len(curve.times))],
        hoverinfo="text",
        hovertext=[
            _hover([wording.percent(risk), wording.day(time), "Click to see what the model attended to"])
            for time, risk in zip(curve.times, curve.risks, strict=True)
        ],
        unselected=_UNDIMMED,
        showlegend=False,
    )
    top = max(*curve.risks, 0.05) * 1.15
    axis = {"domain": [bottom, 1], "range": [0, top], "tickformat": ".0%", "nticks": 4, "fixedrange": True}
    figure.update_layout(yaxis2=axis | {"title": {"text": RISK, "standoff": 4}})


def _markers(chart: Chart, places: dict[Row, int]) -> Iterator[go.Scatter]:
    for row, in_row in groupby(chart.marks, key=lambda mark: mark.row):
        marks = list(in_row)
        yield go.Scatter(
            name=escape(row.label, quote=False),
            x=[_handle(mark) for mark in marks],
            y=[places[row]] * len(marks),
            mode="markers",
            marker={
                "color": _COLOURS[row.group],
                "symbol": [_symbol(mark) for mark in marks],
                "size": 8,
                "line": {"width": 1.2, "color": _COLOURS[row.group]},
            },
            customdata=[_target(mark) for mark in marks],
            hoverinfo="text",
            hovertext=[_hover(mark.lines) for mark in marks],
            unselected=_UNDIMMED,
            showlegend=False,
        )


def _lines(chart: Chart, places: dict[Row, int]) -> Iterator[go.Scatter]:
    alike = defaultdict(list)
    for mark in chart.marks:
        if mark.shape in _LINES:
            alike[mark.row.group, mark.shape].append(mark)
    for (group, shape), marks in alike.items():
        width, opacity = _LINES[shape]
        yield go.Scatter(
            x=[x for mark in marks for x in (mark.start, mark.end, None)],
            y=[y for mark in marks for y in (places[mark.row], places[mark.row], None)],
            mode="lines",
            line={"color": _COLOURS[group], "width": width},
            opacity=opacity,
            hoverinfo="skip",
            showlegend=False,
        )


def _attention(chart: Chart, places: dict[Row, int], attention: Attention | None) -> Iterator[go.Scatter]:
    """A halo for each place, whose area is the share of the events that stand there."""
    if attention is None:
        return
    totals: dict[tuple[datetime, int], float] = defaultdict(float)
    for share in attention.shares:
        if share.event.time and (row := chart.row_of(share.event)):
            totals[share.event.time.start, places[row]] += share.share
    shown = {place: total for place, total in totals.items() if total >= _FAINTEST_SHARE}
    yield go.Scatter(
        name=ATTENTION,
        x=[time for time, _ in shown],
        y=[place for _, place in shown],
        mode="markers",
        marker={
            "color": _ATTENTION_COLOUR,
            "size": [(100 + 3000 * total) ** 0.5 for total in shown.values()],
        },
        opacity=0.55,
        hoverinfo="skip",
        unselected=_UNDIMMED,
    )


def _key(chart: Chart) -> Iterator[go.Scatter]:
    used = {_symbol(mark) for mark in chart.marks}
    for symbol, meaning in _KEY.items():
        if symbol in used:
            marker = {"symbol": symbol, "color": _COLOURS["Stays"], "size": 8}
            yield go.Scatter(name=meaning, x=[None], y=[None], mode="markers", marker=marker, showlegend=True)


def _stripes(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    """A rule between groups of rows."""
    for place in range(1, len(rows)):
        if rows[place].group != rows[place - 1].group:
            ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": place - 0.5, "y1": place - 0.5}
            yield {"type": "line", "line": {"color": _RULE_COLOUR, "width": 1}, "layer": "below", **ends}


def _handle(mark: Mark) -> datetime:
    return mark.start if mark.shape is Shape.BAR else mark.start + (mark.end - mark.start) / 2


def _symbol(mark: Mark) -> str:
    if mark.shape in _OWN_SYMBOLS:
        return _OWN_SYMBOLS[mark.shape] + "-open" * (mark.basis is Basis.READ)
    return _SYMBOLS[mark.basis]


def _target(mark: Mark) -> list[int]:
    return [mark.phrase.note_key, *(mark.phrase.span or ())] if mark.phrase else []


def _short(label: str) -> str:
    cut = shorten(label, _LABEL_LETTERS, placeholder="…")
    return cut if cut != "…" else label[:_LABEL_LETTERS] + "…"


def _hover(lines: Iterable[str]) -> str:
    title, *details = (
        "<br>".join(escape(part, quote=False) for part in wrap(line, _HOVER_LETTERS, max_lines=4))
        for line in lines
    )
    return "<br>".join([f"<b>{title}</b>", *filter(None, details)])
