"""What all figures share. Each colour reads on light and on dark, and none is the only sign of anything."""

from collections.abc import Iterable
from typing import Any

Spec = dict[str, Any]  # a part of a Plotly figure

RISK, GREY = "#d1573d", "#84909a"
PALETTE = ("#3b8ed0", "#d1573d", "#2a9d8f", "#9a6fc4", "#b07d48", "#d4619b", "#8a9a2b", "#84909a", "#e5a50a")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def small_figure(traces: Iterable[Spec], height: int, **layout: Any) -> Spec:
    frame = {"height": height, "margin": {"l": 0, "r": 8, "t": 8, "b": 0}, "hovermode": "closest"}
    return {"data": list(traces), "layout": frame | {"showlegend": False} | layout}
