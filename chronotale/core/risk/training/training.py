"""Trains a calibrated ensemble on a cohort: pre-training, fine-tuning, then calibration."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed, random_embeddings
from chronotale.core.risk.data.cohort import CohortPatient, cases, eligible, of_split, thinned
from chronotale.core.risk.data.sequences import DAY, Floats, seconds
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.metrics import fit_calibration, labels_of
from chronotale.core.risk.models.baselines.cehr_bert import CehrBert
from chronotale.core.risk.models.factory import new_network
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.predictor import Predictor, outputs_for
from chronotale.core.risk.report import FEWEST_CASES, Calibration, cases_in_words
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.finetuning import finetune, task_examples
from chronotale.core.risk.training.loop import optimise
from chronotale.core.risk.training.pretraining import pretrain, visit_examples


def learnable(tasks: Sequence[Task], cohort: Sequence[CohortPatient]) -> tuple[Task, ...]:
    """Those with enough cases, of which there must be one."""
    training = of_split(cohort, Split.TRAIN)
    if enough := [task for task in tasks if cases(cohort, task) >= FEWEST_CASES and cases(training, task)]:
        return tuple(enough)
    counts = cases_in_words({task.title: cases(cohort, task) for task in tasks})
    raise ChronotaleError(
        f"Too few cases to learn from among {len(cohort):,} patients: {counts}.\n"
        f"A task needs {FEWEST_CASES} patients with its outcome. Import more, or choose another task."
    )


def prepared(
    cohort: Sequence[CohortPatient], config: RiskConfig, embed: Embed
) -> tuple[RiskConfig, Codebook]:
    """The vocabulary, the value bins and every scale come from the training split alone."""
    training = of_split(cohort, Split.TRAIN)
    vocabulary = Vocabulary.of(patient.sequence for patient in training)
    if not vocabulary.descriptions:
        raise ChronotaleError("The patients to train on have no coded events. Import their codes first.")
    embed = random_embeddings if config.embeddings == "random" else embed
    codebook = Codebook(vocabulary, embed(list(vocabulary.descriptions.values())), embed)
    codebook.admit([patient.sequence for patient in of_split(cohort, Split.TUNING)])
    usual_codes = max(1.0, float(np.mean([len(patient.sequence.event_types) for patient in training])))
    return config.fitted(_longest_gap_days(training), usual_codes), codebook


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def train_predictor(
    cohort: Sequence[CohortPatient], tasks: Sequence[Task], config: RiskConfig, embed: Embed, run: Run
) -> Predictor:
    """Learns from the training split, and stops and calibrates on the tuning split."""
    config, codebook = prepared(cohort, config, embed)
    training = of_split(cohort, Split.TRAIN)
    tuning = thinned(of_split(cohort, Split.TUNING), tasks, config.samples_a_patient, config.seed)
    validation = task_examples(tuning, tasks, codebook, config, run)
    visits = (
        visit_examples([m.sequence for m in training], codebook, config, run)
        if config.pretraining_epochs
        else None
    )
    networks, examples = [], None
    for number in range(config.members):
        own, part = (
            replace(config, seed=config.seed * config.members + number),
            run.part(str(number), number, config.members),
        )
        some = thinned(training, tasks, config.samples_a_patient, own.seed)
        if examples is None or some is not training:  # each network draws its own samples
            examples = task_examples(some, tasks, codebook, own, run)
        with seeded(own.seed):
            network = new_network(config, codebook, outputs_for(tasks)).to(run.device)
            if isinstance(network, TaleEhr) and visits:
                pretrain(network, visits, len(codebook.embeddings), own, part)
            elif isinstance(network, CehrBert):
                rates, epochs = network.rates(config), config.pretraining_epochs
                optimise(
                    rates, network.masked_word_loss, examples, own, part, stage="Pre-training", epochs=epochs
                )
            finetune(network, examples, validation, tasks, own, part)
        networks.append(network)
    raw = Predictor(config, tuple(tasks), codebook, networks, {task.name: Calibration() for task in tasks})
    risks = sample_risks(raw, tuning)
    calibration = {
        t.name: fit_calibration(risks[t.name], labels_of(tuning, t), eligible(tuning, t)) for t in tasks
    }
    return replace(raw, calibration=calibration)


def sample_risks(predictor: Predictor, patients: Sequence[CohortPatient]) -> dict[str, Floats]:
    """For each task, a row for each of the patients' samples."""
    questions = [{task.name: patient.times(task) for task in predictor.tasks} for patient in patients]
    answers = predictor.risks([patient.sequence for patient in patients], questions)
    return {
        task.name: np.concatenate([np.empty((0, len(task.reaches))), *(its[task.name] for its in answers)])
        for task in predictor.tasks
    }


def _longest_gap_days(patients: Sequence[CohortPatient]) -> float:
    """From a first dated event to a last question. A stray date, in one record of a hundred, is ignored."""
    gaps = [3600]
    for patient in patients:
        dated = patient.sequence.happened[patient.sequence.happened > 0]
        if len(dated):
            last = seconds(patient.all_times[-1]) if any(patient.samples.values()) else dated.max()
            gaps.append(max(last - dated.min(), gaps[0]))
    return float(np.quantile(gaps, 0.99) / DAY)
