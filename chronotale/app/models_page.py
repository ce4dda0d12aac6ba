"""Each model's report: its cohort, its scores beside the baselines', and what it has learned."""

from typing import TYPE_CHECKING

import streamlit as st

from chronotale.app import clinical_names, controls, wording
from chronotale.app.chart.reports import calibration_figure, map_figure, time_weight_figure
from chronotale.app.chart.style import Spec
from chronotale.app.chart.widget import show_figure
from chronotale.app.markup import facts, notice, show, table, tag
from chronotale.core.risk.report import Scores, TaskReport
from chronotale.db.models import ModelSummary, model_checksums, model_summaries
from chronotale.db.store import Store

if TYPE_CHECKING:
    from chronotale.core.risk.predictor import Predictor


def models_page(store: Store) -> None:
    if not (models := stored_models(store)):
        show(tag("h1", "Models"))
        notice("There is no model yet. Train one with “chronotale train --name first --task readmission”.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", "Models"))
        model = models[controls.select("Model", "model", {name: name for name in models}, width=200)]
        tasks = {task.name: task for task in model.tasks}
        task = (
            tasks
            and tasks[controls.select("Task", "task", {n: t.title for n, t in tasks.items()}, width=240)]
        )
        if task:
            names = {str(position): task.within(one) for position, one in enumerate(task.scores)}
            scores = task.scores[
                int(controls.select("Horizon", "horizon", names, default=max(names, key=int), width=300))
            ]
    if warnings := [*model.warnings, *(task.warnings if task else ())]:
        notice(" ".join(warnings))
    if task:
        _scores(model, task, scores)
        _causes(task)
        _figures(model, task, scores)
    elif model.training:
        show(facts({"Cohort": model.cohort, "Training": model.training}))


def stored_models(store: Store) -> dict[str, ModelSummary]:
    """By name, the newest first."""
    return _summaries(store, model_checksums(store))


def loaded_model(store: Store, name: str) -> "Predictor":
    return _predictor(store, name, model_checksums(store).get(name))


@st.cache_resource(show_spinner=False, max_entries=1)
def _summaries(_store: Store, checksums: dict[str, str]) -> dict[str, ModelSummary]:
    return {model.name: model for model in model_summaries(_store)}


@st.cache_resource(show_spinner="Loading the model…", max_entries=4)
def _predictor(_store: Store, name: str, checksum: str | None) -> "Predictor":
    from chronotale.pipelines.risk.explain import load_predictor

    return load_predictor(_store, name)


def _scores(model: ModelSummary, task: TaskReport, scores: Scores) -> None:
    cohort = {
        "Cohort": model.cohort,
        "Patients": task.counts,
        "Training": model.training,
        "Scored on": model.scored_by,
        "Samples": f"{scores.samples:,} labelled, {scores.cases:,} cases, {scores.censored:,} censored. "
        "Each is one patient at one time.",
        "Brier score": scores.brier is not None
        and f"{scores.brier:.4f}, against {scores.base_rate_brier:.4f} for the base rate",
    }
    rankings = ({_scored_models(model): scores.ranking} if scores.ranking else {}) | scores.baselines
    if (held_out := _own_scores(task, scores)) and held_out.ranking:  # last, since its samples are others
        rankings[f"The stored model, on its {held_out.samples:,} held-out samples"] = held_out.ranking
    groups = (
        [
            g.name,
            f"{g.samples:,}",
            wording.percent(g.predicted),
            wording.percent(g.observed),
            wording.score(g.auroc),
        ]
        for g in scores.groups
    )
    left, right = st.columns([3, 2], gap="large")
    with left:
        show(
            facts(cohort),
            table(
                ["With 95% intervals", "AUROC", "AUPRC", "F1"],
                ([name, *own] for name, own in rankings.items()),
                "small",
            ),
        )
        if model.folds:
            about = (
                f"The cohort is small, so {model.folds} other models were trained, each without one part. "
                "The groups, the Brier score and the baselines belong to them, not to the stored model."
            )
            show(tag("p", about, class_="quiet small"))
        if not scores.baselines and len(task.scores) > 1:
            show(tag("p", "The baselines are scored at the longest horizon.", class_="quiet small"))
    with right:
        show(table(["Group", "Samples", "Predicted", "Observed", "AUROC"], groups, "small"))


def _scored_models(model: ModelSummary) -> str:
    return f"The {model.folds} fold models" if model.folds else "This model"


def _own_scores(task: TaskReport, scores: Scores) -> Scores | None:
    """The stored model's, where `scores` are the fold models'."""
    return next((each for each in task.own_scores if each.horizon_days == scores.horizon_days), None)


def _causes(task: TaskReport) -> None:
    if task.causes:
        rows = (
            [clinical_names.brief(each.description), f"×{each.ratio:.1f}", each.counts_for]
            for each in task.causes
        )
        about = (
            "The ratio is of the hazard just after the event, in a record that holds nothing else. "
            "A test is tried with a high result and a low one, and the worse is shown. "
            "An event “counts for” the time in which its effect halves."
        )
        show(
            tag("h2", "What raises the risk"),
            table(["Event", "Hazard ratio", "How long"], rows, "small"),
            tag("p", about, class_="quiet small"),
        )


def _figures(model: ModelSummary, task: TaskReport, scores: Scores) -> None:
    title = "Calibration of the fold models" if model.folds else "Calibration"
    calibrations = {title: scores, "Calibration of the stored model": _own_scores(task, scores)}
    lasting = task.time_weights.counts_for
    typical = f"A typical cause {lasting}. " * bool(task.time_weights.effects)
    figures: list[tuple[str, str, Spec | None]] = [
        *(
            (
                title,
                "On the dotted line, risks come true as often as they say.",
                calibration_figure(each.calibration) if each.calibration else None,
            )
            for title, each in calibrations.items()
            if each
        ),
        (
            "How events fade",
            f"{typical}Each query of the model's attention weighs an event by its age.",
            time_weight_figure(task.time_weights) if task.time_weights.curves else None,
        ),
        (
            "Map of patients",
            "Near points have like histories, as the model sees them.",
            map_figure(task.patient_map) if task.patient_map else None,
        ),
    ]
    for number, (column, (title, about, figure)) in enumerate(
        zip(st.columns(len(figures), gap="large"), figures, strict=True)
    ):
        with column:
            show(
                tag("h2", title),
                tag("p", about if figure else "There is too little to draw.", class_="quiet small"),
            )
            if figure:
                show_figure(figure, f"report-{number}")
