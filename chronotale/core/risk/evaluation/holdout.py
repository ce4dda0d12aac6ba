"""Trains a model, scores it on patients that it did not learn from, and writes its report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import FOLDS, CohortPatient, cases, eligible, fold, of_split, thinned
from chronotale.core.risk.data.sequences import Floats, demographics_at
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Vocabulary
from chronotale.core.risk.evaluation.diagnostics import patient_map, time_weights
from chronotale.core.risk.metrics import Evaluator, labels_of
from chronotale.core.risk.models.baselines.tabular import (
    FeatureMatrix,
    baseline_risks,
    by_age_and_sex,
    commonest_codes,
    person_columns,
)
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import PEER_AGES, PEER_SEXES, SMALL_COHORT, ModelReport, TaskReport
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.training import learnable, sample_risks, train_predictor

_SCORED_A_PATIENT = 12  # samples, on average


@dataclass
class HoldoutRisks:
    """Risks for the samples of patients whom their model had not seen, by task name."""

    patients: list[CohortPatient] = field(default_factory=list)
    risks: dict[str, list[Floats]] = field(default_factory=dict)
    baselines: dict[str, list[dict[str, Floats]]] = field(default_factory=dict)

    def add(
        self, predictor: Predictor, cohort: Sequence[CohortPatient], split: Split, run: Run
    ) -> FeatureMatrix:
        """Returns the table of the training split."""
        scored = of_split(cohort, split)
        training, found = baselines_on(
            cohort, predictor.tasks, predictor.codebook.vocabulary, predictor.config, split, run
        )
        self.patients += scored
        for name, risks in sample_risks(predictor, scored).items():
            self.risks.setdefault(name, []).append(risks)
            self.baselines.setdefault(name, []).append(found[name])
        return training

    def baselines_of(self, task: Task) -> dict[str, Floats]:
        parts = [part for part in self.baselines[task.name] if any(map(len, part.values()))]
        names = [name for name in (parts[0] if parts else ()) if all(name in part for part in parts)]
        return {name: np.concatenate([part[name] for part in parts]) for name in names}


def baselines_on(
    cohort: Sequence[CohortPatient],
    tasks: Sequence[Task],
    vocabulary: Vocabulary,
    config: RiskConfig,
    split: Split,
    run: Run,
) -> tuple[FeatureMatrix, dict[str, dict[str, Floats]]]:
    """The training split's table, and each task's baselines at its longest horizon."""
    run.progress("Baselines", 0, len(tasks))
    columns = commonest_codes(of_split(cohort, Split.TRAIN))
    tables = [
        FeatureMatrix(of_split(cohort, each), columns, vocabulary, config)
        for each in (Split.TRAIN, Split.TUNING, split)
    ]
    found = {}
    for task in tasks:
        found[task.name] = baseline_risks(*(table.of(task) for table in tables))
        run.progress("Baselines", len(found), len(tasks))
    return tables[0], found


def scored_split(cohort: Sequence[CohortPatient]) -> Split:
    return Split.HELD_OUT if of_split(cohort, Split.HELD_OUT) else Split.TUNING


def train_and_evaluate(
    cohort: Sequence[CohortPatient],
    asked: Sequence[Task],
    config: RiskConfig,
    embed: Embed,
    run: Run,
    *,
    sources: Sequence[str],
    considered: int,
    own_splits: bool = False,
) -> tuple[Predictor, ModelReport]:
    """A small cohort is cross-validated, unless it came with splits of its own."""
    tasks = learnable(asked, cohort)
    predictor = train_predictor(cohort, tasks, config, embed, run)
    some, split = (
        thinned(cohort, tasks, min(config.samples_a_patient, _SCORED_A_PATIENT), config.seed),
        scored_split(cohort),
    )
    trial = HoldoutRisks()
    training = trial.add(predictor, some, split, run)
    folds = FOLDS if len(cohort) < SMALL_COHORT and not (own_splits and trial.patients) else 0
    if folds:
        trial, quiet = HoldoutRisks(), replace(run, progress=lambda *_: None)
        for number in range(folds):
            run.progress("Cross-validating", number, folds)
            parts = fold(some, number)
            if any(any(patient.samples.values()) for patient in of_split(parts, Split.TRAIN)):
                single = train_predictor(
                    parts, tasks, replace(config, members=1), embed, quiet.part(f"fold-{number}")
                )
                trial.add(single, parts, Split.HELD_OUT, quiet)
        run.progress("Cross-validating", folds, folds)
    reports = []
    for task in tasks:
        risks, baselines = np.concatenate(trial.risks[task.name]), trial.baselines_of(task)
        rates = labels_of(trial.patients if folds else of_split(some, Split.TRAIN), task).rate
        scores = [
            replace(
                Evaluator(trial.patients, task, column, rates[column]).scores(
                    risks[:, column], baselines if column == len(rates) - 1 else {}
                ),
                peers=_peers(training, task, column),
            )
            for column in range(len(rates))
        ]
        reports.append(
            TaskReport(
                name=task.name,
                title=task.title,
                eligible=eligible(cohort, task),
                cases=cases(cohort, task),
                left_out=considered - eligible(cohort, task),
                scores=tuple(scores),
                time_weights=time_weights(predictor, task),
                patient_map=patient_map(predictor, task, of_split(some, split)),
            )
        )
        run.progress("Scoring", len(reports), len(tasks))
    return predictor, ModelReport(
        sources=tuple(sources),
        patients=len(cohort),
        synthetic_patients=sum(patient.synthetic for patient in cohort),
        scored_on=Split.HELD_OUT if folds else split,
        scored_patients=len(trial.patients),
        folds=folds,
        tasks=tuple(reports),
        left_out={task.title: cases(cohort, task) for task in asked if task not in tasks},
    )


def _peers(training: FeatureMatrix, task: Task, column: int) -> dict[str, tuple[float, ...]]:
    risk_of = by_age_and_sex(training.of(task, column))
    ages = np.array(PEER_AGES, dtype=float)
    return {
        sex: tuple(risk_of(person_columns(demographics_at(ages, sex))).round(5).tolist())
        for sex in PEER_SEXES
    }
