"""A guided tour of the demo's model, whose patients' true hazards are known."""

import math
from typing import TYPE_CHECKING

import streamlit as st

from chronotale.app import controls, query_params, wording
from chronotale.app.chart.reports import fading_figure
from chronotale.app.chart.widget import show_figure
from chronotale.app.markup import notice, show, table, tag
from chronotale.app.models_page import loaded_model, stored_models
from chronotale.core.risk.data.tasks import Task, find_tasks
from chronotale.db.models import model_checksums
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo import MODEL, SIMULATED
from chronotale.pipelines.demo.tour import TourExample, examples, held_out

if TYPE_CHECKING:
    from chronotale.pipelines.demo.simulate.recovery import Recovered

_INTRODUCTION = (
    "The demo's patients were simulated from hazards that we wrote, so here the truth is known. "
    "The model saw only their codes and times."
)
_CAPTIONS = {
    "A hit": "The risk was high, and the disease came on {onset}.",
    "A false alarm": "The risk was high, and the disease never came. A high risk is a chance, not a verdict.",
    "A miss": "The risk was never higher than this, and yet the disease came on {onset}.",
}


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
    show(tag("h2", "2. Three patients that it never saw"))
    report = tasks[name]
    for column, (title, example) in zip(
        st.columns(3, gap="large"), _examples(store, name, checksum).items(), strict=False
    ):
        with column:
            _example(title, example, task, report.within(report.scores[-1]))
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

    rows = [
        [
            wording.brief(each.cause.code.description),
            *(f"×{ratios[at]:.1f}" for at in (1, -2) for ratios in (each.planted, each.recovered)),
        ]
        for each in found
    ]
    left, right = st.columns([3, 2], gap="large")
    with left:
        about = "A cause is added to patients who never had it. The ratio is of their next year's hazard."
        show(
            table(
                ["Cause", "A month ago: planted", "recovered", "Four years ago: planted", "recovered"],
                rows,
                "small",
            ),
            tag("p", about, class_="quiet small"),
        )
    with right:
        for each in sorted(
            found, key=lambda each: (math.isinf(each.cause.half_life_days), -each.cause.ratio)
        )[:1]:
            show(tag("p", wording.brief(each.cause.code.description), class_="small"))
            show_figure(fading_figure(LAGS_DAYS, each.planted, each.recovered), "fading")


def _example(title: str, example: TourExample, task: Task, horizon: str) -> None:
    params = {
        "risk": f"{MODEL}:{task.name}:{task.output_days[-1]}",
        "point": example.time.isoformat(),
        "panel": "risk",
    }
    show(
        tag("h3", title),
        tag(
            "p", f"{horizon}: ", tag("b", wording.percent(example.risk)), f" on {wording.day(example.time)}."
        ),
        tag("p", _CAPTIONS[title].format(onset=example.onset and wording.day(example.onset)), class_="quiet"),
        tag("a", "See why", href=query_params.link(patient=example.patient_key, **params)),
    )


@st.cache_resource(show_spinner="Choosing patients…", max_entries=8)
def _examples(_store: Store, task: str, checksum: str) -> dict[str, TourExample]:
    return examples(_store, held_out(_store), *find_tasks([task]))


@st.cache_resource(show_spinner="Asking the model…", max_entries=8)
def _recovered(_store: Store, task: str, checksum: str) -> list["Recovered"]:
    from chronotale.pipelines.demo.simulate.recovery import recovered_causes

    (found,) = find_tasks([task])
    return recovered_causes(loaded_model(_store, MODEL), found, list(held_out(_store).values()))
