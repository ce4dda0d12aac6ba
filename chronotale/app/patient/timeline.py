"""Starts the timeline in the browser, and answers what it asks for as it is used."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from chronotale.app import controls, query_params, wording
from chronotale.app.browser import Answers, Request, mount, seconds
from chronotale.app.notes import note_data
from chronotale.app.patient.view import View
from chronotale.app.timeline.axis import CALENDAR, Axis
from chronotale.app.timeline.details import details_of
from chronotale.app.timeline.search import found_by
from chronotale.app.timeline.series import series_by_id
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote

_VISITS_OFFERED = 40
_SET_ASIDE_LISTED = 200


def timeline_data(view: View) -> dict[str, Any]:
    """On the axis that the URL names."""
    axes = {axis.origin or "calendar": axis for axis in view.axes} or {"calendar": CALENDAR}
    # An event that is dated only by another is no reason to leave the calendar.
    has_dates = view.history.events or any(keyed.note.dates.note_time for keyed in view.notes)
    axis = axes[controls.chosen("axis", axes, "calendar" if has_dates and "calendar" in axes else None)]
    series = series_by_id(view.series, query_params.text("series"))
    return {
        **_timeline(view, axis, {}),
        "axis": {"origin": axis.origin, "zero": axis.zero and seconds(axis.zero)},
        "axes": {name: each.title for name, each in axes.items()},
        "visits": _visits(view) if axis == CALENDAR else [],
        "series": series and series.id,
        "showsSensitive": view.sensitive,
    }


def show_timeline(
    store: Store, data: Mapping[str, Any], note_of: Callable[[int], TaggedNote], risks: Sequence[object] = ()
) -> None:
    keys, asked = [note["key"] for note in data["notes"]], query_params.number("note")
    note = note_data(store, note_of(asked if asked and asked in keys else keys[-1])) if keys else None
    mount("patient/page.js", {**data, "risks": [] if data["axis"]["origin"] else risks, "note": note})


def timeline_answers(view_of: Callable[[Store], View]) -> Answers:
    def rows(store: Store, request: Request) -> object:
        return _timeline(view_of(store), Axis(request["origin"]), request["versions"])

    def mark(store: Store, request: Request) -> object:
        view = view_of(store)
        row = view.rows(Axis(request["origin"])).get(request["row"])
        if not row or row.data["version"] != request["version"]:
            raise ChronotaleError("The record has changed since this page was opened. Open it again.")
        return details_of(row.marks[request["mark"]], view.note)

    def search(store: Store, request: Request) -> object:
        view = view_of(store)
        return found_by(request["words"], view.series, view.notes)

    return {
        "rows": rows,
        "mark": mark,
        "search": search,
        "aside": lambda store, _: _set_aside(view_of(store)),
    }


def _timeline(view: View, axis: Axis, versions: Mapping[str, str]) -> dict[str, Any]:
    """All that a correction can change, less the rows whose `versions` the browser has."""
    rows, windows = view.rows(axis), view.windows(axis)
    written = {keyed.key: None if axis.origin else keyed.note.dates.note_time for keyed in view.notes}
    return {
        "order": list(rows),
        "rows": [row.data for row in rows.values() if versions.get(row.id) != row.data["version"]],
        "opening": [row.id for row in view.opening_rows(axis)],
        "background": view.background(axis),
        "windows": [(name, seconds(window.start), seconds(window.end)) for name, window in windows.items()],
        "now": None if axis.origin or view.now.year == 1 else seconds(view.now),
        "notes": [
            {"key": key, "name": wording.note_name(note), "time": (at := written[key]) and seconds(at.start)}
            for key, note, _ in view.notes
        ],
        "setAside": len(view.set_aside),
    }


def _visits(view: View) -> list[int]:
    """When each of the latest became known, for "New since"."""
    ends = {(stay.end or stay.start).known for stay in view.history.encounters if not stay.part_of}
    ends = ends or {time.known for keyed in view.notes if (time := keyed.note.dates.note_time)}
    return sorted(map(seconds, ends), reverse=True)[:_VISITS_OFFERED]


def _set_aside(view: View) -> list[dict[str, object]]:
    return [
        {
            "label": wording.sentence_case(item.label),
            "why": "undated" if item.assertion.happened else item.assertion.replace("_", " "),
            "quote": [(view.note(each.note_id).key, *each.mention.span) for each in item.sources[-1:]],
        }
        for item in view.set_aside[: -_SET_ASIDE_LISTED - 1 : -1]
    ]
