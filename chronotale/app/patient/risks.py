"""The chosen risk curve, and the caveats that are shown beside it."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from chronotale.app import controls, query_params, wording
from chronotale.app.chart.risk import RiskLayer
from chronotale.app.markup import badge, notice, show, tag
from chronotale.app.models_page import stored_models
from chronotale.app.patient.view import View
from chronotale.core.risk.report import PEER_AGES, Scores, TaskReport
from chronotale.db.jobs import last_ended
from chronotale.db.models import ModelSummary, RiskCurve, patient_risks
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store


@dataclass(frozen=True)
class Risk:
    curve: RiskCurve
    model: ModelSummary
    task: TaskReport
    view: View

    @property
    def horizon(self) -> int:
        return self.task.horizons_days.index(self.curve.horizon_days)

    @property
    def scores(self) -> Scores:
        return self.task.scores[self.horizon]

    @property
    def title(self) -> str:
        return self.task.within(self.scores)

    @property
    def point(self) -> int:
        """The one that the URL names, else the last."""
        return max(0, bisect_right(self.curve.times, query_params.instant("point") or datetime.max) - 1)

    @cached_property
    def peers(self) -> list[float]:
        patient = self.view.history.patient
        if not (patient.born and (by_age := self.scores.peers.get(patient.sex or ""))):
            return []
        ages = [(time - patient.born.start).days / 365.25 for time in self.curve.times]
        return list(np.interp(ages, PEER_AGES, by_age).tolist())

    @property
    def layer(self) -> RiskLayer:
        return RiskLayer(self.curve.times, self.curve.risks, self.peers)


def risks_of(store: Store, patient: StoredPatient, view: View) -> dict[str, Risk]:
    """By their names in a URL. Each point saw only its own past, so rewinding just cuts the curve."""
    models, found = stored_models(store), {}
    for curve in patient_risks(store, patient):
        died = view.history.patient.died
        known = bisect_right(curve.times, died.known if died else view.known_on or datetime.max)
        model = models.get(curve.model)
        task = next((task for task in model.tasks if task.name == curve.task), None) if model else None
        if model and task and known:
            cut = replace(curve, times=curve.times[:known], risks=curve.risks[:known])
            found[f"{curve.model}:{curve.task}:{curve.horizon_days}"] = Risk(cut, model, task, view)
    return found


def chosen_risk(risks: Mapping[str, Risk]) -> Risk:
    return risks[controls.chosen("risk", risks, _most_striking(risks))]


def risk_picker(risks: Mapping[str, Risk]) -> None:
    several = len({risk.model.name for risk in risks.values()}) > 1
    names = {key: risk.title + f" ({risk.model.name})" * several for key, risk in risks.items()}
    controls.select("Risk", "risk", names, default=_most_striking(risks), width=270, resets=("point",))


def statement(store: Store, risk: Risk) -> None:
    """A risk never stands without its horizon, its model's cohort and that model's score."""
    curve, model, point = risk.curve, risk.model, risk.point
    peers = risk.peers and f", against {wording.percent(risk.peers[point])} at the same age and sex"
    figure = tag("b", f"{risk.title}: {wording.percent(curve.risks[point])}")
    link = tag("a", model.name, href=query_params.link(page="models", model=model.name, task=curve.task))
    grounds = tag(
        "span",
        "Model ",
        link,
        f", from a cohort of {model.cohort}. Scored on {model.scored_by}: {risk.scores.in_words}.",
        class_="quiet",
    )
    mark = badge("Synthetic model") if model.synthetic else None
    when = f" on {wording.day(curve.times[point])}{peers or ''}"
    show(tag("p", figure, when, mark, tag("br"), grounds, class_="small risk-statement"))
    # The badge says all that a simulator's model needs to say on a simulated patient.
    is_real = not risk.view.history.patient.synthetic
    warnings = [warning for warning in model.warnings if is_real or "synthetic" not in warning]
    imported, predicted = last_ended(store, ["import"]), last_ended(store, ["predict"])
    if imported and predicted and imported > predicted:
        warnings.append("Data has been imported since this was worked out. Run “chronotale predict” again.")
    if warnings := [*warnings, *risk.task.warnings, *curve.warnings]:
        notice(" ".join(warnings))


def _most_striking(risks: Mapping[str, Risk]) -> str:
    return max(risks, key=lambda key: max(risks[key].curve.risks) - min(risks[key].curve.risks))
