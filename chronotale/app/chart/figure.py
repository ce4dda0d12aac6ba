"""A chart's rows as a Plotly figure."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from urllib.parse import urlencode

from chronotale.app.chart import style
from chronotale.app.chart.marks import Chart, Mark, Shape
from chronotale.app.chart.rows import Row
from chronotale.app.chart.series import Lane, side_of_range
from chronotale.app.chart.style import Spec
from chronotale.core.timeline import Basis

ROW_PIXELS, FRAME_PIXELS = 15, 66
_PLOTTED_HEIGHT, _HEADING_HEIGHT = 1.9, 1.25  # in rows
_COLOURS = dict(zip(Lane, (style.GREY, "#9a6fc4", "#2a9d8f", "#b07d48", "#5b7fd0", "#3b8ed0"), strict=True))
_SYMBOLS = {Basis.CODED: "circle", Basis.READ: "diamond-open", Basis.CONFIRMED: "star"}
_OWN_SYMBOLS = {Shape.BY: "triangle-left", Shape.FROM: "triangle-right", Shape.DISPUTED: "x"}
_OUT_OF_RANGE = {1: "triangle-up", -1: "triangle-down"}
_LINES = {Shape.BAR: (3, 0.7), Shape.BAND: (10, 0.22), Shape.DISPUTED: (10, 0.22)}  # width and opacity
_KEY = {
    "circle": "Coded",
    "diamond-open": "From a note",
    "star": "Confirmed",
    "triangle-left": "By then",
    "triangle-right": "From then",
    "x": "Dates disagree",
    "triangle-up": "High",
    "triangle-down": "Low",
}


def row_positions(chart: Chart) -> tuple[dict[Row, float], float]:
    """The middle of each row, counted in rows from the top, and the height of them all."""
    row_ys, top = {}, 0.0
    for row in chart.marks:
        height = _PLOTTED_HEIGHT if row.plotted else _HEADING_HEIGHT if row.is_heading else 1
        row_ys[row] = top + height / 2
        top += height
    return row_ys, max(top, 4)


def timeline_figure(chart: Chart, since: datetime | None = None) -> Spec:
    row_ys, height = row_positions(chart)
    position = chart.axis.position
    traces = [*_lines(chart, row_ys)]
    shapes = [_heading_band(row_y) for row, row_y in row_ys.items() if row.is_heading]
    for row, marks in chart.marks.items():
        level = _level(row, marks, row_ys[row])
        traces.append(_markers(chart, row, marks, level))
        shapes += _reference_range(row, marks, level)
    if since:
        later = {"x0": position(since), "x1": position(max(since, chart.window.end)), "yref": "paper"}
        label = {"text": "New", "textposition": "top left", "font": {"size": 11}}
        shapes.append(style.wash(**later, y0=0, y1=1, label=label) | {"fillcolor": "rgba(26, 138, 154, 0.1)"})
    layout = {
        "height": round(height * ROW_PIXELS) + FRAME_PIXELS,
        "margin": {"l": 0, "r": 8, "t": 20, "b": 0},
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "legend": {"orientation": "h", "xref": "container", "yref": "container", "x": 0, "y": 0}
        | {"itemclick": False, "itemdoubleclick": False, "font": {"size": 11}},
        "shapes": shapes,
        "xaxis": {
            "type": "linear" if chart.axis.origin else "date",
            "range": [position(chart.window.start), position(chart.window.end)],
            "ticksuffix": " d" * bool(chart.axis.origin),
            "showgrid": True,
            "side": "top",
            "anchor": "free",
            "position": 1,
        },
        "yaxis": {
            "range": [height, 0],
            "tickvals": list(row_ys.values()),
            "ticktext": [_label(row) for row in row_ys],
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
        "meta": {"rows": [urlencode(_row_click(row)) for row in row_ys]},
    }
    return {"data": traces + list(_key(traces)), "layout": layout}


def _label(row: Row) -> str:
    label = style.text(row.label)
    if not row.is_heading:
        return f'<span style="color:{style.ACCENT}"><b>NEW</b></span> ' * row.is_new + label
    fold = "fewer ▴" if row.can_fold else f"{len(row.series):,} more ▾" if row.series else ""
    return f'<span style="color:{style.ACCENT}">{fold}</span>  <b>{label.upper()}</b>'


def _row_click(row: Row) -> dict[str, str]:
    if row.is_heading:
        return {"fold": row.lane} if row.series or row.can_fold else {}
    return {"panel": "details", "series": row.series[0].id} if row.series else {}


def _level(row: Row, marks: Sequence[Mark], row_y: float) -> Callable[[float | None], float]:
    """From a value to a height within its row."""
    results = [mark.result for mark in marks if mark.result] if row.plotted else []
    values = [value for r in results for value in (r.value, r.low, r.high) if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    if low == high:
        return lambda _: row_y
    reach = _PLOTTED_HEIGHT - 0.6
    return lambda value: row_y if value is None else row_y + reach * (0.5 - (value - low) / (high - low))


def _markers(chart: Chart, row: Row, marks: Sequence[Mark], level: Callable[[float | None], float]) -> Spec:
    marks = sorted(marks, key=lambda mark: mark.start)
    colour, faint = _COLOURS[row.lane], row.is_heading and row.lane is not Lane.NOTES
    return {
        "name": style.text(row.label),
        "x": [chart.axis.position(_handle(mark, chart)) for mark in marks],
        "y": [level(mark.result.value if mark.result else None) for mark in marks],
        "mode": "lines+markers" if row.plotted else "markers",
        "line": {"color": colour, "width": 1},
        "marker": {
            "color": colour,
            "symbol": [_symbol(mark, row) for mark in marks],
            "size": [
                (5 if faint or row.plotted else 7) + 2 * (_symbol(mark, row) != "circle") for mark in marks
            ],
            "line": {"width": 1, "color": colour},
            "opacity": 0.6 if faint else 1,
        },
        "customdata": [urlencode(mark.click) for mark in marks],
        "hoverinfo": "text",
        "hovertext": [style.hover(mark.lines) for mark in marks],
        "showlegend": False,
    }


def _lines(chart: Chart, row_ys: Mapping[Row, float]) -> Iterator[Spec]:
    alike = defaultdict(list)
    for row, marks in chart.marks.items():
        for mark in marks:
            if mark.shape in _LINES and not row.is_heading:
                alike[row.lane, mark.shape].append((mark, row_ys[row]))
    position = chart.axis.position
    for (lane, shape), positioned in alike.items():
        width, opacity = _LINES[shape]
        yield {
            "x": [x for mark, _ in positioned for x in (position(mark.start), position(mark.end), None)],
            "y": [y for _, row_y in positioned for y in (row_y, row_y, None)],
            "mode": "lines",
            "line": {"color": _COLOURS[lane], "width": width},
            "opacity": opacity,
            "hoverinfo": "skip",
            "showlegend": False,
        }


def _reference_range(row: Row, marks: Sequence[Mark], level: Callable[[float | None], float]) -> list[Spec]:
    ranged = [m.result for m in marks if m.result and None not in (m.result.low, m.result.high)]
    if not (row.plotted and ranged):
        return []
    band = style.wash(xref="paper", x0=0, x1=1, y0=level(ranged[-1].low), y1=level(ranged[-1].high))
    return [band | {"fillcolor": "rgba(91, 127, 208, 0.16)"}]


def _heading_band(row_y: float) -> Spec:
    return style.wash(xref="paper", x0=0, x1=1, y0=row_y - 0.45, y1=row_y + 0.45)


def _key(traces: Sequence[Spec]) -> Iterator[Spec]:
    used = {symbol for trace in traces for symbol in trace.get("marker", {}).get("symbol", ())}
    for symbol, meaning in _KEY.items():
        if drawn := sorted(used & {symbol, f"{symbol}-open"}):
            marker = {"symbol": drawn[0], "color": style.GREY, "size": 8}
            yield {
                "name": meaning,
                "x": [None],
                "y": [None],
                "mode": "markers",
                "marker": marker,
                "showlegend": True,
            }


def _handle(mark: Mark, chart: Chart) -> datetime:
    """Where to click it: at the start of a bar, else in the middle, of the part that is in sight."""
    start, end = max(mark.start, chart.window.start), min(mark.end, chart.window.end)
    if start > end:
        return mark.start
    return start if mark.shape is Shape.BAR else start + (end - start) / 2


def _symbol(mark: Mark, row: Row) -> str:
    if mark.shape in _OWN_SYMBOLS:
        return _OWN_SYMBOLS[mark.shape] + "-open" * (mark.basis is Basis.READ)
    side = side_of_range(mark.result) if mark.result and row.plotted else 0
    return _OUT_OF_RANGE.get(side, _SYMBOLS[mark.basis])
