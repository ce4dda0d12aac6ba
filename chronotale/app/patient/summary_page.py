"""The whole summary."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from chronotale.app import wording
from chronotale.app.markup import facts, show, table, tag
from chronotale.app.patient import entries
from chronotale.app.patient.entry_panel import entry_panel
from chronotale.app.patient.header import not_shown, safety_line
from chronotale.app.patient.view import View
from chronotale.core.summary import Summary
from chronotale.core.summary.discharge import changes_at, last_discharge
from chronotale.core.summary.entries import ONGOING, Drug, DrugState, DueState, Entry, Problem, ProblemStatus
from chronotale.db.store import Store

E = TypeVar("E", bound=Entry)
_Columns = Mapping[str, Callable[[E], str]]

_STAYS_SHOWN = 10
_RECENT_STOPS = 8
_PROBLEM: _Columns[Problem] = {
    "Onset": entries.when,
    "First noted": lambda each: entries.day(each.evidence[0].time) if each.evidence else "",
    "Last noted": lambda each: entries.day(each.evidence[-1].time) if each.evidence else "",
}
_DRUG: _Columns[Drug] = {"Status": entries.drug_status}


def summary_page(store: Store, patient_key: int, view: View) -> None:
    lists, panel = st.columns([5, 3], gap="medium")
    with lists:
        summary_lists(view)
    with panel, st.container(key="entry-panel"):
        entry_panel(store, patient_key, view)


def summary_lists(view: View) -> None:
    summary = view.shown_summary
    known = {
        "Id": view.history.patient.id,
        "Allergies": safety_line(summary),
        "Record up to": entries.day(view.now),
        "Not shown": not_shown(view),
    }
    flags = (
        tag("p", f"{each.label}: {flag}", class_="alert") for each in summary.allergies for flag in each.flags
    )
    key = "What a model read from a note is in italics. ✓ marks what a person confirmed."
    show(
        tag("div", facts(known), class_="at-a-glance"),
        *flags,
        *_sections(summary),
        *_folds(view),
        tag("p", key, class_="quiet small"),
    )


def _sections(summary: Summary) -> Iterator[Markup]:
    active = _having(summary.problems, ProblemStatus.ACTIVE)
    yield _section("Active problems", _table("problems", active, _PROBLEM) or "None recorded")
    taken = _having(summary.drugs, *ONGOING)
    none = "None known to be taken now" if summary.drugs else "None recorded"
    yield _section("Drugs", _table("drugs", taken, _DRUG) or none)
    if stay := last_discharge(summary.stays):
        rows = [
            [entries.link("drugs", drug), entries.step(step)]
            for drug, step in changes_at(stay, summary.drugs)
        ]
        yield _section("Changed at the last discharge", table(["", "Change"], rows, "small") if rows else "")
    yield _section("Recently stopped", _table("drugs", _ended(summary)[:_RECENT_STOPS], _DRUG))
    due = _having(summary.due, DueState.OVERDUE, DueState.DUE, DueState.PENDING)
    yield _section("Due", _table("due", due, {"Status": lambda each: each.status, "When": entries.when}))
    yield _section(
        "Treatment",
        _table(
            "courses",
            summary.courses,
            {
                "Line": lambda each: str(each.line or ""),
                "When": lambda each: wording.stretch(each.start, each.end),
                "Dates recorded": lambda each: f"{each.count:,}",
            },
        ),
    )
    yield _section("Operations", _table("operations", summary.operations, {"When": entries.when}))
    latest = summary.stays[: -_STAYS_SHOWN - 1 : -1]
    yield _section("Latest stays", _table("stays", latest, {"When": entries.stay_time}))
    family = [entries.link("family_history", each) for each in summary.family_history]
    yield _section("Family history", Markup(" · ").join(family))


def _folds(view: View) -> Iterator[Markup]:
    """What is long, or no longer holds."""
    summary = view.shown_summary
    past = _having(summary.problems, ProblemStatus.PAST)
    unclear = _having(summary.drugs, DrugState.UNCLEAR)
    given = _having(summary.drugs, DrugState.INPATIENT)
    ended, done = _ended(summary)[_RECENT_STOPS:], _having(summary.due, DueState.DONE)
    yield _fold("Past problems", len(past), _table("problems", past, _PROBLEM))
    yield _fold("Drugs that may or may not still be taken", len(unclear), _table("drugs", unclear, _DRUG))
    yield _fold("Drugs stopped earlier", len(ended), _table("drugs", ended, _DRUG))
    yield _fold("Drugs given only in hospital or at a visit", len(given), _table("drugs", given, {}))
    yield _fold("Was due, and is done", len(done), _table("due", done, {}))
    for title, pairs in (("Social and sensitive", view.withheld), ("Struck", summary.struck)):
        rows = ([entries.with_flags(name, each), wording.words(name), each.status] for name, each in pairs)
        yield _fold(title, len(pairs), table(["", "List", "Status"], rows, "small"))


def _ended(summary: Summary) -> list[Drug]:
    """The latest first."""
    ended = _having(summary.drugs, DrugState.STOPPED, DrugState.COMPLETED)
    return sorted(
        ended,
        key=lambda each: (
            each.since.start if each.since else each.evidence[-1].time if each.evidence else summary.now
        ),
        reverse=True,
    )


def _having(listed: Iterable[E], *statuses: str) -> list[E]:
    return [each for each in listed if each.status in statuses]


def _table(list_name: str, listed: Sequence[E], columns: _Columns[E]) -> Markup:
    """Less the columns that are empty."""
    kept = {heading: cell for heading, cell in columns.items() if any(map(cell, listed))}
    rows = ([entries.with_flags(list_name, each), *(cell(each) for cell in kept.values())] for each in listed)
    return table(["", *kept], rows, "small") if listed else Markup()


def _section(title: str, body: str) -> Markup:
    return tag("section", tag("h2", title), body, class_="summary") if body else Markup()


def _fold(title: str, count: int, body: Markup) -> Markup:
    return (
        tag("details", tag("summary", f"{title} ({count:,})"), body, class_="summary") if count else Markup()
    )
