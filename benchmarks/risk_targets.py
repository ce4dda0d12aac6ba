"""The default model's scores on three cohorts, each of which must be imported first.

python -m benchmarks.risk_targets physionet2012 DATABASE LABELS.parquet...
python -m benchmarks.risk_targets few-labels DATABASE SHARE LABELS.parquet...
python -m benchmarks.risk_targets timing DATABASE OUTCOME.parquet TRUE_RISK.parquet
python -m benchmarks.risk_targets lifetimes DATABASE
python -m benchmarks.risk_targets incidence DATABASE
"""

import sys
import time
import uuid
from datetime import datetime
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from chronotale.core.progress import silent
from chronotale.core.risk.config import PRETRAINING_EPOCHS, RiskConfig
from chronotale.core.risk.data.code_embeddings import TextEncoder
from chronotale.core.risk.data.cohort import of_split
from chronotale.core.risk.data.samples import FollowUp, Samples
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import find_tasks
from chronotale.core.risk.evaluation.comparison import TABULAR, compare
from chronotale.core.risk.evaluation.holdout import train_and_evaluate
from chronotale.core.risk.metrics import label
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.pretraining import pretrain
from chronotale.core.risk.training.training import prepared
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.risk.experiments import study_of
from chronotale.pipelines.risk.explain import load_predictor
from chronotale.pipelines.risk.train import Experiment, train

AGES = (50, 55, 60, 65, 70)


def rankings(report):
    (scores,) = report.tasks[0].scores
    return {"TALE-EHR": scores.ranking} | scores.baselines


def print_means(found):
    for name in found[0]:
        auroc, auprc = (fmean(split[name][metric].value for split in found) for metric in (0, 1))
        print(f"  {name:26}AUROC {auroc:.3f}, AUPRC {auprc:.3f}", flush=True)


def physionet2012(store, *labels):
    found = []
    for file in map(Path, labels):
        started = time.process_time()
        found.append(rankings(report := train(store, uuid.uuid4().hex, Experiment(labels=file))))
        print(f"{file.stem}, in {(time.process_time() - started) / 60:.1f} minutes. {report.training}")
        print_means(found[-1:])
    print("The mean")
    print_means(found)


def few_labels(store, share, *labels):
    """Each split is pre-trained on all its training stays, and then a new draw of them keep their labels."""
    found, random = [], np.random.default_rng(0)
    for file in map(Path, labels):
        study, _ = study_of(store, Experiment(labels=file), (), silent)
        records, embed = [*of_split(study.cohort, Split.TRAIN), *study.unlabelled], TextEncoder(RiskConfig())
        config, codebook = prepared(records, RiskConfig(), embed)
        pretrained = pretrain(records, codebook, config, PRETRAINING_EPOCHS, Run())
        study.cohort = [
            one for one in study.cohort if one.split is not Split.TRAIN or random.random() < float(share)
        ]
        _, with_it = train_and_evaluate(study, config, embed, Run(), pretrained)
        _, without = train_and_evaluate(study, RiskConfig(pretraining_epochs=0), embed, Run())
        found.append({"TALE-EHR, pre-trained": rankings(with_it)["TALE-EHR"]} | rankings(without))
        print(f"{file.stem}, with {len(of_split(study.cohort, Split.TRAIN))} labels. {with_it.training}")
        print_means(found[-1:])
    print("The mean")
    print_means(found)


def timing(store, outcome, true_risk):
    print_means([rankings(train(store, uuid.uuid4().hex, Experiment(labels=Path(outcome))))])
    truth = (
        pl.read_parquet(outcome).filter(split="held_out").join(pl.read_parquet(true_risk), on="subject_id")
    )
    print(f"  {'The true risks':26}AUROC {roc_auc_score(truth['boolean_value'], truth['true_risk']):.3f}")


def samples_at_ages(lives, task):
    return [
        [
            one
            for one in FollowUp(life).samples(task)
            if one.time in {datetime(life.patient.born.start.year + age, 1, 1) for age in AGES}
        ]
        for life in lives
    ]


def incidence(store):
    """With no model: how much more often the held-out lives have each disease than the others do."""
    sides = [[], []]
    for life in histories(store, all_patients(store)):
        sides[Split.of(life.patient.id) is Split.HELD_OUT].append(life)
    for task in find_tasks(["onset"]):
        others, held_out = (
            label(Samples.of(chain(*samples_at_ages(lives, task))), task.output_days[-1:]).rate[0]
            for lives in sides
        )
        print(f"{task.name:22}held out over the others {held_out / others:.2f}", flush=True)


def lifetimes(store):
    """Held-out patients who are free of the disease at each age, and whose next five years are known."""
    started = time.process_time()
    train(store, name := uuid.uuid4().hex, experiment := Experiment(["onset"]))
    whole, (study, _) = time.process_time() - started, study_of(store, experiment, (), silent)
    tabular = compare(study, study.tasks, [TABULAR], experiment.config, TextEncoder(experiment.config), Run())
    baselines = sum(each.seconds for each in tabular)
    print(f"Training took {whole:.0f} s, {whole / baselines:.1f} times the baselines of `evaluate risk`")
    predictor = load_predictor(store, name)
    people = [person for person in all_patients(store) if Split.of(person.patient.id) is Split.HELD_OUT]
    lives = list(histories(store, people))
    sequences, aurocs, observed, expected = list(map(EventSequence.of, lives)), [], 0, 0
    for task in predictor.tasks:
        samples = samples_at_ages(lives, task)
        answers = predictor.risks(sequences, [{task.name: [one.time for one in own]} for own in samples])
        case, weight = label(Samples.of(chain(*samples)), task.output_days[-1:])
        known = weight[:, 0] > 0
        case, risk = case[known, 0], np.concatenate([each[task.name][:, -1] for each in answers])[known]
        aurocs.append(roc_auc_score(case, risk))
        observed, expected = observed + case.sum(), expected + risk.sum()
        ratio = case.sum() / risk.sum()
        print(f"{task.name:22}AUROC {aurocs[-1]:.3f}, observed/expected {ratio:.2f} ({case.sum():.0f} cases)")
    print(f"{'all nine':22}AUROC {fmean(aurocs):.3f}, observed/expected {observed / expected:.2f}")


if __name__ == "__main__":
    cohorts = {
        "physionet2012": physionet2012,
        "few-labels": few_labels,
        "timing": timing,
        "lifetimes": lifetimes,
        "incidence": incidence,
    }
    if len(sys.argv) < 3 or sys.argv[1] not in cohorts:
        sys.exit(__doc__)
    with Store.open(sys.argv[2]) as opened:
        cohorts[sys.argv[1]](opened, *sys.argv[3:])
