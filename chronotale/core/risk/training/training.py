"""Trains a calibrated ensemble on a cohort: pre-training, fine-tuning, then calibration."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed, TextEncoder, random_embeddings
from chronotale.core.risk.data.cohort import (
    CohortPatient,
    SampleTable,
    at_most,
    cases,
    eligible,
    of_split,
    thinned,
)
from chronotale.core.risk.data.sequences import DAY
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.metrics import Labels, calibration_slope, calibration_with, labels_of
from chronotale.core.risk.models.baselines.cehr_bert import CehrBert
from chronotale.core.risk.models.factory import network_for
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.models.network import Network
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import FEWEST_CASES, Calibration, cases_in_words
from chronotale.core.risk.runtime import Run, seeded
from chronotale.core.risk.training.finetuning import FineTuning
from chronotale.core.risk.training.loop import optimise
from chronotale.core.risk.training.pretraining import Pretrained, pretrain

_MOST_TUNING = 10_000  # patients. More would change no choice.
_TUNING_SAMPLES_A_PATIENT = 8
_PATIENTS_FOR_VALUES = 500
_CLOSE = 0.4  # times the root of a tuning loss is about as much as another seed changes it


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
    training: Sequence[CohortPatient], config: RiskConfig, embed: Embed
) -> tuple[RiskConfig, Codebook]:
    """The vocabulary, the value bins and every scale, which must come from the training patients alone."""
    vocabulary = Vocabulary.of(patient.sequence for patient in training)
    if not vocabulary.descriptions:
        raise ChronotaleError("The patients to train on have no coded events. Import their codes first.")
    embed = random_embeddings if config.embeddings == "random" else embed
    codebook = Codebook(vocabulary, embed(list(vocabulary.descriptions.values())), embed)
    config = config.widened() if _mostly_values(training) else config
    config = replace(
        config.fitted(_longest_gap_days(training), max(1.0, sum(vocabulary.prevalence.values()))),
        value_terms=config.value_terms if vocabulary.bins else 0,
        encoder_revision=embed.revision if isinstance(embed, TextEncoder) else "",
    )
    return config, codebook


def train_predictor(
    cohort: Sequence[CohortPatient],
    tasks: Sequence[Task],
    config: RiskConfig,
    embed: Embed,
    run: Run,
    *,
    unlabelled: Sequence[CohortPatient] = (),
    pretrained: Pretrained | None = None,
) -> Predictor:
    """Learns from the training split. The tuning split chooses the regularisation and the epoch.

    Pre-training also reads the `unlabelled`. With `pretrained`, the config must come from its own.
    """
    training = of_split(cohort, Split.TRAIN)
    tuning = thinned(at_most(of_split(cohort, Split.TUNING), _MOST_TUNING), config.samples_a_patient / 2)
    epochs = config.pretraining_epochs_for(
        len(training), len(unlabelled), mostly_values=_mostly_values(training)
    )
    if pretrained:
        epochs, codebook = 0, pretrained.codebook
        codebook.admit(patient.sequence for patient in training)
    elif epochs and config.network == "tale-ehr":
        config, codebook = prepared([*training, *unlabelled], config, embed)
        pretrained = pretrain([*training, *unlabelled], codebook, config, epochs, run)
        epochs = epochs if pretrained else 0
    else:
        config, codebook = prepared(training, config, embed)
    config = replace(config, pretraining_epochs=epochs, members=config.members_for(len(tasks)))
    codebook.admit(patient.sequence for patient in tuning)
    samples = FineTuning(thinned(training, config.samples_a_patient), tuning, tasks, codebook, config, run)
    config, networks = _ensemble(samples, tasks, codebook, config, pretrained, run)
    raw = Predictor(config, tuple(tasks), codebook, networks, {task.name: Calibration() for task in tasks})
    return replace(raw, calibration=_calibration(raw, training, tuning))


def _ensemble(
    samples: FineTuning,
    tasks: Sequence[Task],
    codebook: Codebook,
    config: RiskConfig,
    pretrained: Pretrained | None,
    run: Run,
) -> tuple[RiskConfig, list[Network]]:
    """A network is trained under each candidate config. Those that come close to the best are members.

    The tuning split cannot tell them apart, so the other members follow the most preferred of them.
    """
    candidates = config.candidates(is_pretrained=bool(pretrained), cases=int(samples.cases.max()))
    members = config.members_for(len(tasks))
    count = len(candidates) + members - 1

    def trained(own: RiskConfig, member: int, done: int) -> tuple[float, Network]:
        own, part = replace(own, seed=own.seed * members + member), run.part(str(done), done, count)
        with seeded(own.seed):
            network = network_for(tasks, own, codebook).to(run.device)
            rates = network.rates(own)
            if isinstance(network, TaleEhr) and pretrained and own.pretrained_weights != "unused":
                rates = pretrained.start(network, own)
            elif isinstance(network, CehrBert):
                loss, epochs = network.masked_word_loss, own.pretraining_epochs or 0
                optimise(rates, loss, samples.examples, own, part, stage="Pre-training", epochs=epochs)
            return samples.train(network, rates, own, part), network.eval()

    firsts = [trained(candidate, 0, done) for done, candidate in enumerate(candidates)]
    least = min(loss for loss, _ in firsts)
    close = [n for n, (loss, _) in enumerate(firsts) if not loss > least + _CLOSE * math.sqrt(abs(least))]
    networks, chosen = [firsts[n][1] for n in close[:members]], candidates[close[0]]
    networks += [trained(chosen, n, len(firsts) + n - 1)[1] for n in range(len(networks), members)]
    return chosen, networks


def _calibration(
    raw: Predictor, training: Sequence[CohortPatient], tuning: Sequence[CohortPatient]
) -> dict[str, Calibration]:
    """Only unseen patients show overconfidence, so they give the slope.

    They are too few to give the level, and overfitting hardly moves that, so both splits give it. An onset
    is predicted through a whole life, so its level is set for each age.
    """
    store = training[0].store
    tables = [
        SampleTable.of(thinned(some, _TUNING_SAMPLES_A_PATIENT), store)
        for some in (tuning, at_most(training, 2 * _MOST_TUNING))
    ]
    risks, found = [raw.sample_risks(table) for table in tables], {}
    for task in raw.tasks:
        own, labels = [each[task.name] for each in risks], [labels_of(table, task) for table in tables]
        slope = calibration_slope(own[0], labels[0], eligible(tuning, task))
        both = Labels(*map(np.concatenate, zip(*labels, strict=True)))
        ages = np.concatenate([table.ages[table.rows(task)] for table in tables])
        ages = ages if task.outcome == "onset" else np.full_like(ages, np.nan)
        its_cases = sum(cases(table.patients, task) for table in tables)
        found[task.name] = calibration_with(slope, np.concatenate(own), both, ages, its_cases)
    return found


def _mostly_values(patients: Sequence[CohortPatient]) -> bool:
    values = np.concatenate([[], *(each.sequence.value for each in at_most(patients, _PATIENTS_FOR_VALUES))])
    return bool(2 * np.isfinite(values).sum() > len(values))


def _longest_gap_days(patients: Sequence[CohortPatient]) -> float:
    """From a first dated event to a last sample. A stray date, in one record of a hundred, is ignored."""
    gaps = [3600]
    for patient in at_most(patients, _MOST_TUNING):
        happened, times = patient.sequence.happened, patient.times
        if len(dated := happened[happened > 0]):
            gaps.append(max((times[-1] if len(times) else dated.max()) - dated.min(), gaps[0]))
    return float(np.quantile(gaps, 0.99) / DAY)
