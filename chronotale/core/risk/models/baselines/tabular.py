"""The baselines on a table of summaries: age and sex, logistic regression, and LightGBM."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.sequences import DAY, Floats, Integers, seconds, visible
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import LEVELS, Vocabulary
from chronotale.core.risk.metrics import Labels, labels_of
from chronotale.core.risk.report import AGE_AND_SEX, LIGHTGBM, LOGISTIC

_MOST_CODES = 2000
_A_CODE = 7  # columns: how often, how lately, and the first, last, lowest, highest and mean value
_AGE_KNOTS = (np.array([2, 18, 40, 55, 70, 85]) - 55) / 15  # in the units of `EventSequence.demographics`
_PERSON = 6 + len(_AGE_KNOTS)
_STRENGTHS = (0.003, 0.03, 0.3)
_TREES = {
    "objective": "binary",
    "learning_rate": 0.03,
    "num_leaves": 15,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 10,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class TaskRows(NamedTuple):
    """One task's samples at one horizon."""

    x: Any  # sparse
    case: Floats
    weight: Floats

    def known(self) -> "TaskRows":
        return TaskRows(*(part[self.weight > 0] for part in self))


class FeatureMatrix:
    """A row for each time at which any task asks about these patients."""

    def __init__(
        self,
        patients: Sequence[CohortPatient],
        columns: dict[str, int],
        vocabulary: Vocabulary,
        config: RiskConfig,
    ) -> None:
        self._patients = patients
        self._rows: list[dict[Any, int]] = []
        cells: list[tuple[Integers, Any]] = []
        people, count = [np.empty((0, _PERSON))], 0
        for patient in patients:
            times = patient.all_times
            self._rows.append({time: row for row, time in enumerate(times, count)})
            count += len(times)
            asked = np.array(list(map(seconds, times)), dtype=np.int64)
            people.append(person_columns(patient.sequence.demographics(asked)))
            cells += _summaries(patient, asked, columns, vocabulary, config)
        starts = np.cumsum([0, *(len(indices) for indices, _ in cells)])
        indices, values = (
            np.concatenate([np.empty(0, kind), *(cell[n] for cell in cells)])
            for n, kind in enumerate((int, np.float32))
        )
        codes = sparse.csr_matrix((values, indices, starts), shape=(count, _A_CODE * len(columns)))
        self._x = sparse.hstack([sparse.csr_matrix(np.concatenate(people)), codes], "csr", np.float32)
        self._x.eliminate_zeros()

    def of(self, task: Task, horizon: int = -1) -> TaskRows:
        rows = [
            at[time]
            for patient, at in zip(self._patients, self._rows, strict=True)
            for time in patient.times(task)
        ]
        labels: Labels = labels_of(self._patients, task)
        return TaskRows(self._x[rows], labels.case[:, horizon], labels.weight[:, horizon])


def commonest_codes(patients: Sequence[CohortPatient]) -> dict[str, int]:
    counts = Counter(
        key
        for patient in patients
        for key in dict.fromkeys(event_type.key for event_type in patient.sequence.event_types)
    )
    return {key: column for column, (key, _) in enumerate(counts.most_common(_MOST_CODES))}


def person_columns(demographics: Floats) -> Floats:
    age = demographics[:, :1]
    return np.hstack([demographics, age * demographics[:, 2:], np.maximum(age - _AGE_KNOTS, 0)])


def by_age_and_sex(training: TaskRows) -> Callable[[Floats], Floats]:
    """A function of `person_columns`."""
    x, case, weight = training.known()
    if not 0 < case.sum() < len(case):
        return lambda people: np.full(len(people), case.mean() if len(case) else 0.0)
    model = _logistic(TaskRows(x[:, :_PERSON].toarray(), case, weight), 1.0)
    return lambda people: model.predict_proba(people)[:, 1] if len(people) else np.empty(0)


def baseline_risks(training: TaskRows, tuning: TaskRows, scored: TaskRows) -> dict[str, Floats]:
    """LightGBM is left out where its library will not load."""
    risks = {AGE_AND_SEX: by_age_and_sex(training)(scored.x[:, :_PERSON].toarray())}
    training, tuning = training.known(), tuning.known()
    if not (0 < training.case.sum() < len(training.case) and len(scored.case)):
        return risks
    can_tune = 0 < tuning.case.sum() < len(tuning.case)
    models = [_logistic(training, strength) for strength in (_STRENGTHS if can_tune else _STRENGTHS[1:2])]
    if can_tune:
        models.sort(
            key=lambda each: log_loss(tuning.case, each.predict_proba(tuning.x), sample_weight=tuning.weight)
        )
    risks[LOGISTIC] = models[0].predict_proba(scored.x)[:, 1]
    with suppress(ImportError, OSError):
        risks[LIGHTGBM] = _trees(training, tuning if can_tune else None).predict(scored.x)
    return risks


def _logistic(rows: TaskRows, strength: float) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return LogisticRegression(C=strength, max_iter=150).fit(rows.x, rows.case, rows.weight)


def _trees(training: TaskRows, tuning: TaskRows | None) -> Any:
    import lightgbm

    learn, *validation = (
        lightgbm.Dataset(x, case, weight=weight) for x, case, weight in filter(None, [training, tuning])
    )
    stop: Any = [lightgbm.early_stopping(60, verbose=False)] * len(validation)
    return lightgbm.train(_TREES, learn, 1500 if validation else 200, validation, callbacks=stop)


def _summaries(
    patient: CohortPatient,
    times: Integers,
    columns: dict[str, int],
    vocabulary: Vocabulary,
    config: RiskConfig,
) -> Iterator[tuple[Integers, Any]]:
    """For each time, its columns and their values. A value is its rank, from −2 to 2."""
    sequence = patient.sequence
    column = np.array(
        [columns.get(event_type.key, -1) for event_type in sequence.event_types], dtype=np.int64
    )[sequence.type_index]
    levels = vocabulary.levels(sequence)
    rank = np.where(levels < LEVELS, 4 * levels / (LEVELS - 1) - 2, 0)
    unit, longest = config.time_unit_days * DAY, config.longest_gap_days * DAY
    for time in times:
        seen = visible(sequence, time, config.max_events)
        seen = seen[column[seen] >= 0]
        seen = seen[np.argsort(column[seen], kind="stable")]
        codes, first, counts = np.unique(column[seen], return_index=True, return_counts=True)
        values, last = rank[seen], first + counts - 1
        ago = np.clip(time - sequence.happened[seen[last]], 0, longest)
        lately = 1 - np.log1p(ago / unit) / np.log1p(longest / unit)
        lowest, highest, total = (each.reduceat(values, first) for each in (np.minimum, np.maximum, np.add))
        cells = [np.log1p(counts), 2 * lately, values[first], values[last], lowest, highest, total / counts]
        yield (
            (_A_CODE * codes[:, None] + np.arange(_A_CODE)).ravel(),
            np.stack(cells, 1, dtype=np.float32).ravel(),
        )
