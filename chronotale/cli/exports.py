"""The commands that take data out of a database, and put a backup back."""

from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, output, progress_bars, warn
from chronotale.cli.text import NotesOut, ToFormat, wrote
from chronotale.core.progress import silent
from chronotale.pipelines.common.format_names import Format, TimelineFormat

commands = typer.Typer()
export = typer.Typer(
    help="Write a timeline, summaries, the cohort or annotations to files.", no_args_is_help=True
)
commands.add_typer(export, name="export")

Source = Annotated[str | None, typer.Option(metavar="NAME", help="Look only in this source.")]
AsKnownOn = Annotated[
    str | None, typer.Option(metavar="T", help="Leave out what became known after this time.")
]


@export.command()
def timeline(
    patient: Annotated[str, typer.Argument(metavar="PATIENT", help="The id that the source gave.")],
    database: Database = None,
    to: Annotated[
        TimelineFormat | None,
        typer.Option(case_sensitive=False, help="Default: json for a .json file, and else csv."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    source: Source = None,
    as_known_on: AsKnownOn = None,
) -> None:
    """Write a patient's timeline as CSV, JSON or a FHIR bundle.

    Example: chronotale export timeline 10014729 --to fhir --out bundle.json
    """
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.export.timeline import export_timeline

    with open_for_export(database, out) as store:
        count = export_timeline(store, patient, to, out, source=source, as_known_on=as_known_on, warn=warn)
    wrote(count, "item", out)


@export.command()
def summary(
    database: Database = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient.")] = None,
    source: Source = None,
    as_known_on: AsKnownOn = None,
    sensitive: Annotated[
        bool, typer.Option("--sensitive", help="Let social and sensitive findings be key events.")
    ] = False,
) -> None:
    """Write each patient's problems, drugs, allergies, what is due and key events, as JSON Lines.

    Example: chronotale export summary --out summaries.jsonl
    """
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.export.summary import export_summaries

    with open_for_export(database, out) as store, progress_bars() as progress:
        count = export_summaries(
            store,
            out,
            patient_id=patient,
            source=source,
            as_known_on=as_known_on,
            sensitive=sensitive,
            warn=warn,
            progress=progress if out else silent,
        )
    wrote(count, "patient", out)


@export.command()
def cohort(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or an empty folder.")],
    database: Database = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source. May be repeated.")
    ] = None,
) -> None:
    """Write every patient's coded record as a MEDS data set.

    Example: chronotale export cohort --out meds
    """
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.export.cohort import export_cohort

    with open_for_export(database, out) as store, progress_bars() as progress:
        count = export_cohort(store, out, sources or (), progress)
    wrote(count, "patient", out)


@export.command()
def annotations(
    database: Database = None,
    to: ToFormat = Format.JSONL,
    out: NotesOut = None,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient's notes.")] = None,
    source: Source = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Only notes that a person corrected.")
    ] = False,
) -> None:
    """Write the notes with their times and events, as people have corrected them.

    Example: chronotale export annotations --to brat --out review
    """
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.export.annotations import export_annotations

    with open_for_export(database, out) as store, progress_bars() as progress:
        count = export_annotations(
            store,
            to,
            out,
            patient_id=patient,
            source=source,
            corrected_only=corrected,
            warn=warn,
            progress=progress if out else silent,
        )
    wrote(count, "note", out)


@export.command()
def gold(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or an empty folder.")],
    database: Database = None,
    to: ToFormat = Format.JSONL,
) -> None:
    """Write the signed-off notes as they were signed, with a manifest.

    Example: chronotale export gold --out gold
    """
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.export.gold import export_gold, left_out_in_words

    with open_for_export(database, out) as store:
        count, left_out = export_gold(store, to, out)
    wrote(count, "note", out)
    for line in left_out_in_words(left_out):
        warn(line)


@commands.command()
def backup(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new file, or an earlier backup to replace.")
    ],
    database: Database = None,
) -> None:
    """Save the whole database in one file, with its models and corrections. Others may go on working.

    Example: chronotale backup ward.zip
    """
    from chronotale.db.store import Store
    from chronotale.pipelines.admin import backup as pipeline

    with Store.open(database) as store, progress_bars() as progress:
        pipeline.backup(store, file, progress)
    output.print(f"Saved {store.name} in {file}.")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `chronotale backup` wrote.")],
    database: Database = None,
    replace: Annotated[bool, typer.Option("--replace", help="Lose all that the database holds now.")] = False,
) -> None:
    """Load a backup into an empty database, whether SQLite or PostgreSQL.

    Example: chronotale restore ward.zip --db postgresql://chronotale@localhost/ward
    """
    from chronotale.pipelines.admin import backup as pipeline

    with progress_bars() as progress:
        name = pipeline.restore(file, database, replace=replace, progress=progress)
    output.print(f"Restored {file} into {name}.")
