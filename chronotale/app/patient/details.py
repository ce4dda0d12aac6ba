"""The series that was clicked: its values over time, and what each item rests on."""

from markupsafe import Markup

from chronotale.app import query_params, wording
from chronotale.app.chart.results import results_figure
from chronotale.app.chart.series import measure_of, side_of_range
from chronotale.app.chart.widget import show_figure
from chronotale.app.markup import show, table, tag
from chronotale.app.patient.view import View
from chronotale.core.timeline import Item

_LISTED, _SOURCES_QUOTED, _CONTEXT_LETTERS = 8, 3, 70
_SIDES = {1: "high", -1: "low", 0: ""}


def details(view: View) -> None:
    series = next((one for one in view.series if one.id == query_params.text("series")), None)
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
    return Markup().join(
        [name, tag("p", ", ".join(filter(None, remarks)), class_="quiet"), *_quotes(view, item)]
    )


def _quotes(view: View, item: Item) -> list[Markup]:
    notes, quotes = {keyed.note.id: keyed for keyed in view.notes}, []
    for source in item.sources[-_SOURCES_QUOTED:]:
        key, note, _ = notes[source.note_id]
        text, (start, end) = note.text, source.mention.span
        link = tag(
            "a", text[start:end], href=query_params.changed(panel="note", note=key, start=start, end=end)
        )
        before, after = text[max(0, start - _CONTEXT_LETTERS) : start], text[end : end + _CONTEXT_LETTERS]
        why = tag("p", f"{wording.note_name(note)}. {source.mention.why}", class_="quiet")
        quotes.append(tag("blockquote", f"…{before}", link, f"{after}…", why))
    return quotes
