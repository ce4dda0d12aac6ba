"""Scores and calibration for risks whose outcomes may be censored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from chronotale.core.records import Sex
from chronotale.core.risk.data.cohort import SampleTable
from chronotale.core.risk.data.samples import Samples, Status
from chronotale.core.risk.data.sequences import DAY, Floats, Integers
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.report import Calibration, Estimate, Group, Ranking, Scores

_NEVER_CERTAIN = 1e-9
_RESAMPLES = 200
_AGE_GROUPS = {"Under 18": (0, 18), "18 to 49": (18, 50), "50 to 69": (50, 70), "70 and over": (70, 200)}
_SLOPE_PENALTY = 10.0  # on the square of its logarithm, so that a few cases move it little
_AGE_PENALTY = 50.0  # on the square of an age's shift, which 100 cases of that age thus move halfway
_DECADES = 11


class Labels(NamedTuple):
    """Each (samples, horizons). A censored sample weighs nothing; those followed longer stand in for it."""

    case: Floats
    weight: Floats

    @property
    def rate(self) -> Floats:
        total = self.weight.sum(0)
        return np.asarray((self.case * self.weight).sum(0) / np.where(total > 0, total, 1))


def label(samples: Samples, horizons_days: Sequence[int]) -> Labels:
    """Weights are the inverse of the Kaplan-Meier probability of still being followed. Death is no case."""
    days, status = samples.days, samples.status
    lost_at, lost = np.unique(days[status == Status.CENSORED], return_counts=True)
    followed = len(days) - np.searchsorted(np.sort(days), lost_at)
    still_followed = np.concatenate([[1.0], np.cumprod(1 - lost / followed)])

    days, status, horizons = days[:, None], status[:, None], np.array(horizons_days)
    known = (days >= horizons) | (status != Status.CENSORED)
    probability = still_followed[np.searchsorted(lost_at, np.minimum(days, horizons))]
    case = (status == Status.CASE) & (days <= horizons)
    return Labels(case.astype(float), known / probability)


def labels_of(table: SampleTable, task: Task) -> Labels:
    """A horizon that goes past the end of all follow-up is censored for cases too.

    Otherwise only cases would be known there, and nobody could stand in for the rest.
    """
    samples = table.samples(task)
    if not (samples and task.horizons_days):
        return label(samples, task.output_days)
    days = samples.times / DAY
    room = max(days + samples.days) - days
    whole = Labels(*np.zeros((2, len(samples), len(task.output_days))))
    for column, horizon in enumerate(task.output_days):
        fits = np.flatnonzero(room >= horizon)
        case, weight = label(samples.select(fits), [horizon])
        whole.case[fits, column], whole.weight[fits, column] = case[:, 0], weight[:, 0]
    return whole


def calibration_slope(risks: Floats, labels: Labels, patients: int) -> float:
    """From patients whom the model has not seen. One slope serves all horizons, and so keeps their order."""
    if not labels.weight.any():
        return 1.0
    x = _logits(risks)
    weight = labels.weight * patients / labels.weight.sum()  # a patient's samples are much alike
    centre = np.average(x, weights=weight)

    def loss(parameters: Floats) -> float:
        z = np.exp(parameters[0]) * (x - centre) + centre + parameters[1]
        return float(
            (weight * (np.logaddexp(0, z) - labels.case * z)).sum() + _SLOPE_PENALTY * parameters[0] ** 2
        )

    return float(np.exp(minimize(loss, np.zeros(2)).x[0]))


def calibration_with(slope: float, risks: Floats, labels: Labels, ages: Floats, cases: int) -> Calibration:
    """With the shifts at which as many cases are predicted as were observed, overall and by age.

    `ages` are NaN where they should not count, and `cases` is the number of patients who are one.
    """
    x, observed = slope * _logits(risks), (labels.weight * labels.case).sum()
    if not 0 < observed < labels.weight.sum():
        return Calibration()
    weight, decades = labels.weight * cases / observed, _decades(ages)  # a case is in many samples

    def loss(shifts: Floats) -> tuple[float, Floats]:
        z = x + shifts[0] + (decades @ shifts[1:])[:, None]
        fit, excess = weight * (np.logaddexp(0, z) - labels.case * z), weight * (expit(z) - labels.case)
        by_age = excess.sum(1) @ decades + 2 * _AGE_PENALTY * shifts[1:]
        return float(fit.sum() + _AGE_PENALTY * shifts[1:] @ shifts[1:]), np.r_[excess.sum(), by_age]

    shift, *age_shifts = minimize(loss, np.zeros(1 + _DECADES), jac=True).x.tolist()
    return Calibration(slope, shift, tuple(age_shifts) if decades.any() else ())


def calibrated_risks(risks: Floats, ages: Floats, calibration: Calibration) -> Floats:
    """`risks` are (..., horizons), and `ages` (...) are in years or NaN."""
    by_age = _decades(ages) @ calibration.age_shifts if calibration.age_shifts else np.zeros(1)
    return np.asarray(expit(calibration.slope * _logits(risks) + calibration.shift + by_age[..., None]))


def _decades(ages: Floats) -> Floats:
    """(..., decades): how near each age lies to 0, 10, 20 and so on. An unknown age is near none."""
    distances = abs((ages / 10).clip(0, _DECADES - 1)[..., None] - np.arange(_DECADES))
    return np.asarray(np.nan_to_num(1 - distances).clip(min=0))


def _logits(risks: Floats) -> Floats:
    return np.asarray(logit(risks.clip(_NEVER_CERTAIN, 1 - _NEVER_CERTAIN)))


class Evaluator:
    """Scores risks for one task and horizon. Every model meets the same samples and the same resamples."""

    def __init__(self, table: SampleTable, task: Task, column: int, base_rate: float) -> None:
        """`base_rate` is the training split's: a model must beat giving it to everyone."""
        labels, self._horizon, self._base_rate = labels_of(table, task), task.horizons[column], base_rate
        self._known = known = labels.weight[:, column] > 0
        self._case, self._weight = labels.case[known, column], labels.weight[known, column]
        rows = table.rows(task)[known]
        self._patients, self._patient, ages = len(table.patients), table.patient[rows], table.ages[rows]
        self._groups = {
            name: np.array([patient.sex is sex for patient in table.patients], dtype=bool)[self._patient]
            for name, sex in (("Women", Sex.FEMALE), ("Men", Sex.MALE))
        }
        self._groups |= {name: (low <= ages) & (ages < high) for name, (low, high) in _AGE_GROUPS.items()}

    def ranking(self, risks: Floats) -> Ranking | None:
        """F1 flags as large a share of the samples as were cases in training."""
        if not 0 < self._case.sum() < len(self._case):
            return None
        level = np.unique(-risks[self._known], return_inverse=True)[1]
        resampled = np.array([self._metrics(level, weight) for weight in self._resampled_weights()])
        lows, highs = np.nanquantile(resampled, [0.025, 0.975], axis=0).tolist()
        return Ranking(*map(Estimate, self._metrics(level, self._weight), lows, highs))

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

    def _resampled_weights(self) -> Iterator[Floats]:
        """A patient's samples are much alike, so whole patients are resampled."""
        random = np.random.default_rng(0)
        return (self._weight * random.poisson(size=self._patients)[self._patient] for _ in range(_RESAMPLES))

    def _mean(self, values: Floats) -> float | None:
        return float(np.average(values, weights=self._weight)) if len(values) else None

    def _group(self, name: str, risk: Floats, part: Integers) -> Group:
        weight = np.zeros_like(self._weight)
        weight[part] = self._weight[part]
        auroc = self._metrics(np.unique(-risk, return_inverse=True)[1], weight)[0]
        predicted, observed = (float(np.average(values, weights=weight)) for values in (risk, self._case))
        return Group(
            name,
            len(part),
            int(self._case[part].sum()),
            predicted,
            observed,
            None if np.isnan(auroc) else auroc,
        )

    def _metrics(self, level: Integers, weight: Floats) -> tuple[float, float, float]:
        """AUROC, AUPRC and F1. `level` ranks the distinct risks, the highest first."""
        cases, others = (np.bincount(level, weight * side) for side in (self._case, 1 - self._case))
        if not (cases.any() and others.any()):
            return np.nan, np.nan, np.nan
        found, flagged = cases.cumsum(), (cases + others).cumsum()
        auroc = others @ (found - cases / 2) / (found[-1] * others.sum())
        auprc = cases @ (found / np.maximum(flagged, 1e-12)) / found[-1]
        cut = min(np.searchsorted(flagged, self._base_rate * flagged[-1]), len(flagged) - 1)
        return float(auroc), float(auprc), float(2 * found[cut] / (flagged[cut] + found[-1]))
