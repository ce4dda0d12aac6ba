"""The TALE-EHR paper's tables, for the database's cohort."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from chronotale.core.progress import Progress, silent
from chronotale.core.risk.data.code_embeddings import TextEncoder
from chronotale.core.risk.data.cohort import of_split
from chronotale.core.risk.data.tasks import NEXT_VISIT
from chronotale.core.risk.evaluation.comparison import MODELS, compare, model_configs
from chronotale.core.risk.evaluation.holdout import scored_split
from chronotale.core.risk.evaluation.next_visit import METRICS, next_visit_scores
from chronotale.core.risk.runtime import Run, choose_device
from chronotale.core.risk.training.training import learnable
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import patients_of
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.risk.experiments import Experiment, study_of, unlabelled_study

_RANKING_METRICS = ("AUROC", "AUPRC", "F1")


def evaluate_risk(
    store: Store,
    experiment: Experiment,
    models: Sequence[str] = (),
    sources: Sequence[str] = (),
    progress: Progress = silent,
) -> str:
    """As Markdown. Nothing is stored."""
    members = experiment.config.members or 1
    config, names = replace(experiment.config, members=members), models or MODELS
    configs, run, embed = (
        model_configs(names, config),
        Run(choose_device(experiment.device), progress),
        TextEncoder(config),
    )
    budget = f"Each model is {members} network{'s' * (members > 1)} with {config.epochs} epochs."
    if list(experiment.tasks) == [NEXT_VISIT]:
        cohort = unlabelled_study(store, patients_of(store, sources), config, progress)[0].unlabelled
        rows: list[list[str | float]] = [
            [name, *next_visit_scores(cohort, own, embed, run.part(name, done, len(configs)))]
            for done, (name, own) in enumerate(configs.items())
        ]
        return f"Next visit's codes. {budget}\n\n{text_table(['Model', *METRICS], rows)}"
    study = study_of(store, experiment, sources, progress)[0]
    cohort = study.cohort
    tasks, split = learnable(study.tasks, cohort), scored_split(cohort)
    found = list(compare(study, tasks, names, config, embed, run))
    parts = [
        f"Scored on {len(of_split(cohort, split)):,} {split.replace('_', '-')} patients of {len(cohort):,}, "
        f"at each task's longest horizon, with 95% bootstrap intervals. {budget}"
        + " Cases are cut just before their onset, as in the paper, which leaks."
        * experiment.paper_cut
    ]
    for index, task in enumerate(tasks):
        rows = [[name, *map(str, own[index] or "–––")] for name, own, _ in found]
        parts.append(text_table([task.title, *_RANKING_METRICS], rows))
    rows = [
        [name, *(fmean(each[metric].value for each in scored) for metric in range(3)), f"{seconds:.1f}"]
        for name, own, seconds in found
        if (scored := list(filter(None, own)))
    ]
    return "\n\n".join([*parts, text_table(["Mean over tasks", *_RANKING_METRICS, "Seconds"], rows)])
