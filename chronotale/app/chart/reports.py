"""The figures of a model's report."""

from collections.abc import Sequence

from chronotale.app import wording
from chronotale.app.chart import style
from chronotale.app.chart.style import Spec
from chronotale.core.risk.report import Group, MapPoint, TimeWeights

_PIXELS = 250
_GAPS = {1 / 24: "1 h", 1: "1 day", 30: "1 month", 365: "1 year", 3652: "10 years"}
_LEGEND = {"showlegend": True, "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}}


def calibration_figure(groups: Sequence[Group]) -> Spec:
    top = 1.1 * max(0.01, *(max(group.predicted, group.observed) for group in groups))
    ideal = {"x": [0, top], "y": [0, top], "mode": "lines", "line": {"color": style.GREY, "dash": "dot"}}
    found = {
        "x": [group.predicted for group in groups],
        "y": [group.observed for group in groups],
        "mode": "lines+markers",
        "line": {"color": style.RISK},
        "hoverinfo": "text",
        "hovertext": [f"{group.cases:,} of {wording.counted(group.samples, 'sample')}" for group in groups],
    }
    axes = {
        name: {"title": {"text": title}, "range": [0, top], "tickformat": ".0%"}
        for name, title in (("xaxis", "Predicted"), ("yaxis", "Observed"))
    }
    return style.small_figure([ideal | {"hoverinfo": "skip"}, found], _PIXELS, **axes)


def time_weight_figure(weights: TimeWeights) -> Spec:
    traces = [
        {"x": weights.days, "y": curve, "name": f"Query {number + 1}", "mode": "lines", "line": _line(number)}
        for number, curve in enumerate(weights.curves)
    ]
    if weights.effects:
        line = {"color": style.GREY, "width": 4}
        traces.append(
            {
                "x": weights.days,
                "y": weights.effects,
                "name": "A typical cause",
                "mode": "lines",
                "line": line,
            }
        )
    yaxis = {"title": {"text": "Weight, w(t)"}, "rangemode": "tozero"}
    return style.small_figure(traces, _PIXELS, xaxis=_gap_axis(), yaxis=yaxis, **_LEGEND)


def map_figure(points: Sequence[MapPoint]) -> Spec:
    traces = [
        {
            "x": [point.x for point in points if point.is_case is is_case],
            "y": [point.y for point in points if point.is_case is is_case],
            "name": name,
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 6},
            "hoverinfo": "skip",
        }
        for is_case, name, colour, symbol in (
            (False, "Others", style.PALETTE[0], "circle-open"),
            (True, "Cases", style.RISK, "x"),
        )
    ]
    return style.small_figure(traces, _PIXELS, xaxis={"visible": False}, yaxis={"visible": False}, **_LEGEND)


def fading_figure(days: Sequence[float], planted: Sequence[float], recovered: Sequence[float]) -> Spec:
    traces = [
        {"x": days, "y": ratios, "name": name, "mode": "lines", "line": _line(number)}
        for number, (name, ratios) in enumerate((("Planted", planted), ("Recovered", recovered)))
    ]
    yaxis = {"title": {"text": "Hazard ratio"}, "rangemode": "tozero"}
    return style.small_figure(traces, 190, xaxis=_gap_axis(), yaxis=yaxis, **_LEGEND)


def _gap_axis() -> Spec:
    return {
        "type": "log",
        "tickvals": list(_GAPS),
        "ticktext": list(_GAPS.values()),
        "title": {"text": "Time since the event"},
    }


def _line(number: int) -> Spec:
    return {
        "color": style.PALETTE[number % len(style.PALETTE)],
        "dash": style.DASHES[number % len(style.DASHES)],
    }
