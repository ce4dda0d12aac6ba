"""Risk curves above the timeline, on its axis, and the attention overlay on its marks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from chronotale.app import wording
from chronotale.app.chart import style
from chronotale.app.chart.figure import FRAME_PIXELS, row_positions
from chronotale.app.chart.marks import Chart
from chronotale.app.chart.rows import Row
from chronotale.app.chart.series import LANES
from chronotale.app.chart.style import Spec
from chronotale.core.records import CodedEvent, EventKind

RISK, PEERS, WHAT_IF, ATTENTION = "Risk", "Same age and sex", "What if", "Attention"

_PIXELS, _GAP_PIXELS = 92, 10
_FAINTEST_SHARE = 0.003


@dataclass(frozen=True)
class RiskLayer:
    times: Sequence[datetime]
    risks: Sequence[float]
    peers: Sequence[float] = ()
    what_if: Sequence[float] = ()
    explained: datetime | None = None
    shares: Sequence[tuple[CodedEvent, float]] = ()


def with_risk(figure: Spec, chart: Chart, layer: RiskLayer) -> Spec:
    layout, times = figure["layout"], [chart.axis.position(time) for time in layer.times]
    height = layout["height"] - FRAME_PIXELS + _PIXELS
    rows_top = 1 - _PIXELS / height

    def curve(name: str, risks: Sequence[float], colour: str, dash: str) -> Spec:
        line = {"color": colour, "width": 2 if name == RISK else 1.5, "dash": dash}
        mode = "lines" if len(times) > 1 else "markers"
        return {
            "name": name,
            "x": times,
            "y": list(risks),
            "yaxis": "y2",
            "mode": mode,
            "line": line,
            "hoverinfo": "skip",
        }

    own = curve(RISK, layer.risks, style.RISK, "solid") | {
        "mode": "lines+markers",
        "marker": {"size": 3 if len(times) > 40 else 7},
        "customdata": [urlencode({"panel": "risk", "point": time.isoformat()}) for time in layer.times],
        "hoverinfo": "text",
        "hovertext": [
            style.hover([wording.percent(risk), wording.day(time), "Click to see why"])
            for time, risk in zip(layer.times, layer.risks, strict=True)
        ],
    }
    others = ((PEERS, layer.peers, style.GREY, "dot"), (WHAT_IF, layer.what_if, style.ACCENT, "dash"))
    traces, shapes = [*(curve(*other) for other in others if other[1]), own], []
    halos = []
    if layer.explained:
        at = chart.axis.position(layer.explained)
        line = {"color": style.ATTENTION, "width": 1.5, "dash": "dot"}
        shapes.append({"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "line": line})
        halos.append(_halos(chart, layer.shares))
    top = 1.15 * max(*layer.risks, *layer.peers, *layer.what_if, 0.04)
    risk_axis = {"domain": [rows_top + _GAP_PIXELS / height, 1], "range": [0, top], "tickformat": ".0%"}
    return {
        "data": [*halos, *figure["data"], *traces],
        "layout": layout
        | {
            "height": layout["height"] + _PIXELS,
            "shapes": [*layout["shapes"], *shapes],
            "yaxis": layout["yaxis"] | {"domain": [0, rows_top]},
            "yaxis2": risk_axis | {"nticks": 4, "fixedrange": True},
        },
    }


def _halos(chart: Chart, shares: Sequence[tuple[CodedEvent, float]]) -> Spec:
    """A halo's area is the share of the events that stand there."""
    row_ys, _ = row_positions(chart)
    rows = _rows_by_code(chart)
    totals: dict[tuple[datetime, float], float] = defaultdict(float)
    for event, share in shares:
        row = rows.get(event.encounter_id if event.kind is EventKind.ENCOUNTER else event.code)
        row = row or rows.get(LANES[event.kind])
        if row and event.time:
            totals[event.time.start, row_ys[row]] += share
    shown = {row_y: total for row_y, total in totals.items() if total >= _FAINTEST_SHARE}
    return {
        "name": ATTENTION,
        "x": [chart.axis.position(time) for time, _ in shown],
        "y": [row_y for _, row_y in shown],
        "mode": "markers",
        "marker": {
            "color": style.ATTENTION,
            "size": [(90 + 3500 * total) ** 0.5 for total in shown.values()],
        },
        "opacity": 0.55,
        "hoverinfo": "skip",
    }


def _rows_by_code(chart: Chart) -> Mapping[object, Row]:
    """Also by a stay's id and, for the rest, by lane."""
    rows: dict[object, Row] = {}
    for row in chart.marks:
        rows.setdefault(row.lane, row)
        for series in row.series:
            for item in series.items[-1:] if series.is_measured else series.items:
                rows |= {item.stay.id: row} if item.stay else {event.code: row for event in item.coded}
    return rows
