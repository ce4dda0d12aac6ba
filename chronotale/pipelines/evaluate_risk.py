"""The TALE-EHR paper's tables, for the database's cohort."""

import time
from collections.abc import Sequence
from statistics import fmean

from chronotale.core.progress import Progress, silent
from chronotale.core.risk.assessing import scored_split
from chronotale.core.risk.cohort import of_split
from chronotale.core.risk.comparison import MODELS, compare, contenders
from chronotale.core.risk.descriptions import TextEncoder
from chronotale.core.risk.next_visit import FIGURES, next_visit_scores
from chronotale.core.risk.running import Run, choose_device
from chronotale.core.risk.tasks import NEXT_VISIT
from chronotale.core.risk.training import learnable
from chronotale.db.store import Store
from chronotale.pipelines.cohorts import patients_of
from chronotale.pipelines.recipes import Recipe, Study, members_of
from chronotale.pipelines.text_table import text_table

_FIGURES = ("AUROC", "AUPRC", "F1")


def evaluate_risk(
    store: Store,
    recipe: Recipe,
    models: Sequence[str] = (),
    sources: Sequence[str] = (),
    progress: Progress = silent,
) -> str:
    """As Markdown. Nothing is stored."""
    config, names = recipe.config, models or MODELS
    configs, run, embed = (
        contenders(names, config),
        Run(choose_device(recipe.device), progress),
        TextEncoder(config.encoder),
    )
    budget = (
        f"Each model is {config.members} network{'s' * (config.members > 1)} with {config.epochs} epochs."
    )
    if list(recipe.tasks) == [NEXT_VISIT]:
        cohort = list(members_of(store, patients_of(store, sources), [], progress).values())
        rows: list[list[str | float]] = [
            [name, *next_visit_scores(cohort, own, embed, run.part(name, done, len(configs)))]
            for done, (name, own) in enumerate(configs.items())
        ]
        return f"Next visit's codes. {budget}\n\n{text_table(['Model', *FIGURES], rows)}"
    study = Study.of(store, recipe, sources, progress)
    cohort = list(study.cohort.values())
    tasks, split = learnable(study.tasks, cohort), scored_split(cohort)
    found, seconds, started = {}, {}, time.monotonic()
    for name, rankings in compare(cohort, tasks, names, config, embed, run):
        found[name], seconds[name], started = rankings, f"{time.monotonic() - started:.0f}", time.monotonic()
    parts = [
        f"Scored on {len(of_split(cohort, split)):,} {split.replace('_', '-')} patients of {len(cohort):,}, "
        f"at each task's longest horizon, with 95% bootstrap intervals. {budget}"
        + " Cases are cut just before their onset, as in the paper, which leaks."
        * recipe.paper_cut
    ]
    for place, task in enumerate(tasks):
        rows = [[name, *map(str, own[place] or "–––")] for name, own in found.items()]
        parts.append(text_table([task.title, *_FIGURES], rows))
    rows = [
        [name, *(fmean(each[figure].value for each in scored) for figure in range(3)), seconds[name]]
        for name, own in found.items()
        if (scored := list(filter(None, own)))
    ]
    return "\n\n".join([*parts, text_table(["Mean over tasks", *_FIGURES, "Seconds"], rows)])
