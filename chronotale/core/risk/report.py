"""A model's stored report, and the warnings that are shown with its risks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from chronotale.core.risk.data.splits import Split

SMALL_COHORT = 1000  # patients
FEW_CASES = 50  # patients, for one task
FEWEST_CASES = 10
_AGE_MARGIN_YEARS = 2
MOSTLY = 0.5  # of a patient's events
AGE_AND_SEX, LOGISTIC, LIGHTGBM = "Age and sex", "Logistic regression", "LightGBM"
_UNITS = {"year": 365.25, "month": 30.44, "week": 7, "day": 1, "hour": 1 / 24}
LONGEST_FADING_DAYS = 8 * 365  # few records are long enough to show a slower decay
PEER_AGES, PEER_SEXES = tuple(range(0, 105, 5)), ("female", "male")


class Estimate(NamedTuple):
    """With its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f}–{self.high:.3f})"


class Ranking(NamedTuple):
    auroc: Estimate
    auprc: Estimate
    f1: Estimate


class Group(NamedTuple):
    name: str
    samples: int
    cases: int
    predicted: float
    observed: float
    auroc: float | None


class TimeWeights(NamedTuple):
    days: tuple[float, ...]
    curves: tuple[tuple[float, ...], ...]  # one for each query
    effects: tuple[float, ...] = ()  # how much is left of what the task's main causes add to its log hazard

    @property
    def counts_for(self) -> str | None:
        """Such as "counts for about 3 months". An old model has only its queries to tell by."""
        curve = self.effects or [sum(weights) for weights in zip(*self.curves, strict=True)]
        return counts_for(half_life(self.days, curve)) if curve else None


class Fading(NamedTuple):
    """What one event does to a risk, in a record that holds nothing else."""

    key: str  # an `EventType`'s
    description: str
    ratio: float  # of the hazards with and without it, just after it
    half_life_days: float | None  # when the logarithm of that has halved, if it does within a record

    @property
    def counts_for(self) -> str:
        return counts_for(self.half_life_days)


class MapPoint(NamedTuple):
    x: float
    y: float
    is_case: bool


