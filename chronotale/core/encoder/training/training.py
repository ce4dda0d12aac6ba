"""Trains an encoder on a corpus and on the model-labelled sentences."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer
from transformers import PreTrainedModel

from chronotale.core.encoder.data.labelled import LabelledText, Splits
from chronotale.core.encoder.data.tasks import BINARY, HEADS, TIME_BIO, TIME_TOKENS
from chronotale.core.encoder.data.windows import Window, cut_windows
from chronotale.core.encoder.inference import checkpoint as files
from chronotale.core.encoder.inference.classifiers import classifier_bytes
from chronotale.core.encoder.inference.encoder import Encoder
from chronotale.core.encoder.inference.forward_pass import Runtime, scan_whole
from chronotale.core.encoder.inference.heads import uncalibrated
from chronotale.core.encoder.inference.network import best_device, load_base, save_network, shorten, slim
from chronotale.core.encoder.inference.runtime import open_runtime
from chronotale.core.encoder.training.augmentation import (
    names_by_kind,
    ordinary_words,
    restyled,
    with_decoys,
    with_other_names,
)
from chronotale.core.encoder.training.finetuning import TokenClassifier, fine_tune, labelled_windows
from chronotale.core.encoder.training.grid_search import PhraseExample, check_enough, train_classifier
from chronotale.core.encoder.training.scoring import Outcomes, calibrate, scan_labelled, score_texts
from chronotale.core.encoder.training.templates import model_labelled, shipped_checks
from chronotale.core.encoder.training.whole_names import with_whole_names
from chronotale.core.encoder_options import ClassifierKind, TrainingConfig, TuningStage
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent

SAMPLE = 800  # windows from which neurons are chosen and int8's ranges measured
KEPT_NEURONS = 2 / 3
RATE = 0.115  # over the width: 3e-4 for MiniLM


TIME_TASKS = {TuningStage.BINARY: BINARY, TuningStage.BIO: TIME_BIO, TuningStage.TTYPE: TIME_TOKENS}


class Tuner:
    """A pretrained model on its way through the stages of fine-tuning."""

    def __init__(self, config: TrainingConfig, corpus: Sequence[LabelledText], progress: Progress) -> None:
        self.tokenizer, bert = load_base(config.base)
        self.bert: PreTrainedModel = bert.to(best_device())
        self._progress = progress
        self.epochs = list(islice(_epochs(corpus, config.sentences, self.tokenizer), config.epochs))

    def tune(self, stage: TuningStage) -> TokenClassifier:
        """NONE trains the heads, and leaves the layers as they are."""
        tasks = [TIME_TASKS[stage]] if stage in TIME_TASKS else HEADS
        epochs = [labelled_windows(self.tokenizer, texts, tasks) for texts in self.epochs]
        if not epochs[0]:
            raise ChronotaleError(
                f"The training split has no labels for the stage {stage}. Name another corpus."
            )
        return fine_tune(
            self.bert,
            tasks,
            epochs,
            unknown_id=self.tokenizer.get_vocab()["[MASK]"],
            rate=RATE / self.bert.config.hidden_size,
            frozen=stage is TuningStage.NONE,
            progress=self._progress,
        )


def _epochs(
    corpus: Sequence[LabelledText], sentences: int, tokenizer: Tokenizer
) -> Iterator[list[LabelledText]]:
    """The corpus, with some of its names swapped each time, and fresh model-labelled sentences."""
    chance, written = random.Random(0), model_labelled()
    corpus = [with_whole_names(text) for text in corpus]
    names = names_by_kind(corpus)
    ordinary = ordinary_words(tokenizer.get_vocab(), [*corpus, *islice(model_labelled(), 5 * sentences)])
    while True:
        texts = [
            *(with_other_names(text, names, chance) for text in corpus),
            *(restyled(text, chance) for text in islice(written, sentences)),
        ]
        yield [with_decoys(text, ordinary, chance) for text in texts]


def train(
    splits: Splits, config: TrainingConfig, folder: Path, progress: Progress = silent
) -> dict[str, Outcomes]:
    """Writes the encoder to `folder`, and returns how it does on the test split and on the shipped checks."""
    tuner = Tuner(config, splits.training, progress)
    if config.classifier is not ClassifierKind.HEAD:
        check_enough([stretch for text in tuner.epochs[0] for stretch in text.stretches.values()])
    # Only layers that are tuned for the heads can make up for what slimming takes from them.
    slimmed = TuningStage.HEADS in config.stages
    if slimmed:
        shorten(tuner.tokenizer)
    sample = _sample(tuner.tokenizer, tuner.epochs[0])
    if slimmed:
        slim(tuner.bert, round(KEPT_NEURONS * tuner.bert.config.intermediate_size), sample)
    stages = [stage for stage in config.stages if stage is not TuningStage.NONE]
    for stage in stages if stages[-1:] == [TuningStage.HEADS] else [*stages, TuningStage.NONE]:
        tagger = tuner.tune(stage)
    encoder_config = save_network(tuner.bert, config.base, sample, folder, shortened=slimmed)

    # The rest is fitted and scored as users will run it: from its files, and in int8 on a CPU.
    encoder = Encoder(
        open_runtime(folder, "auto"), uncalibrated(*tagger.joined_heads(), encoder_config.layers_sha256)
    )
    encoder = replace(encoder, heads=calibrate(encoder.heads, _scan_and_score(encoder, splits.tuning)))
    if config.classifier is not ClassifierKind.HEAD:
        progress(f"Training the {config.classifier.upper()}", 0, None)
        examples = typed_examples(encoder.runtime, tuner.epochs[0])
        classifier = train_classifier(config.classifier, config.features, examples, config.trials)
        encoder = Encoder(encoder.runtime, encoder.heads.without_types(), classifier)
        content = classifier_bytes(classifier)
        (folder / files.CLASSIFIER).write_bytes(content)
        replace(encoder_config, classifier_sha256=files.checksum(content)).write(folder)
    (folder / files.HEADS).write_bytes(encoder.heads.as_bytes())
    tests = {"test split": splits.test, "shipped checks": shipped_checks()}
    return {name: _scan_and_score(encoder, texts) for name, texts in tests.items() if texts}


def typed_examples(runtime: Runtime, texts: Sequence[LabelledText]) -> list[PhraseExample]:
    """Every DATE and DURATION, relative or not, as in section 6.1.1."""
    typed = [(text.around(text.stretches), text.stretches) for text in texts if text.stretches]
    scans = scan_whole(runtime, [text for text, _ in typed], [list(stretches) for _, stretches in typed])
    return [
        (phrase, stretches[span])
        for (_, stretches), seen in zip(typed, scans, strict=True)
        for span, phrase in sorted(seen.phrases.items())
    ]


def _sample(tokenizer: Tokenizer, texts: Sequence[LabelledText]) -> list[Window]:
    windows = [window for text in texts for window in cut_windows(tokenizer, text.text, text.sentences)]
    if not windows:
        raise ChronotaleError("The training split has no text. Name a larger corpus.")
    return random.Random(0).sample(windows, min(SAMPLE, len(windows)))


def _scan_and_score(encoder: Encoder, texts: Sequence[LabelledText]) -> Outcomes:
    return score_texts(encoder, texts, scan_labelled(encoder.runtime, texts))
