"""Who the patient is and what matters most, in a few lines or as a page to print."""

from collections.abc import Sequence

import streamlit as st
from dateutil.relativedelta import relativedelta
from markupsafe import Markup

from chronotale.app import wording
from chronotale.app.markup import badge, facts, show, table, tag
from chronotale.app.patient.view import View
from chronotale.core.intervals import Precision
from chronotale.core.records import DrugStatus, Encounter, EncounterKind
from chronotale.core.summary.current import code_status, is_current_problem, may_be_taken
from chronotale.core.summary.overview import Overview, overview
from chronotale.core.timeline import Basis, Item
from chronotale.db.patients import StoredPatient

_IN_A_LINE = 6
_STAYS_PRINTED = 10


def header(stored: StoredPatient, view: View) -> None:
    patient = view.history.patient
    about = [_age(view), patient.sex, f"born {wording.moment(patient.born)}" if patient.born else None]
    show(
        tag(
            "header",
            tag("h1", wording.patient_name(patient)),
            tag("span", ", ".join(filter(None, about)), title=f"{patient.id} in {stored.source}"),
            tag("b", f"Died {wording.moment(patient.died)}") if patient.died else None,
            badge("Synthetic") if patient.synthetic else None,
            badge(f"As known on {wording.day(view.known_on)}") if view.known_on else None,
        )
    )


def summary(view: View, *, in_full: bool) -> None:
    if in_full:
        _printable(view)
        return
    seen, stays = view.overview, _stays(view)
    drugs = [item for item in seen.drugs if may_be_taken(item, view.now, stays)]
    problems = [item for item in seen.problems if is_current_problem(item, view.now)]
    lines: dict[str, object] = {
        "Allergies": _allergies(view, seen),
        "Problems": _line(problems) or ("none known to be active" if seen.problems else "none recorded"),
        "Drugs": _line(drugs) or ("none known to be taken now" if seen.drugs else "none recorded"),
    }
    lines["Last stay"] = stays and f"{_stay_name(view, stays[-1])}, {_stay_time(stays[-1])}"
    show(tag("div", facts(lines | {"Not shown": _not_shown(view, sensitive=False)}), class_="at-a-glance"))


def _printable(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="no-print"):
        asked = st.toggle("Include social and sensitive findings")
        show(tag("span", "Print this page with Ctrl+P.", class_="quiet small"))
    seen = overview(view.items, sensitive=True) if asked else view.overview
    stays = (
        [_stay_time(stay), _stay_name(view, stay, asked)] for stay in _stays(view)[: -_STAYS_PRINTED - 1 : -1]
    )
    drugs = [item for item in seen.drugs if item.status is not DrugStatus.INPATIENT_ONLY]
    sections = {
        "Problems": (
            ["Problem", "When", "From"],
            [[_name(i), i.when, wording.grounds(i)] for i in seen.problems],
        ),
        "Drugs": (["Drug", "Status", "When"], [[_name(i), wording.drug_status(i), i.when] for i in drugs]),
        "Latest stays": (["When", "For"], list(stays)),
    }
    known = {"Id": view.history.patient.id, "Allergies": _allergies(view, seen)}
    known["Not shown"] = _not_shown(view, sensitive=asked)
    show(
        facts(known | {"Record up to": view.now.year > 1 and wording.day(view.now)}),
        *(
            tag("h2", title) + (table(headings, rows, "small") if rows else tag("p", "None recorded"))
            for title, (headings, rows) in sections.items()
        ),
    )


def _not_shown(view: View, *, sensitive: bool) -> str:
    """So that "none recorded" is never taken for more than it is."""
    counts = {
        "social or sensitive": 0 if sensitive else view.overview.withheld,
        "notes not read yet": view.unread_notes,
        "notes with no date": view.undated_notes,
    }
    return " · ".join(f"{words} ({count:,})" for words, count in counts.items() if count)


def _age(view: View) -> str | None:
    patient = view.history.patient
    then = patient.died.start if patient.died else view.now
    if not patient.born or then < patient.born.start:
        return None
    age = relativedelta(then, patient.born.start)
    if patient.born.precision is Precision.YEAR:
        return f"about {wording.counted(age.years, 'year')}"
    if age.years >= 2:
        return f"{age.years} years"
    months = 12 * age.years + age.months
    return wording.counted(months, "month") if months else wording.counted(age.days, "day")


def _allergies(view: View, seen: Overview) -> Markup:
    names = dict.fromkeys(map(_name, seen.allergies))
    order = code_status(view.history)
    status = order and Markup().join(
        [
            tag("span", "Code status", class_="quiet apart"),
            tag("b", order.text),
            f" ({wording.moment(order.time)})",
        ]
    )
    return tag(
        "span", tag("b", ", ".join(names), class_="alert") if names else "none recorded", status or None
    )


def _line(items: Sequence[Item]) -> Markup:
    def entry(item: Item) -> Markup:
        status = item.status and tag("span", f" ({wording.drug_status(item)})", class_="quiet")
        name = wording.shortened(wording.brief(_name(item)), 38)
        return tag(
            "span",
            name,
            status,
            class_="read" * (item.basis is Basis.READ),
            title=f"{item.label}: {item.when}; {wording.grounds(item)}",
        )

    more = [tag("span", f"{len(items) - _IN_A_LINE:,} more in Summary", class_="quiet")] * (
        len(items) > _IN_A_LINE
    )
    return Markup(" · ").join([*map(entry, items[:_IN_A_LINE]), *more])


def _name(item: Item) -> str:
    return wording.sentence_case(item.label)


def _stays(view: View) -> list[Encounter]:
    return [stay for stay in view.history.encounters if stay.kind is EncounterKind.INPATIENT]


def _stay_name(view: View, stay: Encounter, sensitive: bool = False) -> str:
    item = next(item for item in reversed(view.items) if item.stay == stay)
    return "Hospital stay" if item.sensitive and not sensitive else wording.brief(item.label)


def _stay_time(stay: Encounter) -> str:
    return (
        f"{wording.day(stay.start.start)} to {wording.day(stay.end.start) if stay.end else 'an unknown end'}"
    )
