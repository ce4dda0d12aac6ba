"""The choice of a risk curve, and what must stand beside one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from chronotale.app import wording
from chronotale.app.figure import Attention
from chronotale.app.markup import badge, notice, show, table, tag
from chronotale.core.records import Code, History
from chronotale.core.risk.report import Scores, TaskReport
from chronotale.db.models import ModelSummary, RiskCurve, model_summaries, patient_risks
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store

if TYPE_CHECKING:
    from chronotale.core.risk.predictor import Predictor

_CODES_LISTED = 5


@dataclass(frozen=True)
class Risk:
    curve: RiskCurve
    model: ModelSummary
    task: TaskReport

    @property
    def scores(self) -> Scores:
        return self.task.scores[self.task.horizons_days.index(self.curve.horizon_days)]

    @property
    def title(self) -> str:
        return self.task.within(self.scores)

    @property
    def point(self) -> int:
        """The one that was clicked on this curve, else the last."""
        curve, index = st.session_state.get("risk point", (None, -1))
        return int(index) if curve == self.curve else -1


def risks_of(store: Store, patient: StoredPatient) -> list[Risk]:
    models = {model.name: model for model in model_summaries(store)}
    tasks = {(model.name, task.name): task for model in models.values() for task in model.tasks}
    return [
        Risk(curve, models[curve.model], tasks[curve.model, curve.task])
        for curve in patient_risks(store, patient)
        if curve.times
    ]


def risk_picker(risks: Sequence[Risk]) -> Risk:
    """It opens on the curve that rises furthest above its base."""
    several = len({risk.model.name for risk in risks}) > 1
    names = [risk.title + f" ({risk.model.name})" * several for risk in risks]
    rises = [max(risk.curve.risks) - min(risk.curve.risks) for risk in risks]
    chosen = st.selectbox(
        "Risk",
        range(len(risks)),
        index=rises.index(max(rises)),
        format_func=names.__getitem__,
        label_visibility="collapsed",
        width=330,
    )
    return risks[chosen]


def explain_point(risk: Risk, index: int) -> None:
    st.session_state["risk point"] = (risk.curve, index)
    st.session_state["attention"] = True


def attention_switch() -> bool:
    return st.toggle("Attention", key="attention")


def attention_of(store: Store, history: History, risk: Risk) -> Attention:
    from chronotale.pipelines.explain import attention_shares

    time = risk.curve.times[risk.point]
    return Attention(
        time, attention_shares(_predictor(store, risk.model.name), history, risk.curve.task, time)
    )


def risk_statement(risk: Risk, patient: StoredPatient) -> None:
    """A risk never stands without its horizon, its model's cohort and that model's score."""
    curve, model = risk.curve, risk.model
    figure = f"{wording.percent(curve.risks[risk.point])} on {wording.day(curve.times[risk.point])}"
    show(
        tag("p", f"{risk.title}: ", tag("b", figure), badge("Synthetic model") if model.synthetic else None),
        tag(
            "p",
            f"Model “{model.name}”, trained on {model.cohort}. {risk.scores.in_words}",
            class_="quiet small",
        ),
    )
    warnings = [*model.warnings, *risk.task.warnings, *curve.warnings]
    if model.synthetic and not patient.patient.synthetic:
        warnings.append("This model learned from synthetic patients, and says nothing about a real one.")
    if warnings:
        notice("\n".join(dict.fromkeys(warnings)))


def attention_table(attention: Attention) -> None:
    by_code: dict[Code, list[float]] = defaultdict(list)
    for share in attention.shares:
        by_code[share.event.code].append(share.share)
    if not by_code:
        notice("Nothing was on record yet, so this risk rests on age and sex alone.")
        return
    largest = sorted(by_code.items(), key=lambda pair: -sum(pair[1]))[:_CODES_LISTED]
    rows = [[code.description, f"{len(shares):,}", wording.percent(sum(shares))] for code, shares in largest]
    show(
        table(["The model attended to", "Events", "Share"], rows, "small"),
        tag("p", "This explains the model, not the disease.", class_="quiet small"),
    )


@st.cache_resource(show_spinner="Loading the model…", max_entries=4)
def _predictor(_store: Store, name: str) -> "Predictor":
    from chronotale.pipelines.explain import load_predictor

    return load_predictor(_store, name)
