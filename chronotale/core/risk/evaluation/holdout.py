"""Trains a model, scores it on patients that it did not learn from, and writes its report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import (
    FOLDS,
    CohortPatient,
    SampleTable,
    cases,
    eligible,
    fold,
    of_split,
    thinned,
)
from chronotale.core.risk.data.sequences import YEAR, Floats, demographics_at
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.study import Study
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.evaluation.diagnostics import main_causes, patient_map
from chronotale.core.risk.metrics import Evaluator, labels_of
from chronotale.core.risk.models.baselines.tabular import (
    Baselines,
    FeatureMatrix,
    by_age_and_sex,
    person_columns,
)
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import PEER_AGES, PEER_SEXES, SMALL_COHORT, ModelReport, Scores, TaskReport
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.pretraining import Pretrained
from chronotale.core.risk.training.training import learnable, train_predictor

_CHOSEN = ("regularisation", "pretrained_weights")  # the folds follow the stored model in these
_SCORED_A_PATIENT = 12  # samples, on average
_MOST_SAMPLES = (
    600_000  # in all splits. A large cohort is thinned further, to two samples a patient at least.
)


@dataclass(frozen=True, slots=True)
class HoldoutRisks:
    """Risks for the samples of patients whom their model had not seen, by task name."""

    samples: SampleTable
    risks: dict[str, Floats]
    baselines: dict[str, dict[str, Floats]]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> "HoldoutRisks":
        """A baseline stays only if every part has it."""
        patients = [patient for part in parts for patient in part.samples.patients]
        return HoldoutRisks(
            SampleTable.of(patients, patients[0].store),
            {task: np.concatenate([part.risks[task] for part in parts]) for task in parts[0].risks},
            {
                task: {
                    name: np.concatenate([part.baselines[task][name] for part in parts])
                    for name in names
                    if all(name in part.baselines[task] for part in parts)
                }
                for task, names in parts[0].baselines.items()
            },
        )

    def scores(self, task: Task, base_rates: Floats) -> list[Scores]:
        return [
            Evaluator(self.samples, task, column, rate).scores(
                self.risks[task.name][:, column],
                self.baselines[task.name] if column == len(base_rates) - 1 else {},
            )
            for column, rate in enumerate(base_rates)
        ]


def scored_split(cohort: Sequence[CohortPatient]) -> Split:
    return Split.HELD_OUT if of_split(cohort, Split.HELD_OUT) else Split.TUNING


def train_and_evaluate(
    study: Study, config: RiskConfig, embed: Embed, run: Run, pretrained: Pretrained | None = None
) -> tuple[Predictor, ModelReport]:
    """A small cohort is cross-validated, unless it came with splits of its own."""
    cohort = study.cohort
    tasks, split = learnable(study.tasks, cohort), scored_split(cohort)
    predictor = train_predictor(
        cohort, tasks, config, embed, run, unlabelled=study.unlabelled, pretrained=pretrained
    )
    some = thinned(
        cohort, min(config.samples_a_patient, _SCORED_A_PATIENT, max(2, _MOST_SAMPLES / len(cohort)))
    )
    run.progress("Baselines", 0, 1)
    own, training = _held_out(predictor, some, split)
    run.progress("Baselines", 1, 1)
    folds = None
    if len(cohort) < SMALL_COHORT and not (study.own_splits and own.samples.patients):
        single = replace(config, members=1, **{name: getattr(predictor.config, name) for name in _CHOSEN})
        folds = _cross_validated(study, some, tasks, single, embed, run, pretrained)
    ages = training.samples.ages[~np.isnan(training.samples.ages)]
    causes = main_causes(predictor, float(np.quantile(ages, 0.75)) if len(ages) else np.nan)
    trained_ages, reports = _age_range(of_split(cohort, Split.TRAIN)), []
    for task in tasks:
        own_scores = own.scores(task, labels_of(training.samples, task).rate)
        scores = folds.scores(task, labels_of(folds.samples, task).rate) if folds else own_scores
        reports.append(
            TaskReport(
                name=task.name,
                title=task.title,
                eligible=eligible(cohort, task),
                cases=cases(cohort, task),
                deaths=sum(task.name in one.died_before for one in cohort) if task.horizons_days else None,
                left_out=study.left_out[task.name].total(),
                left_out_because={str(why): count for why, count in study.left_out[task.name].most_common()},
                ages=trained_ages,
                scores=tuple(replace(one, peers=_peers(training, task, at)) for at, one in enumerate(scores)),
                own_scores=tuple(own_scores) if folds else (),
                causes=causes[task.name][0],
                time_weights=causes[task.name][1],
                patient_map=patient_map(predictor, task, own.samples),
            )
        )
        run.progress("Scoring", len(reports), len(tasks))
    return predictor, ModelReport(
        sources=tuple(sorted(study.sources)),
        patients=len(cohort),
        synthetic_patients=sum(patient.synthetic for patient in cohort),
        scored_on=Split.HELD_OUT if folds else split,
        scored_patients=len((folds or own).samples.patients),
        folds=FOLDS if folds else 0,
        tasks=tuple(reports),
        left_out={task.title: cases(cohort, task) for task in study.tasks if task not in tasks},
        training=_training_in_words(predictor.config, study, pretrained, len(training.samples.patients)),
        remarks=tuple(study.remarks),
    )


def _held_out(
    predictor: Predictor, cohort: Sequence[CohortPatient], split: Split
) -> tuple[HoldoutRisks, FeatureMatrix]:
    """With the baselines' table of the training split."""
    samples = SampleTable.of(of_split(cohort, split), cohort[0].store)
    baselines = Baselines(cohort, predictor.tasks, predictor.codebook.vocabulary, predictor.config)
    return HoldoutRisks(
        samples, predictor.sample_risks(samples), baselines.risks(samples)
    ), baselines.training


