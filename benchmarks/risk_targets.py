"""The default model's scores on the two public cohorts, each of which must be imported first.

python -m benchmarks.risk_targets physionet2012 DATABASE LABELS.parquet...
python -m benchmarks.risk_targets lifetimes DATABASE
"""

import sys
import time
import uuid
from datetime import datetime
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.metrics import label
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.risk.explain import load_predictor
from chronotale.pipelines.risk.train import Experiment, train

AGES = (50, 55, 60, 65, 70)


def physionet2012(store, *labels):
    found = []
    for file in labels:
        started = time.monotonic()
        scores = train(store, uuid.uuid4().hex, Experiment(labels=Path(file))).tasks[0].scores[0]
        found.append({"TALE-EHR": scores.ranking} | scores.baselines)
        print(
            f"{Path(file).stem}: {scores.in_words}, in {(time.monotonic() - started) / 60:.1f} minutes",
            flush=True,
        )
    for name in found[0]:
        auroc, auprc = (fmean(split[name][figure].value for split in found) for figure in (0, 1))
        print(f"{name:22}AUROC {auroc:.3f}, AUPRC {auprc:.3f}")


def lifetimes(store):
    """Held-out patients who are free of the disease at each age, and whose next five years are known."""
    train(store, name := uuid.uuid4().hex, Experiment(["onset"]))
    predictor = load_predictor(store, name)
    people = [person for person in all_patients(store) if Split.of(person.patient.id) is Split.HELD_OUT]
    members = {each.patient: CohortPatient.of(each, predictor.tasks) for each in histories(store, people)}
    aurocs, observed, expected = [], 0, 0
    for task in predictor.tasks:
        samples = [
            [
                one
                for one in member.samples[task.name]
                if one.time in {datetime(who.born.start.year + age, 1, 1) for age in AGES}
            ]
            for who, member in members.items()
        ]
        questions = [{task.name: [one.time for one in own]} for own in samples]
        answers = predictor.risks([member.sequence for member in members.values()], questions)
        case, weight = label([one for own in samples for one in own], task.output_days[-1:])
        known = weight[:, 0] > 0
        case, risk = case[known, 0], np.concatenate([each[task.name][:, -1] for each in answers])[known]
        aurocs.append(roc_auc_score(case, risk))
        observed, expected = observed + case.sum(), expected + risk.sum()
        print(f"{task.name:22}AUROC {aurocs[-1]:.3f}, observed/expected {case.sum() / risk.sum():.2f}")
    print(f"{'all nine':22}AUROC {fmean(aurocs):.3f}, observed/expected {observed / expected:.2f}")


if __name__ == "__main__":
    cohorts = {"physionet2012": physionet2012, "lifetimes": lifetimes}
    if len(sys.argv) < 3 or sys.argv[1] not in cohorts:
        sys.exit(__doc__)
    with Store.open(sys.argv[2]) as opened:
        cohorts[sys.argv[1]](opened, *sys.argv[3:])
