"""The commands that train, score and use risk models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronotale.cli.common import Database, output, progress_bars, warn

if TYPE_CHECKING:
    from chronotale.core.risk.config import RiskConfig
    from chronotale.core.risk.report import ModelReport

commands = typer.Typer()
evaluate = typer.Typer()

Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME", help="Only this source's patients. May be repeated."),
]
Tasks = Annotated[
    list[str] | None,
    typer.Option(
        "--task",
        metavar="NAME...",
        help="readmission, a disease such as heart-failure, onset for all nine, or a task's .toml file.",
    ),
]
MoreTasks = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
LabelsOption = Annotated[
    Path | None,
    typer.Option(
        "--labels",
        metavar="FILE",
        help="CSV or Parquet of subject_id, prediction_time, boolean_value and, if you like, split.",
    ),
]
Preset = Annotated[
    str, typer.Option("--preset", metavar="NAME", help="default, or paper for the paper's own.")
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        "--encoder", metavar="MODEL", help="A hub name or a folder, to embed the codes' descriptions."
    ),
]
EpochsOption = Annotated[int | None, typer.Option("--epochs", min=1, metavar="N", help="Of fine-tuning.")]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**32, metavar="N", help="The same seed repeats a run.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a setting, such as time_form=mlp. May be repeated."
    ),
]
Notes = Annotated[
    bool, typer.Option("--notes", help="Also read the events that `extract` found in the notes.")
]
Name = Annotated[str, typer.Option(metavar="MODEL", help="What to call the model.")]
Device = Annotated[str, typer.Option("--device", metavar="NAME", help="auto, cpu, cuda or cuda:N.")]


def _config(preset: str, changes: list[str], **given: object) -> "RiskConfig":
    from chronotale.core.risk.config import find_preset

    return find_preset(preset).with_settings(
        [*(f"{k}={v}" for k, v in given.items() if v is not None), *changes]
    )


@commands.command()
def train(
    name: Name,
    task: Tasks = None,
    more_tasks: MoreTasks = None,
    labels: LabelsOption = None,
    source: Sources = None,
    preset: Preset = "default",
    encoder: EncoderOption = None,
    epochs: EpochsOption = None,
    seed: Seed = 0,
    changes: Changes = None,
    notes: Notes = False,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Start from a model that `pretrain` made.")
    ] = None,
    device: Device = "auto",
    database: Database = None,
) -> None:
    """Train a risk model on coded events, score it on held-out patients and store it.

    If it is cut short, the same command resumes it.

    Example: chronotale train --name first --task readmission
    """
    from chronotale.db.store import Store

    config = _config(preset, changes or [], encoder=encoder, epochs=epochs, seed=seed, notes=notes)
    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines.risk import train as pipeline
        from chronotale.pipelines.risk.experiments import Experiment

        experiment = Experiment(
            [*(task or ()), *(more_tasks or ())], labels, config, device, start_from=start_from
        )
        report = pipeline.train(store, name, experiment, sources=source or (), progress=progress)
    _tell_stored(name, report)


@commands.command()
def pretrain(
    name: Name,
    source: Sources = None,
    preset: Preset = "default",
    encoder: EncoderOption = None,
    epochs: Annotated[
        int | None, typer.Option("--epochs", min=1, metavar="N", help="Of pre-training.")
    ] = None,
    seed: Seed = 0,
    changes: Changes = None,
    notes: Notes = False,
    device: Device = "auto",
    database: Database = None,
) -> None:
    """Pre-train a risk model on records without labels, and store it for `train --from`.

    Example: chronotale pretrain --name base
    """
    from chronotale.db.store import Store

    config = _config(
        preset, changes or [], encoder=encoder, pretraining_epochs=epochs, seed=seed, notes=notes
    )
    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines.risk import train as pipeline

        report = pipeline.pretrain(
            store, name, config, sources=source or (), device=device, progress=progress
        )
    _tell_stored(name, report)


def _tell_stored(name: str, report: "ModelReport | None") -> None:
    """Under torchrun, only the first process has a report."""
    if report:
        output.print(f"Stored the model {name}. {report.in_words}")
        for warning in report.warnings:
            warn(warning)


@evaluate.command()
def risk(
    task: Tasks = None,
    more_tasks: MoreTasks = None,
    labels: LabelsOption = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", metavar="NAME", help="Such as tabular, tale-ehr, no-time or retain. Default: all."
        ),
    ] = None,
    source: Sources = None,
    preset: Preset = "default",
    encoder: EncoderOption = None,
    epochs: EpochsOption = None,
    seed: Seed = 0,
    changes: Changes = None,
    notes: Notes = False,
    paper_cut: Annotated[
        bool, typer.Option("--paper-cut", help="Cut cases just before onset, as the paper does. It leaks.")
    ] = False,
    device: Device = "auto",
    database: Database = None,
) -> None:
    """Train TALE-EHR, its ablations and its baselines on the same samples, and print their scores.

    With --task next-visit, score the codes of the next visit.

    Example: chronotale evaluate risk --task readmission --model tabular --model tale-ehr
    """
    from chronotale.db.store import Store

    config = _config(preset, changes or [], encoder=encoder, epochs=epochs or 5, seed=seed, notes=notes)
    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines.risk.evaluate_risk import evaluate_risk
        from chronotale.pipelines.risk.experiments import Experiment

        experiment = Experiment([*(task or ()), *(more_tasks or ())], labels, config, device, paper_cut)
        tables = evaluate_risk(store, experiment, models or (), source or (), progress)
    output.out(tables)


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
    changed: Annotated[
        bool, typer.Option("--changed", help="Only the patients whose record changed since their last risks.")
    ] = False,
    source: Sources = None,
    device: Device = "auto",
    database: Database = None,
) -> None:
    """Store a model's risks, for the app to show.

    Example: chronotale predict --model first --out risk.csv
    """
    from chronotale.db.store import Store

    with Store.open(database) as store, progress_bars() as progress:
        from chronotale.pipelines.risk import predict as pipeline

        done = pipeline.predict(
            store,
            model,
            sources=source or (),
            at=at,
            out=out,
            only_changed=changed,
            device=device,
            progress=progress,
        )
    written = f", and wrote them to {out}" if out else ""
    output.print(f"Stored {done.risks:,} risks for {done.patients:,} patients{written}.")
    for warning in done.warnings:
        warn(warning)
