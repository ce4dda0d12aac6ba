"""The paper's tables: TALE-EHR beside its baselines and its ablations, on the same samples and budget."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import SampleTable, of_split, thinned
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.study import Study
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.evaluation.holdout import scored_split
from chronotale.core.risk.metrics import Evaluator, labels_of
from chronotale.core.risk.models.baselines.tabular import Baselines
from chronotale.core.risk.report import Ranking
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.training import prepared, train_predictor

TABULAR = "tabular"
_NETWORKS = ("lstm", "retain", "retainex", "dipole", "hitanet")
_CHANGES: dict[str, list[str]] = {
    "tale-ehr": [],
    "no-pairs": ["pair_heads=0"],
    "no-half-lives": ["half_lives=false"],
    "poly-10": ["time_order=10"],
    "mlp": ["time_form=mlp"],
    "piecewise": ["time_form=piecewise"],
    "no-time": ["time_form=none", "pair_heads=0", "half_lives=false"],
    "random-embeddings": ["embeddings=random"],
    "no-values": ["value_terms=0"],
    "not-pre-trained": ["pretraining_epochs=0"],
    "pre-trained": ["pretraining_epochs=5"],
    "pre-trained-as-paper": ["pretraining=paper", "pretraining_epochs=2"],
    **{name: [f"network={name}", "task_demographics=true"] for name in _NETWORKS},
    "cehr-bert": ["network=cehr-bert", "task_demographics=true", "pretraining_epochs=2"],
}
MODELS = (TABULAR, *_CHANGES, "paper")


def model_configs(names: Sequence[str], base: RiskConfig) -> dict[str, RiskConfig]:
    """All have the base's epochs. `paper` has the paper's own rates, and 2 epochs of pre-training."""
    if unknown := set(names) - set(MODELS):
        raise ChronotaleError(f"There is no model {min(unknown)}. Choose from {', '.join(MODELS)}.")
    paper = replace(PRESETS["paper"], pretraining_epochs=2, visits=base.visits)
    shared = ("encoder", "seed", "notes", "epochs", "samples_a_patient", "max_events")
    paper = replace(paper, **{name: getattr(base, name) for name in shared})
    return {
        name: paper if name == "paper" else base.with_settings(_CHANGES[name])
        for name in names
        if name != TABULAR
    }


class Compared(NamedTuple):
    name: str
    rankings: list[Ranking | None]  # for each task, at its longest horizon
    seconds: float  # of training and predicting


def compare(
    study: Study, tasks: Sequence[Task], names: Sequence[str], base: RiskConfig, embed: Embed, run: Run
) -> Iterator[Compared]:
    configs, some = model_configs(names, base), thinned(study.cohort, base.samples_a_patient)
    training = of_split(some, Split.TRAIN)
    scored, trained = (
        SampleTable.of(each, study.store) for each in (of_split(some, scored_split(some)), training)
    )
    evaluators = {task.name: Evaluator(scored, task, -1, labels_of(trained, task).rate[-1]) for task in tasks}
    # This also embeds the descriptions, so that the first model is not charged for it.
    config, codebook = prepared(training, base, embed)
    if TABULAR in names:
        run.progress("Baselines", 0, 1)
        baselines = Baselines(some, tasks, codebook.vocabulary, config)
        found = baselines.risks(scored)
        run.progress("Baselines", 1, 1)
        for name in max(found.values(), key=len):
            rankings = [
                evaluators[task].ranking(own[name]) if name in own else None for task, own in found.items()
            ]
            yield Compared(name, rankings, baselines.seconds[name])
    for done, (name, config) in enumerate(configs.items()):
        started, part = time.monotonic(), run.part(name, done, len(configs))
        predictor = train_predictor(study.cohort, tasks, config, embed, part, unlabelled=study.unlabelled)
        risks, seconds = predictor.sample_risks(scored), time.monotonic() - started
        yield Compared(name, [evaluators[task].ranking(own[:, -1]) for task, own in risks.items()], seconds)
