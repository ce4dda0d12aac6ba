"""Scores and calibration for risks whose outcomes may be censored."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from chronotale.core.records import Sex
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.samples import Ending, Sample
from chronotale.core.risk.data.sequences import DAY, Floats, Integers, seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.report import Calibration, Estimate, Group, Ranking, Scores

_NEVER_CERTAIN = 1e-9
_RESAMPLES = 200
_AGE_GROUPS = {"Under 18": (0, 18), "18 to 49": (18, 50), "50 to 69": (50, 70), "70 and over": (70, 200)}
_PULL_TO_IDENTITY = np.array([10.0, 2.0])  # on the log slope and the shift, so that a few cases move little


class Labels(NamedTuple):
    """Each (samples, horizons). A censored sample weighs nothing; those followed longer stand in for it."""

    case: Floats
    weight: Floats

    @property
    def rate(self) -> Floats:
        total = self.weight.sum(0)
        return np.asarray((self.case * self.weight).sum(0) / np.where(total > 0, total, 1))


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


def labels_of(patients: Sequence[CohortPatient], task: Task) -> Labels:
    """A horizon that reaches past the end of all follow-up is censored for cases too.

    Otherwise only cases would be known there, and nobody could stand in for the rest.
    """
    samples = [sample for patient in patients for sample in patient.samples[task.name]]
    if not (samples and task.horizons_days):
        return label(samples, task.reaches)
    days = np.array([seconds(sample.time) for sample in samples]) / DAY
    room = max(days + [sample.days for sample in samples]) - days
    whole = Labels(*np.zeros((2, len(samples), len(task.reaches))))
    for column, horizon in enumerate(task.reaches):
        fits = np.flatnonzero(room >= horizon)
        case, weight = label([samples[at] for at in fits], [horizon])
        whole.case[fits, column], whole.weight[fits, column] = case[:, 0], weight[:, 0]
    return whole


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


class Evaluator:
    """Scores risks for one task and horizon. Every model meets the same samples and the same resamples."""

    def __init__(self, patients: Sequence[CohortPatient], task: Task, column: int, base_rate: float) -> None:
        """`base_rate` is the training split's: a model must beat giving it to everyone."""
        labels, self._horizon, self._base_rate = labels_of(patients, task), task.horizons[column], base_rate
        self._known = known = labels.weight[:, column] > 0
        self._case, self._weight = labels.case[known, column], labels.weight[known, column]
        self._patient = np.repeat(np.arange(len(patients)), [len(m.samples[task.name]) for m in patients])[
            known
        ]
        times = (np.array(list(map(seconds, patient.times(task)))) for patient in patients)
        ages = np.concatenate([[], *(m.sequence.ages(at) for m, at in zip(patients, times, strict=True))])[
            known
        ]
        sexes = np.array([str(patient.sequence.sex) for patient in patients])[self._patient]
        self._groups = {"Women": sexes == Sex.FEMALE, "Men": sexes == Sex.MALE}
        self._groups |= {name: (low <= ages) & (ages < high) for name, (low, high) in _AGE_GROUPS.items()}
        # A patient's samples are much alike, so whole patients are resampled.
        self._draws = np.random.default_rng(0).poisson(size=(_RESAMPLES, len(patients))).astype(np.uint8)

    def ranking(self, risks: Floats) -> Ranking | None:
        """F1 flags as large a share of the samples as were cases in training."""
        if not 0 < self._case.sum() < len(self._case):
            return None
        level = np.unique(-risks[self._known], return_inverse=True)[1]
        weights = (self._weight * draw[self._patient] for draw in self._draws)
        resampled = np.array([self._figures(level, weight) for weight in weights])
        lows, highs = np.nanquantile(resampled, [0.025, 0.975], axis=0).tolist()
        return Ranking(*map(Estimate, self._figures(level, self._weight), lows, highs))

    def scores(self, risks: Floats, baselines: Mapping[str, Floats]) -> Scores:
        risk, case = risks[self._known], self._case
        rankings = {name: self.ranking(theirs) for name, theirs in baselines.items()}
        tenths = np.array_split(np.argsort(risk), min(10, max(1, int(case.sum()) // 5)))
        return Scores(
            horizon_days=self._horizon,
            samples=len(case),
            cases=int(case.sum()),
            censored=int((~self._known).sum()),
            base_rate=self._mean(case),
            mean_risk=self._mean(risk),
            ranking=self.ranking(risks),
            brier=self._mean((risk - case) ** 2),
            base_rate_brier=self._mean((self._base_rate - case) ** 2),
            baselines={name: ranking for name, ranking in rankings.items() if ranking},
            calibration=tuple(self._group("", risk, part) for part in tenths if len(part)),
            groups=tuple(
                self._group(name, risk, np.flatnonzero(at)) for name, at in self._groups.items() if at.any()
            ),
        )

    def _mean(self, values: Floats) -> float | None:
        return float(np.average(values, weights=self._weight)) if len(values) else None

    def _group(self, name: str, risk: Floats, part: Integers) -> Group:
        weight = np.zeros_like(self._weight)
        weight[part] = self._weight[part]
        auroc = self._figures(np.unique(-risk, return_inverse=True)[1], weight)[0]
        predicted, observed = (float(np.average(values, weights=weight)) for values in (risk, self._case))
        return Group(
            name,
            len(part),
            int(self._case[part].sum()),
            predicted,
            observed,
            None if np.isnan(auroc) else auroc,
        )

    def _figures(self, level: Integers, weight: Floats) -> tuple[float, float, float]:
        """AUROC, AUPRC and F1. `level` ranks the distinct risks, the highest first."""
        cases, others = (np.bincount(level, weight * side) for side in (self._case, 1 - self._case))
        if not (cases.any() and others.any()):
            return np.nan, np.nan, np.nan
        found, flagged = cases.cumsum(), (cases + others).cumsum()
        auroc = others @ (found - cases / 2) / (found[-1] * others.sum())
        auprc = cases @ (found / np.maximum(flagged, 1e-12)) / found[-1]
        cut = min(np.searchsorted(flagged, self._base_rate * flagged[-1]), len(flagged) - 1)
        return float(auroc), float(auprc), float(2 * found[cut] / (flagged[cut] + found[-1]))
