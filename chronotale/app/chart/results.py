"""One test's values over time, with their unit and reference range."""

from chronotale.app.chart import style
from chronotale.app.chart.series import Series, measure_of, side_of_range
from chronotale.app.chart.style import Spec
from chronotale.core.timeline import Timing

_SYMBOLS = {1: "triangle-up", -1: "triangle-down", 0: "circle"}
_POINTS = 600


def results_figure(series: Series) -> Spec:
    dated = [
        (item.earliest, item, result)
        for item in series.items
        if (result := measure_of(item)) and item.earliest and item.timing is not Timing.BOUNDED
    ]
    if (step := len(dated) // _POINTS) > 1:  # the lowest and highest of each run, so that no spike is lost
        runs = [dated[first : first + 2 * step] for first in range(0, len(dated), 2 * step)]
        ends = [pick(run, key=lambda point: point[2].value) for run in runs for pick in (min, max)]
        dated = sorted(ends, key=lambda point: point[0])
    trace = {
        "x": [time for time, *_ in dated],
        "y": [result.value for *_, result in dated],
        "mode": "lines+markers",
        "line": {"color": style.PALETTE[0], "width": 1.2},
        "marker": {"symbol": [_SYMBOLS[side_of_range(result)] for *_, result in dated], "size": 7},
        "hoverinfo": "text",
        "hovertext": [style.hover([f"{r.value:g} {r.unit or ''}", item.when]) for _, item, r in dated],
    }
    ranged = [result for *_, result in dated if result.low is not None and result.high is not None]
    bands = [style.wash(xref="paper", x0=0, x1=1, y0=last.low, y1=last.high) for last in ranged[-1:]]
    return style.small_figure(
        [trace], 190, shapes=bands, yaxis={"title": {"text": style.text(series.unit or "")}}
    )
