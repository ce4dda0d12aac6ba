"""The paper's tables: TALE-EHR beside its baselines and its ablations, on the same samples and budget."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import CohortPatient, of_split, thinned
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.evaluation.holdout import baselines_on, scored_split
from chronotale.core.risk.metrics import Evaluator, labels_of
from chronotale.core.risk.report import Ranking
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.training import prepared, sample_risks, train_predictor

TABULAR = "tabular"
_NETWORKS = ("lstm", "retain", "retainex", "dipole", "hitanet")
_CHANGES: dict[str, list[str]] = {
    "tale-ehr": [],
    "poly-10": ["time_order=10"],
    "mlp": ["time_form=mlp"],
    "piecewise": ["time_form=piecewise"],
    "no-time": ["time_form=none"],
    "random-embeddings": ["embeddings=random"],
    "no-values": ["value_terms=0"],
    "pre-trained": ["pretraining_epochs=2"],
    **{name: [f"network={name}", "task_demographics=true"] for name in _NETWORKS},
    "cehr-bert": ["network=cehr-bert", "task_demographics=true", "pretraining_epochs=2"],
}
MODELS = (TABULAR, *_CHANGES, "paper")


def model_configs(names: Sequence[str], base: RiskConfig) -> dict[str, RiskConfig]:
    """All have the base's epochs. `paper` has the paper's own rates, and 2 epochs of pre-training."""
    if unknown := set(names) - set(MODELS):
        raise ChronotaleError(f"There is no model {min(unknown)}. Choose from {', '.join(MODELS)}.")
    paper = replace(PRESETS["paper"], pretraining_epochs=2, visits=base.visits)
    shared = ("encoder", "seed", "epochs", "samples_a_patient", "max_events")
    paper = replace(paper, **{name: getattr(base, name) for name in shared})
    return {
        name: paper if name == "paper" else base.with_settings(_CHANGES[name])
        for name in names
        if name != TABULAR
    }


def compare(
    cohort: Sequence[CohortPatient],
    tasks: Sequence[Task],
    names: Sequence[str],
    base: RiskConfig,
    embed: Embed,
    run: Run,
) -> Iterator[tuple[str, list[Ranking | None]]]:
    """Each model's scores on each task, at its longest horizon."""
    configs, split = model_configs(names, base), scored_split(cohort)
    some = thinned(cohort, tasks, base.samples_a_patient, base.seed)
    scored, training = of_split(some, split), of_split(some, Split.TRAIN)
    evaluators = [Evaluator(scored, task, -1, labels_of(training, task).rate[-1]) for task in tasks]
    if TABULAR in names:
        config, codebook = prepared(some, base, embed)
        found = list(baselines_on(some, tasks, codebook.vocabulary, config, split, run)[1].values())
        for name in max(found, key=len):
            yield (
                name,
                [
                    evaluator.ranking(own[name]) if name in own else None
                    for evaluator, own in zip(evaluators, found, strict=True)
                ],
            )
    for done, (name, config) in enumerate(configs.items()):
        predictor = train_predictor(some, tasks, config, embed, run.part(name, done, len(configs)))
        risks = sample_risks(predictor, scored).values()
        yield name, [evaluator.ranking(own[:, -1]) for evaluator, own in zip(evaluators, risks, strict=True)]
