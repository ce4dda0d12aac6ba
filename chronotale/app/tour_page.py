"""A guided tour of the demo's model, whose patients' true hazards are known."""

import math
from typing import TYPE_CHECKING

import streamlit as st

from chronotale.app import clinical_names, controls, query_params, wording
from chronotale.app.chart.reports import fading_figure
from chronotale.app.chart.widget import show_figure
from chronotale.app.markup import notice, show, table, tag
from chronotale.app.models_page import loaded_model, stored_models
from chronotale.core.records import History
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task, find_tasks
from chronotale.db.models import model_checksums
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo import MODEL, SIMULATED
from chronotale.pipelines.demo.tour import TourExample, examples, simulated

if TYPE_CHECKING:
    from chronotale.pipelines.demo.simulate.recovery import Recovered

_INTRODUCTION = (
    "The demo's patients were simulated from hazards that we wrote, so here the truth is known. "
    "The model saw only their records, their age and their sex."
)
_EXTREMES = (
    "These are the extremes: the highest risk that came true, the highest that did not, "
    "and the case that was given the lowest."
)


def tour_page(store: Store) -> None:
    model = stored_models(store).get(MODEL)
    tasks = (
        {task.name: task for task in model.tasks if len(task.scores) > 1}
        if model and SIMULATED in model.cohort
        else {}
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", "Tour"))
        name = tasks and controls.select("Disease", "task", {n: t.title for n, t in tasks.items()}, width=240)
    if not (model and name):
        notice("The tour needs the demo. Stop this app, and run “chronotale demo”.")
        return
    (task,), checksum = find_tasks([name]), model_checksums(store)[MODEL]
    show(tag("p", _INTRODUCTION), tag("h2", "1. Planted causes, and what the model recovered"))
    causes = st.container()
    show(tag("h2", "2. Three patients that it never saw"), tag("p", _EXTREMES, class_="quiet small"))
    report = tasks[name]
    found = _examples(store, name, checksum, report.scores[-1].base_rate or 1.0)
    for column, (title, example, sentence) in zip(st.columns(3, gap="large"), found, strict=False):
        with column:
            _example(title, example, sentence, task, report.within(report.scores[-1]))
    if warnings := [*(each for each in model.warnings if "synthetic" not in each), *report.warnings]:
        notice(" ".join(warnings))
    link = tag("a", "its report", href=query_params.link(page="models", model=MODEL, task=name))
    show(
        tag("h2", "3. How good it is"),
        tag("p", f"Scored on {model.scored_by}: {report.scores[-1].in_words}. See ", link, "."),
    )
    with causes:
        _causes(_recovered(store, name, checksum))


def _causes(found: list["Recovered"]) -> None:
    from chronotale.pipelines.demo.simulate.recovery import LAGS_DAYS
    from chronotale.pipelines.demo.tour_sentences import cause_sentence, recovery_sentence

    rows = [
        [
            clinical_names.brief(each.cause.code.description),
            f"×{each.planted_ratio:.1f}",
            f"×{each.recovered_ratio:.1f}",
            cause_sentence(each),
        ]
        for each in found
    ]
    left, right = st.columns([3, 2], gap="large")
    with left:
        about = (
            "Each cause is added, a month back, to patients who never had it. "
            "The ratio is of their hazard over the next year. "
            f"“Does not fade” means that it has not halved after {LAGS_DAYS[-1] // 365} years. "
            "Causes that are a test's level are not tried."
        )
        show(
            tag("p", recovery_sentence(found)),
            table(["Cause", "Planted", "Recovered", "Verdict"], rows, "small"),
            tag("p", about, class_="quiet small"),
        )
    with right:
        for each in sorted(
            found, key=lambda each: (math.isinf(each.cause.half_life_days), -each.cause.ratio)
        )[:1]:
            show(tag("p", clinical_names.brief(each.cause.code.description), class_="small"))
            show_figure(fading_figure(LAGS_DAYS, each.planted, each.recovered), "fading")


def _example(title: str, example: TourExample, sentence: str, task: Task, horizon: str) -> None:
    params = {
        "risk": f"{MODEL}:{task.name}:{task.output_days[-1]}",
        "point": example.time.isoformat(),
        "panel": "risk",
        "sensitive": 1,  # smoking is a planted cause, and these patients are simulated
    }
    show(
        tag("h3", title),
        tag(
            "p", f"{horizon}: ", tag("b", wording.percent(example.risk)), f" on {wording.day(example.time)}."
        ),
        tag("p", sentence, class_="quiet"),
        tag("a", "See why", href=query_params.link(patient=example.patient_key, **params)),
    )


@st.cache_resource(show_spinner="Reading patients…", max_entries=2)
def _patients(_store: Store, split: Split, checksum: str) -> dict[StoredPatient, History]:
    return simulated(_store, split)


@st.cache_resource(show_spinner="Choosing patients…", max_entries=8)
def _examples(
    _store: Store, name: str, checksum: str, base_rate: float
) -> list[tuple[str, TourExample, str]]:
    """Each with its title and its sentence."""
    from chronotale.pipelines.demo.tour_sentences import example_sentence

    (task,), people = find_tasks([name]), _patients(_store, Split.HELD_OUT, checksum)
    predictor, by_key = loaded_model(_store, MODEL), {one.key: history for one, history in people.items()}
    return [
        (title, each, example_sentence(predictor, task, by_key[each.patient_key], each, base_rate))
        for title, each in examples(_store, people, task).items()
    ]


@st.cache_resource(show_spinner="Asking the model…", max_entries=8)
def _recovered(_store: Store, name: str, checksum: str) -> list["Recovered"]:
    from chronotale.pipelines.demo.simulate.recovery import recovered_causes

    (task,) = find_tasks([name])
    held_out, training = (
        list(_patients(_store, each, checksum).values()) for each in (Split.HELD_OUT, Split.TRAIN)
    )
    return recovered_causes(loaded_model(_store, MODEL), task, held_out, training)
