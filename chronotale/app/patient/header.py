"""Who the patient is, and the summary in a few lines."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from dateutil.relativedelta import relativedelta
from markupsafe import Markup, escape

from chronotale.app import wording
from chronotale.app.markup import badge, facts, tag
from chronotale.app.patient import entries
from chronotale.app.patient.view import View
from chronotale.core.intervals import Precision
from chronotale.core.summary import Summary
from chronotale.core.summary.drug_classes import taken_now
from chronotale.core.summary.entries import Drug, DrugState, DueState, Entry, ProblemStatus
from chronotale.db.patients import StoredPatient

E = TypeVar("E", bound=Entry)

_IN_A_LINE = 6
_LETTERS = 38
_NOT_TAKEN = {DrugState.UNCLEAR: "unclear", DrugState.INPATIENT: "given in hospital or at a visit"}


def header(stored: StoredPatient, view: View) -> Markup:
    patient, summary = view.history.patient, view.summary
    return tag(
        "header",
        tag("h1", wording.patient_name(patient)),
        tag("span", about(view), title=f"{patient.id} in {stored.source}"),
        summary.death and tag("b", entries.link("death", summary.death), " ", wording.moment(summary.died)),
        badge("Synthetic") if patient.synthetic else None,
        badge(f"As known on {wording.day(view.known_on)}") if view.known_on else None,
    )


def about(view: View) -> str:
    patient = view.history.patient
    return ", ".join(
        filter(
            None, [_age(view), patient.sex, f"born {wording.moment(patient.born)}" if patient.born else None]
        )
    )


def at_a_glance(view: View, most: int = _IN_A_LINE) -> Markup:
    summary = view.shown_summary
    active = [each for each in summary.problems if each.status is ProblemStatus.ACTIVE]
    due = [each for each in summary.due if each.status is not DueState.DONE]
    lines = {
        "Allergies": safety_line(summary),
        "Problems": _line("problems", active, most=most) or _none("known to be active", summary.problems),
        "Drugs": _drugs(summary.drugs, most),
        "Due": _line("due", due, lambda each: "" if each.status is DueState.DUE else each.status, most - 1),
    }
    if summary.stays:
        stay = (
            entries.link("stays", summary.stays[-1], _LETTERS) + f", {entries.stay_time(summary.stays[-1])}"
        )
        lines["Allergies"] += tag("span", "Last stay", class_="quiet apart") + stay
    if hidden := not_shown(view):
        lines["Allergies"] += tag("span", f"Not shown: {hidden}", class_="quiet apart")
    return tag("div", facts(lines), class_="at-a-glance")


def safety_line(summary: Summary) -> Markup:
    allergies = _line("allergies", summary.allergies, lambda each: each.reaction, most=len(summary.allergies))
    none = summary.no_known_allergies
    parts = [
        tag("span", allergies, class_="allergies")
        if allergies
        else entries.link("no_known_allergies", none)
        if none
        else "none recorded"
    ]
    if status := summary.code_status:
        since = entries.days(status.since)
        parts += [
            tag("span", "Code status", class_="quiet apart"),
            tag("b", entries.link("code_status", status)),
        ]
        parts += [f" ({since})"] * bool(since)
    return tag("span", *parts)


def not_shown(view: View) -> str:
    """So that "none recorded" is never taken for more than it is."""
    counts = {
        "social or sensitive": view.shown_summary.withheld,
        "notes not read yet": view.unread_notes,
        "notes with no date": view.undated_notes,
    }
    return " · ".join(f"{words} ({count:,})" for words, count in counts.items() if count)


def _age(view: View) -> str | None:
    patient, died = view.history.patient, view.summary.died
    then = died.start if died else view.now
    if not patient.born or then < patient.born.start:
        return None
    age = relativedelta(then, patient.born.start)
    if patient.born.precision is Precision.YEAR:
        return f"about {wording.counted(age.years, 'year')}"
    if age.years >= 2:
        return f"{age.years} years"
    months = 12 * age.years + age.months
    return wording.counted(months, "month") if months else wording.counted(age.days, "day")


def _drugs(drugs: Sequence[Drug], most: int) -> Markup:
    line = _line("drugs", taken_now(drugs), lambda each: "held" * (each.status is DrugState.HELD), most)
    counts = {words: sum(each.status is state for each in drugs) for state, words in _NOT_TAKEN.items()}
    others = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return tag(
        "span",
        line or _none("known to be taken now", drugs),
        tag("span", f" ({others})" * bool(others), class_="quiet"),
    )


def _none(words: str, others: Sequence[Entry]) -> Markup:
    return escape(f"none {words}" if others else "none recorded")


def _line(
    list_name: str, listed: Sequence[E], remark: Callable[[E], str] = lambda _: "", most: int = _IN_A_LINE
) -> Markup:
    parts = [
        entries.link(list_name, each, _LETTERS * (3 if list_name == "allergies" else 1))
        + tag("span", f" ({remark(each)})" * bool(remark(each)), class_="quiet")
        for each in listed[:most]
    ]
    if len(listed) > most:
        parts.append(tag("span", f"{len(listed) - most:,} more in Summary", class_="quiet more"))
    return Markup(" · ").join(parts)
