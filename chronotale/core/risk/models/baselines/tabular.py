"""The baselines on a table of summaries: age and sex, logistic regression, and LightGBM."""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.cohort import CohortPatient, SampleTable, at_most, of_split
from chronotale.core.risk.data.sequences import DAY, EventSequence, Floats, Integers, visible
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import LEVELS, Vocabulary
from chronotale.core.risk.metrics import labels_of
from chronotale.core.risk.report import AGE_AND_SEX, LIGHTGBM, LOGISTIC

_MOST_CODES = 2000
_MOST_CELLS = 2**23  # that are not zero, in one table. Both libraries need their whole table in memory.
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

    @property
    def has_both(self) -> bool:
        """Cases and others."""
        return bool(0 < self.case.sum() < len(self.case))


Model = Callable[[Any], Floats]


class FeatureMatrix:
    """A sparse row for each row of `samples`, which covers the first of `patients` that fit."""

    def __init__(self, patients: Sequence[CohortPatient], vocabulary: Vocabulary, config: RiskConfig) -> None:
        columns = {key: column for column, key in enumerate(vocabulary.commonest(_MOST_CODES))}
        blocks, cells = [], 0
        for patient in patients:
            blocks.append(_rows(patient.sequence, patient.times, columns, vocabulary, config))
            if (cells := cells + blocks[-1].nnz) > _MOST_CELLS:
                break
        self.samples = SampleTable.of(patients[: len(blocks)], patients[0].store)
        self.x = sparse.vstack(blocks, "csr")

    def of(self, task: Task, horizon: int = -1) -> TaskRows:
        case, weight = labels_of(self.samples, task)
        return TaskRows(self.x[self.samples.rows(task)], case[:, horizon], weight[:, horizon])


class Baselines:
    """Fitted to each task at its longest horizon, on as many of the training patients as a table holds."""

    def __init__(
        self,
        cohort: Sequence[CohortPatient],
        tasks: Sequence[Task],
        vocabulary: Vocabulary,
        config: RiskConfig,
    ) -> None:
        self._tasks, self._vocabulary, self._config = tasks, vocabulary, config
        self.seconds: dict[str, float] = defaultdict(float)  # by baseline, with the tables that it needs
        training, tuning = (
            at_most(of_split(cohort, each), len(cohort)) for each in (Split.TRAIN, Split.TUNING)
        )
        with self._timed(LOGISTIC, LIGHTGBM):
            self.training = FeatureMatrix(training, vocabulary, config)
            checks = FeatureMatrix(tuning, vocabulary, config) if tuning else None
        self._models = {
            task.name: self._fitted(self.training.of(task), checks.of(task) if checks else None)
            for task in tasks
        }

    def risks(self, samples: SampleTable) -> dict[str, dict[str, Floats]]:
        """By task and by baseline, a risk for each sample. The table is made a part at a time."""
        parts = {task: {name: [np.empty(0)] for name in models} for task, models in self._models.items()}
        patients = samples.patients
        while patients:
            with self._timed(LOGISTIC, LIGHTGBM):
                table = FeatureMatrix(patients, self._vocabulary, self._config)
            patients = patients[len(table.samples.patients) :]
            for task in self._tasks:
                x = table.x[table.samples.rows(task)]
                for name, model in self._models[task.name].items() if x.shape[0] else ():
                    with self._timed(name):
                        parts[task.name][name].append(model(x))
        return {task: {name: np.concatenate(own[name]) for name in own} for task, own in parts.items()}

    def _fitted(self, training: TaskRows, tuning: TaskRows | None) -> dict[str, Model]:
        """LightGBM is left out where its library will not load."""
        with self._timed(AGE_AND_SEX):
            risk_of = by_age_and_sex(training)
        models: dict[str, Model] = {AGE_AND_SEX: lambda x: risk_of(x[:, :_PERSON].toarray())}
        training, tuning = training.known(), tuning.known() if tuning and tuning.known().has_both else None
        if training.has_both:
            with self._timed(LOGISTIC):
                models[LOGISTIC] = _tuned_logistic(training, tuning)
            with suppress(ImportError, OSError), self._timed(LIGHTGBM):
                models[LIGHTGBM] = _trees(training, tuning).predict
        return models

    @contextmanager
    def _timed(self, *names: str) -> Iterator[None]:
        """Several baselines share the time equally."""
        started = time.monotonic()
        yield
        for name in names:
            self.seconds[name] += (time.monotonic() - started) / len(names)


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


def _tuned_logistic(training: TaskRows, tuning: TaskRows | None) -> Model:
    models = [_logistic(training, strength) for strength in (_STRENGTHS if tuning else _STRENGTHS[1:2])]
    if tuning:
        models.sort(
            key=lambda each: log_loss(tuning.case, each.predict_proba(tuning.x), sample_weight=tuning.weight)
        )
    return lambda x: models[0].predict_proba(x)[:, 1]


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


def _rows(
    sequence: EventSequence,
    times: Integers,
    columns: dict[str, int],
    vocabulary: Vocabulary,
    config: RiskConfig,
) -> Any:
    """A sparse row for each time. A value is its rank, from −2 to 2."""
    column = np.array(
        [columns.get(event_type.key, -1) for event_type in sequence.event_types], dtype=np.int64
    )[sequence.type_index]
    levels = vocabulary.levels(sequence)
    rank = np.where(levels < LEVELS, 4 * levels / (LEVELS - 1) - 2, 0)
    unit, longest = config.time_unit_days * DAY, config.longest_gap_days * DAY
    indices, cells, starts = [np.empty(0, np.int64)], [np.empty(0)], [0]
    for asked, person in zip(times, person_columns(sequence.demographics(times)), strict=True):
        seen = visible(sequence, asked, config.max_events)
        seen = seen[column[seen] >= 0]
        seen = seen[np.argsort(column[seen], kind="stable")]
        codes, first, counts = np.unique(column[seen], return_index=True, return_counts=True)
        values, last = rank[seen], first + counts - 1
        ago = np.clip(asked - sequence.happened[seen[last]], 0, longest)
        lately = 1 - np.log1p(ago / unit) / np.log1p(longest / unit)
        lowest, highest, total = (each.reduceat(values, first) for each in (np.minimum, np.maximum, np.add))
        own = [np.log1p(counts), 2 * lately, values[first], values[last], lowest, highest, total / counts]
        indices += [np.arange(_PERSON), (_PERSON + _A_CODE * codes[:, None] + np.arange(_A_CODE)).ravel()]
        cells += [person, np.stack(own, 1).ravel()]
        starts.append(starts[-1] + _PERSON + _A_CODE * len(codes))
    data, index = np.concatenate(cells, dtype=np.float32), np.concatenate(indices)
    kept = data != 0
    return sparse.csr_matrix(
        (data[kept], index[kept], np.concatenate([[0], kept.cumsum()])[starts]),
        shape=(len(times), _PERSON + _A_CODE * len(columns)),
    )
