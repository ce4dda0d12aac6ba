"""Trains or pre-trains a risk model on the database's patients, and stores it with its report."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.risk.config import PRETRAINING_EPOCHS, RiskConfig
from chronotale.core.risk.data.code_embeddings import TextEncoder
from chronotale.core.risk.data.sequences import from_seconds
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.study import Study
from chronotale.core.risk.evaluation.holdout import train_and_evaluate
from chronotale.core.risk.report import ModelReport
from chronotale.core.risk.runtime import Run, joined
from chronotale.core.risk.training import pretraining
from chronotale.core.risk.training.pretraining import Pretrained
from chronotale.core.risk.training.training import prepared
from chronotale.db.jobs import running
from chronotale.db.models import SeenPatient, check_new_name, load_model, save_model, seen_patients
from chronotale.db.store import Store
from chronotale.pipelines.common.caches import checkpoints_of
from chronotale.pipelines.common.cohorts import patients_of
from chronotale.pipelines.risk.experiments import Experiment, Members, study_of, unlabelled_study

__all__ = ["Experiment", "pretrain", "train"]


def train(
    store: Store,
    name: str,
    experiment: Experiment,
    *,
    sources: Sequence[str] = (),
    progress: Progress = silent,
) -> ModelReport | None:
    """Nothing is stored until the model is whole, and a run that was killed resumes at its last epoch.

    With no `sources`, it learns from all of them. Under torchrun, only the first process stores and reports.
    """
    check_new_name(store, name)
    pretrained, read_before = _pretrained(store, experiment.start_from)
    if pretrained:
        experiment = replace(experiment, config=experiment.config.continuing(pretrained.config))
    with _job(store, experiment.device, progress) as run:
        study, members = study_of(store, experiment, sources, run.progress)
        if scored := sum(key in read_before and one.split is Split.HELD_OUT for key, one in members.items()):
            study.remarks.append(
                f"The pre-trained model read the whole records of {scored:,} held-out patients, "
                "so the scores may be too good."
            )
        with _checkpoints(store, name, (experiment.config, experiment.start_from), study, run) as folder:
            embed = TextEncoder(experiment.config, run.progress)
            predictor, report = train_and_evaluate(
                study, experiment.config, embed, replace(run, checkpoints=folder), pretrained
            )
            if run.rank:
                return None
            if not predictor.config.pretraining_epochs:
                members = {key: one for key, one in members.items() if one.eligible_for}
            save_model(store, name, report, *predictor.dump(), _seen(members, bool(experiment.labels)))
    return report


def pretrain(
    store: Store,
    name: str,
    config: RiskConfig,
    *,
    sources: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = silent,
) -> ModelReport | None:
    """Reads only the training split, so that later tasks can be scored on the others."""
    check_new_name(store, name)
    if config.network != "tale-ehr":
        raise ChronotaleError(f"A {config.network} model cannot be stored pre-trained. Use the default one.")
    people = [one for one in patients_of(store, sources) if Split.of(one.patient.id) is Split.TRAIN]
    epochs = config.pretraining_epochs or PRETRAINING_EPOCHS
    with _job(store, device, progress) as run:
        study, members = unlabelled_study(store, people, config, run.progress)
        config, codebook = prepared(study.unlabelled, config, TextEncoder(config, run.progress))
        with _checkpoints(store, name, config, study, run) as folder:
            run = replace(run, checkpoints=folder)
            if not (model := pretraining.pretrain(study.unlabelled, codebook, config, epochs, run)):
                raise ChronotaleError("No patient has events at two times, so there is nothing to forecast.")
            if run.rank:
                return None
            report = ModelReport(
                sources=tuple(sorted(study.sources)),
                patients=len(people),
                synthetic_patients=sum(one.patient.synthetic for one in people),
                scored_on=Split.HELD_OUT,
                scored_patients=0,
                folds=0,
                tasks=(),
                left_out={},
                training=f"It is only pre-trained. Teach it a task with “chronotale train --from {name}”.",
            )
            save_model(store, name, report, *model.dump(), _seen(members, with_times=False))
    return report


def _pretrained(store: Store, name: str | None) -> tuple[Pretrained | None, set[int]]:
    """With the keys of the patients that it read."""
    if name is None:
        return None, set()
    model = load_model(store, name)
    if model.report.tasks:
        raise ChronotaleError(f"--from takes a model that `chronotale pretrain` made, and {name} is not one.")
    return Pretrained.load(model.settings, model.weights), seen_patients(store, model)


def _seen(members: Members, with_times: bool) -> Iterator[SeenPatient]:
    for key, patient in members.items():
        yield SeenPatient(key, patient.split, list(map(from_seconds, patient.times)) if with_times else ())


@contextmanager
def _job(store: Store, device: str, progress: Progress) -> Iterator[Run]:
    with (
        joined(device, progress) as run,
        nullcontext() if run.rank else running(store, "train", progress) as job,
    ):
        yield replace(run, progress=job.progress) if job else run


@contextmanager
def _checkpoints(store: Store, name: str, settings: object, study: Study, run: Run) -> Iterator[Path]:
    """A private folder for this very training. Other data or settings get another, and start afresh."""
    digest = study.store.digest.copy()
    digest.update(repr((settings, run.processes)).encode())
    model = hashlib.sha256(f"{name} {run.rank}".encode()).hexdigest()[:16]
    home = checkpoints_of(store) / model
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := home / digest.hexdigest()[:16]).mkdir(exist_ok=True)
    try:
        yield folder
    finally:
        if not any(folder.iterdir()):
            shutil.rmtree(home)
    shutil.rmtree(home, ignore_errors=True)
