"""A patient's risk curves, and the caveats that are shown beside each."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from chronotale.app import query_params, wording
from chronotale.app.browser import seconds
from chronotale.app.models_page import stored_models
from chronotale.app.patient.opening import OpenPatient
from chronotale.core.records import History, Patient
from chronotale.core.risk.report import PEER_AGES, Scores, TaskReport
from chronotale.db.models import ModelSummary, RiskCurve
from chronotale.db.store import Store
from chronotale.pipelines.risk.curves import NoRisk, current_risks


@dataclass(frozen=True)
class Risk:
    curve: RiskCurve
    model: ModelSummary
    task: TaskReport

    @property
    def horizon(self) -> int:
        return self.task.horizons_days.index(self.curve.horizon_days)

    @property
    def scores(self) -> Scores:
        return self.task.scores[self.horizon]

    def peers(self, patient: Patient) -> list[float]:
        if not (patient.born and (by_age := self.scores.peers.get(patient.sex or ""))):
            return []
        ages = [(time - patient.born.start).days / 365.25 for time in self.curve.times]
        return list(np.interp(ages, PEER_AGES, by_age).tolist())


def risks_of(store: Store, patient: OpenPatient, history: History) -> tuple[dict[str, Risk], list[NoRisk]]:
    """By their names in a URL. Each point saw only its own past, so rewinding just cuts the curve."""
    models, found = stored_models(store), {}
    if not models:  # finding the onsets takes a pass over the whole record
        return {}, []
    curves, absent = current_risks(store, patient.stored(store), history, [*models.values()])
    for curve in curves:
        model = models[curve.model]
        task = next(task for task in model.tasks if task.name == curve.task)
        if known := bisect_right(curve.times, patient.cut or datetime.max):
            cut = replace(curve, times=curve.times[:known], risks=curve.risks[:known])
            found[f"{curve.model}:{curve.task}:{curve.horizon_days}"] = Risk(cut, model, task)
    return found, absent


def risk_data(store: Store, opened: OpenPatient, history: History) -> list[dict[str, object]]:
    """The one that changes most comes first, of those that their model predicts well."""
    patient = history.patient
    risks, absent = risks_of(store, opened, history)
    several = len({risk.model.name for risk in risks.values()} | {each.model for each in absent}) > 1
    curves: list[dict[str, object]] = [
        {
            "key": key,
            "title": risk.task.within(risk.scores) + f" ({risk.model.name})" * several,
            "times": list(map(seconds, risk.curve.times)),
            "risks": list(risk.curve.risks),
            "peers": risk.peers(patient),
            "model": risk.model.name,
            "modelLink": query_params.link(page="models", model=risk.model.name, task=risk.curve.task),
            "grounds": f", from a cohort of {risk.model.cohort}. "
            f"Scored on {risk.model.scored_by}: {risk.scores.in_words}.",
            "isSynthetic": risk.model.synthetic,
            "canExplain": bool(risk.task.time_weights.curves),  # a baseline network has no w(t), and no β
            "warnings": _warnings(risk, patient),
            "ending": _ending(risk.curve.onset),
        }
        for key, risk in sorted(risks.items(), key=lambda pair: _dullness(pair[1]))
    ]
    return curves + [_no_risk(each, several) for each in absent]


def _no_risk(absent: NoRisk, several: bool) -> dict[str, object]:
    return {
        "key": f"{absent.model}:{absent.task.name}",
        "title": absent.task.title + f" ({absent.model})" * several,
        **dict.fromkeys(("times", "risks", "peers", "warnings"), ()),
        "model": absent.model,
        "modelLink": query_params.link(page="models", model=absent.model, task=absent.task.name),
        "grounds": f" gives no risk. {absent.reason}",
    }


def _dullness(risk: Risk) -> tuple[bool, float]:
    return bool(risk.task.warnings), min(risk.curve.risks) - max(risk.curve.risks)


def _warnings(risk: Risk, patient: Patient) -> list[str]:
    # "Synthetic model" says all that a simulator's model needs to say on a simulated patient.
    warnings = [each for each in risk.model.warnings if not patient.synthetic or "synthetic" not in each]
    return [*warnings, *risk.task.warnings, *risk.curve.warnings]


def _ending(onset: datetime | None) -> str:
    return (
        f"The risk stops before {wording.day(onset)}, when the disease is first on record." if onset else ""
    )