@dataclass(frozen=True, slots=True)
class Calibration:
    """logit(risk) becomes slope · logit(risk) + shift, and a shift for the age. The slope is positive."""

    slope: float = 1.0
    shift: float = 0.0
    age_shifts: tuple[float, ...] = ()  # at ages 0, 10, 20 and so on, with straight lines between them


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    """On patients that the model did not learn from. A score is None where there were too few of them."""

    horizon_days: int | None  # None for labels from a file
    samples: int  # whose label is known
    cases: int
    censored: int
    base_rate: float | None
    mean_risk: float | None
    ranking: Ranking | None
    brier: float | None
    base_rate_brier: float | None  # of giving everyone the training split's rate
    baselines: dict[str, Ranking]  # at a task's longest horizon only
    calibration: tuple[Group, ...]  # by predicted risk
    groups: tuple[Group, ...]  # by sex and by age
    peers: dict[str, tuple[float, ...]] = field(default_factory=dict)  # by sex, the risk at each of PEER_AGES

    @property
    def beats_base_rate(self) -> bool | None:
        if self.ranking is None or self.brier is None or self.base_rate_brier is None:
            return None
        return self.ranking.auroc.value > 0.5 and self.brier < self.base_rate_brier

    @property
    def in_words(self) -> str:
        found = self.ranking
        score = f"AUROC {found.auroc.value:.3f}, AUPRC {found.auprc.value:.3f}" if found else "no score"
        return f"{score} ({self.cases:,} of {self.samples:,} samples were cases)"


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskReport:
    name: str
    title: str
    eligible: int  # patients with a sample, in all splits
    cases: int  # of those, the ones with the outcome within the longest horizon of a sample
    left_out: int  # patients with no sample: they had the disease already, had died, or had no such time
    scores: tuple[Scores, ...]  # one for each horizon
    time_weights: TimeWeights
    patient_map: tuple[MapPoint, ...]
    left_out_because: dict[str, int] = field(default_factory=dict)
    deaths: int | None = None  # eligible patients who died within a sample's longest horizon, with no outcome
    ages: tuple[float, float] | None = None  # the least and greatest, in years, of the training samples
    causes: tuple[Fading, ...] = ()  # the codes that raise the risk most, the most important first
    # Under cross-validation `scores` are the fold models'. These are the stored model's own.
    own_scores: tuple[Scores, ...] = ()

    @property
    def counts(self) -> str:
        """Such as "90 eligible, 12 cases, 3 deaths, 10 left out (7 had the disease already, 3 had died)"."""
        deaths = "" if self.deaths is None else f"{_counted(self.deaths, 'death')}, "
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out_because.items())
        left_out = f"{self.left_out:,} left out" + f" ({reasons})" * bool(reasons)
        return f"{self.eligible:,} eligible, {self.cases:,} cases, {deaths}{left_out}"

    def refusal(self, age: float) -> str | None:
        """Why the model gives no risk at this age in years, if it does not. An unknown age is NaN."""
        if self.ages is None:
            return None
        youngest, oldest = self.ages
        margin = min(_AGE_MARGIN_YEARS, max((oldest - youngest) / 4, oldest / 10))
        if age < youngest - margin or age > oldest + margin:
            span = f"{_age_in_words(youngest).removesuffix(' years')} to {_age_in_words(oldest)}"
            return (
                f"The model learned from patients aged {span}, so it gives no risk at {_age_in_words(age)}."
            )
        return None

    @property
    def horizons_days(self) -> tuple[int | None, ...]:
        return tuple(scores.horizon_days for scores in self.scores)

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.cases < FEW_CASES:
            warnings.append(f"{self.title} has only {self.cases} cases, so its risks and scores are rough.")
        for verdict, words in (
            (False, "the model does not beat the base rate."),
            (None, "too few patients were left to score on, so the model may not beat the base rate."),
        ):
            if scores := [one for one in self.scores if one.beats_base_rate is verdict]:
                warnings.append(f"{self.within(*scores)}: {words}")
        return warnings

    def within(self, *scores: Scores) -> str:
        """Such as "Heart failure within 1 year or 3 years"."""
        horizons = [_horizon_in_words(one.horizon_days) for one in scores if one.horizon_days]
        return f"{self.title} within {' or '.join(horizons)}" if horizons else self.title


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelReport:
    sources: tuple[str, ...]
    patients: int
    synthetic_patients: int
    scored_on: Split
    scored_patients: int
    folds: int  # of cross-validation, or 0
    tasks: tuple[TaskReport, ...]
    left_out: dict[str, int]  # the cases of each task that had too few, by title
    training: str = ""  # what was chosen on the tuning split, and how the model was pre-trained, in words
    remarks: tuple[str, ...] = ()  # further warnings about the cohort

    @property
    def cohort(self) -> str:
        kind = "synthetic patients" if self.synthetic_patients == self.patients else "patients"
        return f"{self.patients:,} {kind} from {', '.join(self.sources)}"

    @property
    def in_words(self) -> str:
        if not self.tasks:
            return f"A cohort of {self.cohort}. {self.training}"
        lines = [f"A cohort of {self.cohort}. Scored on {self.scored_by}:"]
        lines += [f"  {task.within(one)}: {one.in_words}" for task in self.tasks for one in task.scores]
        lines += ["Patients:", *(f"  {task.title}: {task.counts}" for task in self.tasks), self.training]
        return "\n".join(filter(None, lines))

    @property
    def scored_by(self) -> str:
        if self.folds:
            return f"all of them by {self.folds}-fold cross-validation"
        return f"the {self.scored_patients:,} patients of its {self.scored_on.replace('_', '-')} split"

    @property
    def cohort_warnings(self) -> list[str]:
        """Those that hold for every task."""
        warnings = []
        if self.patients < SMALL_COHORT:
            warnings.append(
                f"Trained on a small cohort of {self.patients} patients. Its risks and scores are unreliable."
            )
        if self.synthetic_patients:
            extent = "on" if self.synthetic_patients == self.patients else "in part on"
            warnings.append(f"Trained {extent} synthetic patients. Its risks say nothing about real ones.")
        if self.scored_on is Split.TUNING:
            warnings.append("No patient was held out. The scores are the tuning split's, and so too good.")
        return [*warnings, *self.remarks]

    @property
    def warnings(self) -> list[str]:
        warnings = self.cohort_warnings + [warning for task in self.tasks for warning in task.warnings]
        if self.left_out:
            warnings.append(f"Left out for too few cases: {cases_in_words(self.left_out)}.")
        return warnings


def unknown_code_warnings(unknown_share: float) -> list[str]:
    if unknown_share <= MOSTLY:
        return []
    return [
        f"Mostly unknown codes: {unknown_share:.0%} of the events have codes that the model was not "
        "trained on, and reads by their descriptions alone."
    ]


def half_life(days: Sequence[float], curve: Sequence[float]) -> float | None:
    """When the curve has come down to half of its first value, if it does."""
    if not curve[0]:
        return None
    left = [value / curve[0] for value in curve]
    for (earlier, above), (later, below) in pairwise(zip(days, left, strict=True)):
        if below <= 0.5:
            return round(earlier * math.pow(later / earlier, (above - 0.5) / (above - below)), 3)
    return None


def counts_for(half_life_days: float | None) -> str:
    if half_life_days is None or half_life_days > LONGEST_FADING_DAYS:
        return "does not fade"
    return f"counts for about {rough_length(half_life_days)}"


def rough_length(days: float) -> str:
    """In the largest unit of which there are about two, such as "3 months"."""
    unit = next((unit for unit, length in _UNITS.items() if days >= 1.75 * length), "hour")
    return _counted(max(1, round(days / _UNITS[unit])), unit)


def _age_in_words(years: float) -> str:
    """In completed years, months or days."""
    days = max(0, years * _UNITS["year"])
    unit = next((unit for unit in ("year", "month") if days >= 2 * _UNITS[unit]), "day")
    return _counted(math.floor(days / _UNITS[unit]), unit)


def _counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def cases_in_words(cases: dict[str, int]) -> str:
    return ", ".join(f"{title} ({count})" for title, count in cases.items())


def _horizon_in_words(days: int) -> str:
    years = round(days / 365.25)
    return _counted(years, "year") if abs(days - years * 365.25) < 1 else _counted(days, "day")
