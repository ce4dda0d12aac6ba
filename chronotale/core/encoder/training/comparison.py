"""The dissertation's comparison of ways to tell DATE from DURATION (Olex 2022, section 6.5.1)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from chronotale.core.encoder.data.labelled import LabelledText
from chronotale.core.encoder.data.tasks import time_type_classes
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Runtime
from chronotale.core.encoder.inference.network import TorchRuntime
from chronotale.core.encoder.training.finetuning import TokenClassifier
from chronotale.core.encoder.training.grid_search import PhraseExample, check_enough, train_classifier
from chronotale.core.encoder.training.scoring import weighted_f1
from chronotale.core.encoder.training.training import Tuner, typed_examples
from chronotale.core.encoder_options import ClassifierKind, Features, TrainingConfig, TuningStage
from chronotale.core.mentions import TimeType
from chronotale.core.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class ComparisonRow:
    tuning: str
    classifier: str
    features: str
    scores: dict[str, float]  # weighted F1 on each test set's relative phrases


def compare(
    training: Sequence[LabelledText],
    tests: Mapping[str, Sequence[LabelledText]],
    config: TrainingConfig,
    progress: Progress = silent,
) -> Iterator[ComparisonRow]:
    """Every path through Figure 14. Phrases have their labelled spans."""
    base = Tuner(config, training, progress)
    check_enough([stretch for text in base.epochs[0] for stretch in text.stretches.values()])
    for name, tuner, tagger in _tuned(base):
        runtime = TorchRuntime(tuner.tokenizer, tuner.bert)
        examples, asked = typed_examples(runtime, tuner.epochs[0]), relative_examples(runtime, tests)
        if tagger:
            yield ComparisonRow(name, "its own labels", "phrase", scored(partial(_token_odds, tagger), asked))
        settings = list(product((ClassifierKind.SVM, ClassifierKind.CNN), Features))
        for done, (kind, features) in enumerate(settings, start=1):
            classifier = train_classifier(kind, features, examples, config.trials)
            progress(f"Classifiers after {name}", done, len(settings))
            yield ComparisonRow(name, kind, features, scored(classifier.stretch_odds, asked))


def relative_examples(
    runtime: Runtime, tests: Mapping[str, Sequence[LabelledText]]
) -> dict[str, list[PhraseExample]]:
    return {
        name: typed_examples(runtime, [text.relative() for text in texts]) for name, texts in tests.items()
    }


def scored(
    stretch_odds: Callable[[PhraseStates], float], asked: Mapping[str, Sequence[PhraseExample]]
) -> dict[str, float]:
    return {
        name: weighted_f1([(stretch_odds(phrase) > 0, stretch) for phrase, stretch in examples])
        for name, examples in asked.items()
    }


def _tuned(base: Tuner) -> Iterator[tuple[str, Tuner, TokenClassifier | None]]:
    """Each model with its name and, if it labels tokens, the head that does so."""
    for name, start in ((TuningStage.NONE, base), (TuningStage.BINARY, _branch(base))):
        if name is TuningStage.BINARY:
            start.tune(name)
        yield name, start, None
        for stage in (TuningStage.BIO, TuningStage.TTYPE):
            tuner = _branch(start)
            yield (f"{name}, {stage}" if name is TuningStage.BINARY else stage), tuner, tuner.tune(stage)


def _branch(tuner: Tuner) -> Tuner:
    branch = copy(tuner)
    branch.bert = deepcopy(tuner.bert)
    return branch


def _token_odds(tagger: TokenClassifier, phrase: PhraseStates) -> float:
    weight, bias = tagger.joined_heads()
    logits = phrase.mean @ weight + bias
    stretch, point = (
        np.logaddexp.reduce(logits[time_type_classes(tagger.tasks[0], time_type)])
        for time_type in (TimeType.DURATION, TimeType.DATE)
    )
    return float(stretch - point)
