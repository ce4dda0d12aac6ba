"""The handover that is printed in place of any view of a patient: one or two pages, with a small timeline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from markupsafe import Markup

from chronotale.app import clinical_names, wording
from chronotale.app.markup import facts, tag
from chronotale.app.patient import entries
from chronotale.app.patient.header import about, not_shown, safety_line
from chronotale.app.patient.view import View
from chronotale.app.timeline.axis import CALENDAR
from chronotale.app.timeline.rows import Row
from chronotale.app.timeline.series import Lane
from chronotale.core.intervals import Interval
from chronotale.core.summary import Summary
from chronotale.core.summary.discharge import changes_at, last_discharge
from chronotale.core.summary.entries import ONGOING, DrugState, DueState, Entry, ProblemStatus

E = TypeVar("E", bound=Entry)

_MOST = 12  # entries of a list. All the drugs that are taken are always printed.
_ROWS, _PLACES = 14, 120
_KEY = "What a model read from a note is in italics. Chronotale is not a medical device."


def printout(view: View) -> Markup:
    patient, summary = view.history.patient, view.shown_summary
    known = {
        "Id": patient.id + " (synthetic)" * patient.synthetic,
        "Died": summary.death and (wording.moment(summary.died) or "yes"),
        "Allergies": safety_line(summary),
        "As known on" if view.known_on else "Record up to": entries.day(view.now),
        "Not shown": not_shown(view),
    }
    return tag(
        "article",
        tag("h2", wording.patient_name(patient), tag("small", f" {about(view)}")),
        facts(known),
        tag("div", *_lists(summary), class_="lists"),
        _timeline(view),
        tag("p", _KEY),
        class_="printout",
        hidden="",  # Streamlit may draw it before the style sheet, which shows it in print
    )


def _lists(summary: Summary) -> Iterator[Markup]:
    active = [each for each in summary.problems if each.status is ProblemStatus.ACTIVE]
    yield _list("Active problems", active, entries.when, 2 * _MOST, "None known to be active")
    taken = [each for each in summary.drugs if each.status in ONGOING]
    yield _list("Drugs", taken, entries.drug_status, len(taken), "None known to be taken now")
    stay = last_discharge(summary.stays)
    steps = {drug.key: entries.step(step) for drug, step in (changes_at(stay, summary.drugs) if stay else ())}
    changed = [each for each in summary.drugs if each.key in steps]
    yield _list("Changed at the last discharge", changed, lambda each: steps[each.key])
    unclear = [each for each in summary.drugs if each.status is DrugState.UNCLEAR]
    yield _list("May or may not still be taken", unclear, lambda _: "", _MOST // 2)
    due = [each for each in summary.due if each.status is not DueState.DONE]
    yield _list("Due", due, lambda each: f"{each.status} {entries.when(each)}")
    yield _list("Latest stays", summary.stays[::-1], entries.stay_time, _MOST // 3)
    yield _list("Operations", summary.operations, entries.when, _MOST // 2)


def _list(
    title: str, listed: Sequence[E], remark: Callable[[E], str], most: int = _MOST, none: str = ""
) -> Markup:
    lines = [
        tag(
            "li",
            tag("span", clinical_names.shortened(entries.name(each), 90), class_=each.basis),
            tag("small", f" {words}") if (words := remark(each)) else None,
            *(tag("b", f" ⚠ {flag}") for flag in each.flags),
        )
        for each in listed[:most]
    ]
    if len(listed) > most or (none and not listed):
        lines.append(tag("li", f"{len(listed) - most:,} more are not printed" if listed else none))
    return tag("section", tag("h3", title), tag("ul", *lines)) if lines else Markup()


def _timeline(view: View) -> Markup:
    if not (windows := view.windows(CALENDAR)):
        return Markup()
    window = next(iter(windows.values()))
    told = [row for row in view.opening_rows(CALENDAR) if not (row.is_plotted or row.is_a_stay)]
    shown = [row for row in (*_stays(view), *told) if _stretches(row, window)]
    rows = [
        tag("span", clinical_names.shortened(row.name, 40))
        + tag(
            "div",
            *(tag("i", style=f"left: {at:.1%}; width: {wide:.1%}") for at, wide in _stretches(row, window)),
        )
        for row in sorted(shown[:_ROWS], key=lambda row: list(Lane).index(row.lane))
    ]
    ticks = (wording.day(window.start + (window.end - window.start) * quarter / 4) for quarter in range(5))
    axis = tag("span") + tag("div", *(tag("small", each) for each in ticks), class_="ticks")
    return tag("section", tag("h3", "Timeline"), tag("div", axis, *rows, class_="small-timeline"))


def _stays(view: View) -> list[Row]:
    """All in one row, since a list above names the latest."""
    rows = [
        row for row in view.rows(CALENDAR).values() if row.is_a_stay and (view.sensitive or not row.sensitive)
    ]
    marks = [mark for row in rows for mark in row.marks]
    return [replace(row, name="Hospital stays", marks=marks) for row in rows[:1]]


def _stretches(row: Row, window: Interval) -> set[tuple[float, float]]:
    """Each mark's place and width, as shares of the window."""

    def place(time: datetime) -> float:
        return round(min(max((time - window.start) / (window.end - window.start), 0), 1) * _PLACES) / _PLACES

    ends = ((mark.start, mark.end or (window.end if mark.goes_on else mark.start)) for mark in row.marks)
    return {(place(start), place(end) - place(start)) for start, end in ends if end >= window.start}
