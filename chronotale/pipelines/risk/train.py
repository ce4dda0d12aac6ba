"""Trains a risk model on the database's patients, scores it and stores it."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from chronotale.core.progress import Progress, silent
from chronotale.core.risk.data.code_embeddings import TextEncoder
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.evaluation.holdout import train_and_evaluate
from chronotale.core.risk.report import ModelReport
from chronotale.core.risk.runtime import Run, joined
from chronotale.db.jobs import running
from chronotale.db.models import SeenPatient, check_new_name, save_model
from chronotale.db.store import Store
from chronotale.pipelines.common.caches import checkpoints_of
from chronotale.pipelines.risk.experiments import Experiment, Study

__all__ = ["Experiment", "train"]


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
    with (
        joined(experiment.device, progress) as run,
        nullcontext() if run.rank else running(store, "train", progress) as job,
    ):
        run = replace(run, progress=job.progress) if job else run
        study = Study.of(store, experiment, sources, run.progress)
        patients = list(study.cohort.values())
        with _checkpoints(store, name, experiment, patients, run) as folder:
            predictor, report = train_and_evaluate(
                patients,
                study.tasks,
                experiment.config,
                TextEncoder(experiment.config.encoder, run.progress),
                replace(run, checkpoints=folder),
                sources=sorted({person.source for person in study.cohort}),
                considered=study.considered,
                own_splits=study.own_splits,
            )
            if run.rank:
                return None
            seen = {
                person.key: SeenPatient(patient.split, patient.all_times if experiment.labels else ())
                for person, patient in study.cohort.items()
            }
            save_model(store, name, report, *predictor.dump(), seen)
    return report


@contextmanager
def _checkpoints(
    store: Store, name: str, experiment: Experiment, patients: Sequence[CohortPatient], run: Run
) -> Iterator[Path]:
    """A private folder for this very training. Other data or settings get another, and start afresh."""
    digest = hashlib.sha256(repr((experiment.config, run.processes)).encode())
    for patient in patients:
        sequence = patient.sequence
        digest.update(
            repr((patient.split, patient.samples, sequence.sex, sequence.born, sequence.event_types)).encode()
        )
        for array in (sequence.type_index, sequence.value, sequence.happened, sequence.known):
            digest.update(array.tobytes())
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
