"""Compares ways to tell DATE from DURATION on annotated corpora."""

from collections.abc import Sequence
from pathlib import Path

from chronotale.core.encoder import Encoder
from chronotale.core.encoder.data.labelled import split
from chronotale.core.encoder.training.comparison import compare, relative_examples, scored
from chronotale.core.encoder_options import TrainingConfig
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.encoder.labelled import read_labelled


def compare_classifiers(
    corpora: Sequence[Path], also: Sequence[Path], config: TrainingConfig, progress: Progress = silent
) -> str:
    """Trains on the corpora's training split, and scores on their test split and on all of `also`."""
    splits = split(read_labelled(corpora))
    tests = {"test split": splits.test} | {str(path.name): read_labelled([path]) for path in also}
    shipped = Encoder.load()
    asked = relative_examples(shipped.runtime, tests)
    for name, examples in asked.items():
        if not examples:
            raise ChronotaleError(
                f"The {name} has no relative DATE or DURATION to score. Name a larger corpus."
            )
    rows: list[Sequence[str | float]] = [
        (row.tuning, row.classifier, row.features, *row.scores.values())
        for row in compare(splits.training, tests, config, progress)
    ]
    rows.append(("shipped", "head", "phrase", *scored(shipped.stretch_odds, asked).values()))
    columns = [f"{name} ({len(examples):,})" for name, examples in asked.items()]
    table = text_table(("fine-tuning", "classifier", "features", *columns), rows)
    return f"Weighted F1 on relative phrases, with their number. Base model: {config.base}\n\n{table}"