def _cross_validated(
    study: Study,
    cohort: Sequence[CohortPatient],
    tasks: Sequence[Task],
    config: RiskConfig,
    embed: Embed,
    run: Run,
    pretrained: Pretrained | None,
) -> HoldoutRisks:
    parts, quiet = [], replace(run, progress=lambda *_: None)
    for number in range(FOLDS):
        run.progress("Cross-validating", number, FOLDS)
        resplit, part = fold(cohort, number), quiet.part(f"fold-{number}")
        if of_split(resplit, Split.TRAIN) and of_split(resplit, Split.HELD_OUT):
            predictor = train_predictor(
                resplit, tasks, config, embed, part, unlabelled=study.unlabelled, pretrained=pretrained
            )
            parts.append(_held_out(predictor, resplit, Split.HELD_OUT)[0])
    run.progress("Cross-validating", FOLDS, FOLDS)
    return HoldoutRisks.joined(parts)


def _age_range(training: Sequence[CohortPatient]) -> tuple[float, float] | None:
    """In years, at any task's samples. A date of birth that comes after a sample is a mistake."""
    ends = (patient.times[[0, -1]] - patient.born for patient in training if patient.born is not None)
    ages = np.fromiter((age for pair in ends for age in pair), float).clip(min=0) / YEAR
    return (round(float(ages.min()), 3), round(float(ages.max()), 3)) if len(ages) else None


def _peers(training: FeatureMatrix, task: Task, column: int) -> dict[str, tuple[float, ...]]:
    risk_of = by_age_and_sex(training.of(task, column))
    ages = np.array(PEER_AGES, dtype=float)
    return {
        sex: tuple(risk_of(person_columns(demographics_at(ages, sex))).round(5).tolist())
        for sex in PEER_SEXES
    }


def _training_in_words(config: RiskConfig, study: Study, pretrained: Pretrained | None, tabled: int) -> str:
    trained = len(of_split(study.cohort, Split.TRAIN))
    way = "the lasso" if config.regularisation == "lasso" else "dropout"
    sentences = [f"Its main network is regularised by {way}."]
    if pretrained:
        sentences.append("Started from a pre-trained model.")
    elif config.pretraining_epochs:
        sentences.append(f"Pre-trained on {trained + len(study.unlabelled):,} patients.")
    if config.pretrained_weights == "frozen":
        sentences.append("In the main network the pre-trained weights stayed frozen.")
    elif config.pretrained_weights == "unused":
        sentences.append("The pre-trained weights did not help on the tuning split, and were not used.")
    if config.notes:
        sentences.append("It reads the events in notes too.")
    if tabled < trained:
        sentences.append(f"The baselines learned from {tabled:,} of the {trained:,} training patients.")
    return " ".join(sentences)
