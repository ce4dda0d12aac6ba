"""From a cohort to a calibrated model and its report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.risk.charts import DAY, Floats, seconds
from chronotale.core.risk.cohort import Member
from chronotale.core.risk.config import Config
from chronotale.core.risk.descriptions import Embed
from chronotale.core.risk.finetuning import finetune
from chronotale.core.risk.metrics import Labels, fit_calibration, label, score
from chronotale.core.risk.model import TaleEhr
from chronotale.core.risk.predictor import Predictor, best_device
from chronotale.core.risk.pretraining import pretrain
from chronotale.core.risk.report import FEWEST_CASES, Calibration, Report, TaskReport, cases_in_words
from chronotale.core.risk.splits import Split
from chronotale.core.risk.tasks import Task
from chronotale.core.risk.vocabulary import Codebook, Vocabulary


def train_predictor(
    cohort: Sequence[Member], tasks: Sequence[Task], config: Config, embed: Embed, progress: Progress = silent
) -> Predictor:
    """Learn from the training split and calibrate on the tuning split. Tasks with few cases are left out."""
    training, tuning = _in(cohort, Split.TRAIN), _in(cohort, Split.TUNING)
    tasks = _learnable(tasks, cohort)
    charts = [member.chart for member in training]
    vocabulary = Vocabulary.of(charts)
    if not vocabulary.descriptions:
        raise ChronotaleError("The patients to train on have no coded events. Import their codes first.")
    config = config.for_gaps_up_to(_longest_gap_days(training))
    codebook = Codebook(vocabulary, embed(list(vocabulary.descriptions.values())), embed)
    codebook.admit([member.chart for member in tuning])

    with torch.random.fork_rng():
        torch.manual_seed(config.seed)
        model = TaleEhr(config, codebook.table.shape[1], tasks).to(best_device())
        pretrain(model, charts, codebook, config, progress)
        finetune(model, training, tuning, tasks, codebook, config, progress)

    raw = Predictor(config, tasks, codebook, model.eval(), {task.name: Calibration() for task in tasks})
    risks = _risks(raw, tuning)
    calibration = {
        task.name: fit_calibration(risks[task.name], _labels(tuning, task), _eligible(tuning, task))
        for task in tasks
    }
    return replace(raw, calibration=calibration)


def report_on(
    predictor: Predictor, cohort: Sequence[Member], asked: Sequence[Task], sources: Sequence[str]
) -> Report:
    split = Split.HELD_OUT if _in(cohort, Split.HELD_OUT) else Split.TUNING
    training, scored = _in(cohort, Split.TRAIN), _in(cohort, split)
    risks = _risks(predictor, scored)
    tasks = []
    for task in predictor.tasks:
        scores = score(risks[task.name], _labels(scored, task), task.horizons, _labels(training, task).rate)
        tasks.append(
            TaskReport(
                name=task.name,
                title=task.title,
                eligible=_eligible(cohort, task),
                cases=_cases(cohort, task),
                scores=tuple(scores),
            )
        )
    return Report(
        sources=tuple(sources),
        patients=len(cohort),
        synthetic_patients=sum(member.synthetic for member in cohort),
        scored_on=split,
        scored_patients=len(scored),
        tasks=tuple(tasks),
        left_out={task.title: _cases(cohort, task) for task in asked if task not in predictor.tasks},
    )


def _learnable(tasks: Sequence[Task], cohort: Sequence[Member]) -> tuple[Task, ...]:
    training = _in(cohort, Split.TRAIN)
    if enough := [task for task in tasks if _cases(cohort, task) >= FEWEST_CASES and _cases(training, task)]:
        return tuple(enough)
    cases = cases_in_words({task.title: _cases(cohort, task) for task in tasks})
    raise ChronotaleError(
        f"Too few cases to learn from among {len(cohort):,} patients: {cases}.\n"
        f"A task needs {FEWEST_CASES} patients with its outcome. Import more, or choose another task."
    )


def _longest_gap_days(members: Sequence[Member]) -> float:
    """From a first dated event to a last question. A stray date, in one record of a hundred, is ignored."""
    gaps = [3600]
    for member in members:
        dated = member.chart.happened[member.chart.happened > 0]
        asked = [sample.time for samples in member.samples.values() for sample in samples]
        if len(dated) and asked:
            gaps.append(max(seconds(max(asked)) - dated.min(), gaps[0]))
    return float(np.quantile(gaps, 0.99) / DAY)


def _risks(predictor: Predictor, members: Sequence[Member]) -> dict[str, Floats]:
    """For each task, a row for each of the members' samples."""
    questions = [{task.name: member.times(task) for task in predictor.tasks} for member in members]
    answers = predictor.risks([member.chart for member in members], questions)
    return {
        task.name: np.concatenate([np.empty((0, len(task.reaches))), *(its[task.name] for its in answers)])
        for task in predictor.tasks
    }


def _labels(members: Sequence[Member], task: Task) -> Labels:
    return label([sample for member in members for sample in member.samples[task.name]], task.reaches)


def _in(cohort: Sequence[Member], split: Split) -> list[Member]:
    return [member for member in cohort if member.split is split]


def _eligible(members: Sequence[Member], task: Task) -> int:
    return sum(bool(member.samples[task.name]) for member in members)


def _cases(members: Sequence[Member], task: Task) -> int:
    return sum(member.is_case(task) for member in members)
