"""Trains an encoder on annotated corpora, and writes it with its model card."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from chronotale.core.encoder.data.labelled import Splits, split
from chronotale.core.encoder.inference.checkpoint import CARD, FILES
from chronotale.core.encoder.training.scoring import Outcomes
from chronotale.core.encoder.training.templates import shipped_checks
from chronotale.core.encoder.training.training import train
from chronotale.core.encoder_options import ClassifierKind, TrainingConfig, TuningStage
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.encoder.labelled import read_labelled
from chronotale.pipelines.formats.output import replacing

_FIGURES = ("event_f1", "negation_f1", "relative_f1")
_TUNED_ON = {
    TuningStage.BINARY: "whether a sentence holds a time",
    TuningStage.BIO: "which words make a time phrase",
    TuningStage.TTYPE: "the types of time phrases",
    TuningStage.HEADS: "events, negation and time types together",
}


def train_encoder(
    corpora: Sequence[Path], out: Path, config: TrainingConfig, progress: Progress = silent
) -> str:
    """Returns the model card. An encoder that is in `out` stays there until the new one is whole."""
    if out.exists() and not (out.is_dir() and all(file.name in FILES for file in out.iterdir())):
        raise ChronotaleError(f"{out} holds something other than an encoder. Give --out a new folder.")
    splits = split(read_labelled(corpora))
    if not config.keep_test_split:
        splits = Splits(splits.training + splits.test, splits.tuning, [])
    with replacing(out) as folder:
        folder.mkdir()
        card = _card(corpora, splits, config, train(splits, config, folder, progress))
        (folder / CARD).write_text(card, "utf-8")
        for name in FILES:
            (out / name).unlink(missing_ok=True)
    return card


def _card(
    corpora: Sequence[Path], splits: Splits, config: TrainingConfig, outcomes: Mapping[str, Outcomes]
) -> str:
    classifier = f"the {config.classifier.upper()} on {config.features} features"
    if config.classifier is ClassifierKind.HEAD:
        classifier = "a linear head"
    rows = [(figure, *(seen.figures().get(figure, "") for seen in outcomes.values())) for figure in _FIGURES]
    rows += [
        (
            f"calibration error, {task}",
            *(seen.calibration_errors().get(task, "") for seen in outcomes.values()),
        )
        for task in ("events", "negation", "types")
    ]
    sizes = f"{len(splits.training):,} to train on, {len(splits.tuning):,} to calibrate on"
    stages = ", then on ".join(_TUNED_ON[stage] for stage in config.stages if stage in _TUNED_ON)
    layers = f"were fine-tuned on {stages}" if stages else "were left as they are"
    return f"""# A Chronotale encoder

This model finds the events in an English clinical note, gives each its kind and says whether it is negated.
It also tells a DATE from a DURATION. It is for research and review, and is not a medical device.

## Training

- The base model is `{config.base}`.
  Its tokenizer and embeddings are unchanged and are not in this folder.
- Its transformer layers {layers}.
- Its output heads were trained from scratch.
- DATE or DURATION is decided by {classifier}.
- Corpora: {", ".join(f"`{corpus.name}`" for corpus in corpora)}.
- Documents: {sizes}, {len(splits.test):,} to test on.
- Epochs: {config.epochs}. Each added {config.sentences:,} model-labelled sentences to the corpora.

Weights can give away the text that they were trained on. Share them only where you may share the corpora.

## Scores

These are for the encoder alone, without the rules that follow it.
The shipped checks are {len(shipped_checks())} model-labelled sentences that it was not trained on.
They can show that training went wrong, but not how well it reads real notes.

{text_table(("", *outcomes), rows)}
"""
