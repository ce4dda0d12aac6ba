"""The timeline with the controls that choose its axis and window."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import streamlit as st

from chronotale.app import controls, query_params, wording
from chronotale.app.chart.axis import CALENDAR, Axis
from chronotale.app.chart.figure import timeline_figure
from chronotale.app.chart.risk import RiskLayer, with_risk
from chronotale.app.chart.widget import show_clickable
from chronotale.app.chart.windows import NARROWEST, scaled
from chronotale.app.markup import notice
from chronotale.app.patient.view import View
from chronotale.core.intervals import Interval

_VISITS_OFFERED = 40
_ZOOMED = "zoomed"


def timeline_view(
    view: View,
    risk: RiskLayer | None = None,
    risk_picker: Callable[[], None] | None = None,
    risk_statement: Callable[[], None] | None = None,
) -> None:
    axes = {axis.origin or "calendar": axis for axis in view.axes if view.windows(axis)}
    if not axes:
        notice("Nothing here has a date, so there is no timeline to draw.")
        return
    default = "calendar" if view.history.events and "calendar" in axes else None
    axis = axes[controls.chosen("axis", axes, default)]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="chart-bar"):
        if risk and risk_picker:
            risk_picker()
        window = _window(view, axis)
        since = _since(view) if axis == CALENDAR else None
        if len(axes) > 1:
            names = {name: each.title for name, each in axes.items()}
            controls.select("Axis", "axis", names, default=default, width=150, resets=("from", "to"))
    if risk_statement:
        risk_statement()
    unfolded = frozenset(query_params.text("more").split())
    chart = view.chart(axis, window, unfolded, since)
    figure = timeline_figure(chart, since)
    show_clickable(
        with_risk(figure, chart, risk) if risk and axis == CALENDAR else figure,
        "timeline",
        lambda click: _clicked(click, unfolded),
        lambda start, end: _zoomed(axis, start, end),
    )


def _window(view: View, axis: Axis) -> Interval:
    windows, start, end = view.windows(axis), query_params.instant("from"), query_params.instant("to")
    window = Interval(start, end) if start and end and start < end else next(iter(windows.values()))
    if window.end - window.start < NARROWEST:
        window = scaled(window, 1)
    name = next((name for name, each in windows.items() if each == window), _ZOOMED)
    names = {each: each for each in windows} | ({_ZOOMED: "Zoomed"} if name == _ZOOMED else {})
    controls.pick("Window", names, name, lambda new: _set(windows.get(new, window)), 140)
    for label, icon, factor in (
        ("Zoom in", ":material/zoom_in:", 0.4),
        ("Zoom out", ":material/zoom_out:", 2.5),
    ):
        st.button(icon, key=label, help=label, on_click=_set, args=(scaled(window, factor),), type="tertiary")
    return window


def _since(view: View) -> datetime | None:
    visits = [stay for stay in view.history.encounters if not stay.part_of][: -_VISITS_OFFERED - 1 : -1]
    ends = [(stay.end or stay.start).known for stay in visits]
    ends = ends or sorted(
        {t.known for keyed in view.notes if (t := keyed.note.dates.note_time)}, reverse=True
    )
    if len(ends) < 2:
        return None
    names = {"": "New since…"} | {end.isoformat(): f"Since {wording.day(end)}" for end in ends}
    chosen = controls.select("New since", "since", names, width=150)
    return datetime.fromisoformat(chosen) if chosen else None


def _set(window: Interval) -> None:
    query_params.change(**{"from": window.start.isoformat(), "to": window.end.isoformat()})


def _zoomed(axis: Axis, start: str | float, end: str | float) -> None:
    with suppress(ValueError):  # dragged off the calendar
        _set(Interval(axis.instant(start), axis.instant(end)))


def _clicked(click: dict[str, str], unfolded: frozenset[str]) -> None:
    if lane := click.pop("fold", None):
        query_params.change(more=" ".join(sorted(unfolded ^ {lane})) or None)
    query_params.change(**({"start": None, "end": None} if "note" in click else {}) | click)
