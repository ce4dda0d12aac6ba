"""Trains an encoder on annotated corpora, and writes it with its model card."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from chronotale.core.encoder.data.labelled import Splits, split
from chronotale.core.encoder.inference.checkpoint import CARD, FILES
from chronotale.core.encoder.training.scoring import Outcomes
from chronotale.core.encoder.training.training import train
from chronotale.core.encoder_options import ClassifierKind, TrainingConfig
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.encoder.labelled import read_labelled
from chronotale.pipelines.formats.output import replacing

_FIGURES = ("event_f1", "negation_f1", "relative_f1")


def train_encoder(
    corpora: Sequence[Path], out: Path, recipe: TrainingConfig, progress: Progress = silent
) -> str:
    """Returns the model card. An encoder that is in `out` stays there until the new one is whole."""
    if out.exists() and not (out.is_dir() and all(file.name in FILES for file in out.iterdir())):
        raise ChronotaleError(f"{out} holds something other than an encoder. Give --out a new folder.")
    splits = split(read_labelled(corpora))
    if not recipe.keep_test_split:
        splits = Splits(splits.training + splits.test, splits.tuning, [])
    with replacing(out) as folder:
        folder.mkdir()
        card = _card(corpora, splits, recipe, train(splits, recipe, folder, progress))
        (folder / CARD).write_text(card, "utf-8")
        for name in FILES:
            (out / name).unlink(missing_ok=True)
    return card


def _card(
    corpora: Sequence[Path], splits: Splits, recipe: TrainingConfig, outcomes: Mapping[str, Outcomes]
) -> str:
    classifier = recipe.classifier.upper() + f" on {recipe.features} features"
    rows = [(figure, *(seen.figures().get(figure, "") for seen in outcomes.values())) for figure in _FIGURES]
    rows += [
        (
            f"calibration error, {task}",
            *(seen.calibration_errors().get(task, "") for seen in outcomes.values()),
        )
        for task in ("events", "negation", "types")
    ]
    sizes = f"{len(splits.training):,} to train on, {len(splits.tuning):,} to calibrate on"
    return f"""# A Chronotale encoder

It finds a clinical note's events, their kinds and their negation, and tells DATE from DURATION.
It reads English. It is for research and review, and is no medical device.

- Base model: `{recipe.base}`, whose tokenizer and embeddings are unchanged and are not in this folder.
- Fine-tuning: {", then ".join(recipe.stages)}. Epochs: {recipe.epochs}.
- DATE or DURATION: {"a linear head" if recipe.classifier is ClassifierKind.HEAD else classifier}.
- Corpora: {", ".join(f"`{corpus.name}`" for corpus in corpora)}.
- Documents: {sizes}, {len(splits.test):,} to test on.
- Model-labelled sentences: {recipe.sentences:,} an epoch.

Weights can give away the text that they were trained on. Share them only as you may share the corpora.

The encoder alone, without the rules that follow it:

{text_table(("", *outcomes), rows)}
"""
