"""The series that was clicked: its values over time, and what each item rests on."""

from markupsafe import Markup

from chronotale.app import query_params, wording
from chronotale.app.chart.results import results_figure
from chronotale.app.chart.series import measure_of, series_by_id, side_of_range
from chronotale.app.chart.widget import show_figure
from chronotale.app.markup import show, table, tag
from chronotale.app.patient.quotes import quote
from chronotale.app.patient.view import View
from chronotale.core.timeline import Item

_LISTED, _SOURCES_QUOTED = 8, 3
_SIDES = {1: "high", -1: "low", 0: ""}


def details(view: View) -> None:
    series = series_by_id(view.series, query_params.text("series"))
    if series is None:
        hint = "Drag across the timeline to zoom in. Click “more” to unfold a lane."
        show(tag("h3", "Click a mark or a row's name"), tag("p", hint, class_="quiet"))
        return
    show(tag("h3", series.name))
    if series.is_measured:
        show_figure(results_figure(series), "results")
    items, at = series.items[::-1], query_params.instant("at")
    position = next(
        (n for n, item in enumerate(items) if at and (item.earliest or item.latest or at) <= at), 0
    )
    near = items[max(0, position - 2) :][:_LISTED]
    show(
        table(
            ["When", "What"],
            ([item.when, _about(view, item, bool(at) and item is items[position])] for item in near),
            "small",
        )
    )
    if len(items) > len(near):
        show(tag("p", f"{len(near)} of {len(items):,}. The Table view has them all.", class_="quiet small"))


def _about(view: View, item: Item, clicked: bool) -> Markup:
    remarks = [wording.grounds(item), item.status and wording.drug_status(item)]
    if result := measure_of(item):
        bounds = [f"{bound:g}" if bound is not None else "" for bound in (result.low, result.high)]
        remarks += [_SIDES[side_of_range(result)], f"range {'–'.join(bounds)}" * any(bounds)]
    if item.coded and (code := item.coded[-1].code).code != code.description:
        remarks.append(f"{code.system} {code.code}")
    name = tag("b" if clicked else "span", wording.sentence_case(item.label))
    quotes = (
        quote(view.note(source.note_id), source.mention.span, source.mention.why)
        for source in item.sources[-_SOURCES_QUOTED:]
    )
    return Markup().join([name, tag("p", ", ".join(filter(None, remarks)), class_="quiet"), *quotes])
