"""The commands that train the encoder, learn from corrections and build the vocabulary."""

from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, messages, output, progress_bars
from chronotale.cli.text import EncoderFolder
from chronotale.core.encoder_options import ClassifierKind, Features, TrainingConfig, TuningStage

commands = typer.Typer()
evaluate = typer.Typer()

_SHIPPED = TrainingConfig()

Corpora = Annotated[
    list[Path],
    typer.Argument(
        metavar="CORPUS...", help="Annotated JSON Lines, TimeML, i2b2 XML, Anafora or brat files."
    ),
]
Base = Annotated[str, typer.Option(metavar="MODEL", help="The BERT to start from: a hub name or a folder.")]
EpochsOption = Annotated[
    int, typer.Option(min=1, max=100, metavar="N", help="Passes over the corpus in each stage.")
]
SentencesOption = Annotated[
    int, typer.Option(min=0, max=100_000, metavar="N", help="Model-labelled sentences to add to each epoch.")
]
Trials = Annotated[
    int, typer.Option(min=1, max=96, metavar="N", help="How many of the CNN's 96 shapes to try.")
]


@commands.command("train-encoder")
def train_encoder(
    corpora: Corpora,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write it. Use it with --encoder.")],
    base: Base = _SHIPPED.base,
    fine_tune: Annotated[
        list[TuningStage] | None,
        typer.Option(help="What to tune the layers on. Repeat it for several stages. Default: heads."),
    ] = None,
    classifier: Annotated[
        ClassifierKind, typer.Option(help="What tells DATE from DURATION.")
    ] = _SHIPPED.classifier,
    features: Annotated[Features, typer.Option(help="What the SVM or the CNN reads.")] = _SHIPPED.features,
    epochs: EpochsOption = _SHIPPED.epochs,
    sentences: SentencesOption = _SHIPPED.sentences,
    trials: Trials = _SHIPPED.trials,
    test_split: Annotated[
        bool, typer.Option(help="Keep a fifth of the documents to score on, or learn from them too.")
    ] = True,
) -> None:
    """Train an encoder on your own annotated notes.

    Example: chronotale train-encoder i2b2/ --out mine --fine-tune ttype --classifier svm --features context
    """
    config = TrainingConfig(
        base=base,
        stages=tuple(fine_tune or _SHIPPED.stages),
        classifier=classifier,
        features=features,
        epochs=epochs,
        sentences=sentences,
        trials=trials,
        keep_test_split=test_split,
    )
    from chronotale.pipelines.encoder import train_encoder as pipeline

    with progress_bars() as progress:
        card = pipeline.train_encoder(corpora, out, config, progress)
    output.out(card)
    messages.print(f"Wrote the encoder to {out}. Give that folder to --encoder.")


@commands.command("save-models")
def save_models(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="To carry to the other machine.")],
    also: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Another hub name. Repeatable.")
    ] = None,
) -> None:
    """Save the pretrained models to a folder, for a machine with no network.

    Example: chronotale save-models models
    """
    from chronotale.core.pretrained import MINILM, SAVED_MODELS, save_pretrained

    for name in (MINILM, *(also or ())):
        save_pretrained(name, folder)
    output.print(f"Saved them in {folder}. On the other machine, set {SAVED_MODELS} to that folder.")


@evaluate.command()
def classifiers(
    corpora: Corpora,
    also: Annotated[
        list[Path] | None, typer.Option(metavar="CORPUS", help="Score on this too, and never train on it.")
    ] = None,
    base: Base = _SHIPPED.base,
    epochs: EpochsOption = 2,
    sentences: SentencesOption = 0,
    trials: Trials = _SHIPPED.trials,
) -> None:
    """Compare every fine-tuning, feature set and classifier for DATE against DURATION. It takes minutes.

    Example: chronotale evaluate classifiers maccrobat.jsonl --also mtsamples.jsonl
    """
    from chronotale.pipelines.encoder.compare_classifiers import compare_classifiers

    config = TrainingConfig(base=base, epochs=epochs, sentences=sentences, trials=trials)
    with progress_bars() as progress:
        table = compare_classifiers(corpora, also or [], config, progress)
    output.out(table)


@commands.command()
def learn(
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the heads that were in use before.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Train and score, but adopt nothing.")] = False,
    encoder: EncoderFolder = None,
    db: Database = None,
) -> None:
    """Retrain the encoder's heads from the stored corrections, and adopt those that are better.

    Example: chronotale learn --dry-run
    """
    from chronotale.db.heads import undo_heads
    from chronotale.db.store import Store

    if undo and dry_run:
        raise typer.BadParameter("Give --undo or --dry-run, not both.")
    with Store.open(db) as store:
        if not undo:
            from chronotale.pipelines.encoder import learn as pipeline

            with progress_bars() as progress:
                learned = pipeline.learn(store, encoder, dry_run=dry_run, progress=progress)
            output.out(learned.as_text())
        elif undo_heads(store):
            output.out("Went back to the earlier heads. Run `chronotale extract` to use them.")
        else:
            output.out("There is nothing to undo: the encoder's own heads are in use.")


@commands.command("build-vocabulary")
def build_vocabulary(
    terms: Annotated[Path, typer.Argument(metavar="FOLDER", help="The open vocabularies, as TSV files.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the tables.")],
) -> None:
    """Rebuild the vocabulary of drugs and conditions.

    Example: chronotale build-vocabulary terms/ --out chronotale/assets/vocabulary
    """
    from chronotale.pipelines.vocabulary import build

    for name, rows in build.build_vocabulary(terms, out).items():
        output.print(f"{name}: {rows:,} rows")
