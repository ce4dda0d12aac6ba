"""The `train` and `predict` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, output, progress_bars, warn

commands = typer.Typer()

Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME", help="Only this source's patients. May be repeated."),
]


@commands.command()
def train(
    name: Annotated[str, typer.Option(metavar="MODEL", help="What to call the model.")],
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME...",
            help="readmission, a disease such as heart-failure, onset for all nine, or a task's .toml file.",
        ),
    ] = None,
    more_tasks: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="CSV or Parquet of subject_id, prediction_time, boolean_value and, if you like, split.",
        ),
    ] = None,
    source: Sources = None,
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="default, or paper for the paper's own.")
    ] = "default",
    encoder: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A hub name or a folder, to embed the codes' descriptions."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of fine-tuning.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, metavar="N", help="Makes a run repeatable.")] = 0,
    database: Database = None,
) -> None:
    """Train a risk model on coded events, score it on held-out patients and store it.

    Example: chronotale train --name first --task readmission
    """
    from chronotale.core.risk.config import find_preset
    from chronotale.db.store import Store

    config = find_preset(preset)
    config = replace(config, encoder=encoder or config.encoder, epochs=epochs or config.epochs, seed=seed)
    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines import train as pipeline

        recipe = pipeline.Recipe([*(task or ()), *(more_tasks or ())], labels, config)
        report = pipeline.train(store, name, recipe, sources=source or (), progress=progress)
    output.print(f"Stored the model {name}. {report.in_words}")
    for warning in report.warnings:
        warn(warning)


@commands.command()
def predict(
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="A trained model's name.")],
    at: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="CSV or Parquet of subject_id and prediction_time. Default: each task's own times.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the risks here.")] = None,
    source: Sources = None,
    database: Database = None,
) -> None:
    """Store a model's risks, for the app to show.

    Example: chronotale predict --model first --out risk.csv
    """
    from chronotale.db.store import Store

    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines import predict as pipeline

        done = pipeline.predict(store, model, sources=source or (), at=at, out=out, progress=progress)
    written = f", and wrote them to {out}" if out else ""
    output.print(f"Stored {done.risks:,} risks for {done.patients:,} patients{written}.")
    for warning in done.warnings:
        warn(warning)
