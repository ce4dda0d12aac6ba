"""Scores and calibration for risks whose outcomes may be censored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score

from chronotale.core.risk.charts import Floats
from chronotale.core.risk.report import Calibration, Scores
from chronotale.core.risk.samples import Ending, Sample

_NEVER_CERTAIN = 1e-9
_PULL_TO_IDENTITY = np.array([10.0, 2.0])  # on the log slope and the shift, so that a few cases move little


class Labels(NamedTuple):
    """Each (samples, horizons). A censored sample weighs nothing; those followed longer stand in for it."""

    case: Floats
    weight: Floats

    @property
    def rate(self) -> Floats:
        total = self.weight.sum(0)
        return np.divide((self.case * self.weight).sum(0), np.where(total > 0, total, 1))


def label(samples: Sequence[Sample], horizons_days: Sequence[int]) -> Labels:
    """Weights are the inverse of the Kaplan-Meier chance of still being followed. Death is a non-case."""
    days = np.array([sample.days for sample in samples])
    ending = np.array([sample.ending for sample in samples])
    lost_at, lost = np.unique(days[ending == Ending.CENSORED], return_counts=True)
    followed = len(days) - np.searchsorted(np.sort(days), lost_at)
    still_followed = np.concatenate([[1.0], np.cumprod(1 - lost / followed)])

    days, ending, horizons = days[:, None], ending[:, None], np.array(horizons_days)
    known = (days >= horizons) | (ending != Ending.CENSORED)
    chance = still_followed[np.searchsorted(lost_at, np.minimum(days, horizons))]
    case = (ending == Ending.CASE) & (days <= horizons)
    return Labels(case.astype(float), known / chance)


def fit_calibration(risks: Floats, labels: Labels, patients: int) -> Calibration:
    """One rising map for all of a task's horizons, so that it keeps their order."""
    if not labels.weight.any():
        return Calibration()
    x = logit(risks.clip(_NEVER_CERTAIN, 1 - _NEVER_CERTAIN))
    weight = labels.weight * patients / labels.weight.sum()  # a patient's samples are much alike

    def loss(parameters: Floats) -> float:
        centre = np.average(x, weights=weight)
        z = np.exp(parameters[0]) * (x - centre) + centre + parameters[1]
        return float(
            (weight * (np.logaddexp(0, z) - labels.case * z)).sum() + _PULL_TO_IDENTITY @ parameters**2
        )

    log_slope, shift = minimize(loss, np.zeros(2)).x
    slope = float(np.exp(log_slope))
    return Calibration(slope, float(shift + (1 - slope) * np.average(x, weights=weight)))


def score(risks: Floats, labels: Labels, horizons: Sequence[int | None], base_rates: Floats) -> list[Scores]:
    """`base_rates` are the training split's: a model must beat giving them to everyone."""
    scores = []
    for column, horizon in enumerate(horizons):
        known = labels.weight[:, column] > 0
        risk, case, weight = (values[known, column] for values in (risks, *labels))
        ranked = 0 < case.sum() < len(case)

        def mean(values: Floats, weight: Floats = weight) -> float | None:
            return float(np.average(values, weights=weight)) if len(weight) else None

        scores.append(
            Scores(
                horizon_days=horizon,
                samples=len(case),
                cases=int(case.sum()),
                censored=int((~known).sum()),
                base_rate=mean(case),
                mean_risk=mean(risk),
                auroc=float(roc_auc_score(case, risk, sample_weight=weight)) if ranked else None,
                auprc=float(average_precision_score(case, risk, sample_weight=weight)) if ranked else None,
                brier=mean((risk - case) ** 2),
                base_rate_brier=mean((base_rates[column] - case) ** 2),
            )
        )
    return scores
