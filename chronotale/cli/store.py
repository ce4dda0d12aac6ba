"""The commands that open a database: demo, serve, status and extract."""

import json
from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, messages, output, progress_bars, warn
from chronotale.cli.imports import Scheduler, Workers
from chronotale.cli.text import EncoderFolder, RulesOnly, WordsOption

commands = typer.Typer()

Port = Annotated[
    int | None,
    typer.Option("--port", min=1, max=65535, metavar="N", help="Default: the first free one from 8501."),
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser window.")]


@commands.command()
def demo(
    database: Database = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Build it, and do not open the app.")] = False,
) -> None:
    """Build the demo once, and open the app on it.

    Without --db it has a file of its own, chronotale-demo.db.

    Example: chronotale demo
    """
    from chronotale.db.store import Store
    from chronotale.pipelines.demo.demo import DEMO_FILE, build_demo

    database = database or DEMO_FILE
    with Store.open(database, create=True) as store, progress_bars() as progress:
        build_demo(store, progress=progress)
    output.print(f"The demo is in {store.name}.")
    if not no_serve:
        serve(database, port, no_browser)


@commands.command()
def serve(
    database: Database = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    address: Annotated[
        str, typer.Option("--address", metavar="ADDRESS", help="Where to listen. Any other needs --team.")
    ] = "127.0.0.1",
    team: Annotated[Path | None, typer.Option(metavar="FILE", help="Sign-in settings and roles.")] = None,
) -> None:
    """Run the app, for this machine only unless there is sign-in.

    Example: chronotale serve --db ward.db --port 8600
    """
    from chronotale.app import launcher

    launcher.check_access(address, team)
    port = launcher.choose_port(port, address)
    launcher.check_database(database)
    messages.print(f"Chronotale is at http://{address}:{port}. Press Ctrl+C to stop it.")
    launcher.serve(database, port, browser=not no_browser, address=address, team_file=team)


@commands.command()
def status(
    database: Database = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Count what the database holds.

    Example: chronotale status --json
    """
    from chronotale.pipelines.admin.status import status as count

    counts = count(database)
    lines = (f"{name.replace('_', ' ').capitalize():<13}{number:>12,}" for name, number in counts.items())
    output.print(json.dumps(counts) if as_json else "\n".join(lines))


@commands.command()
def extract(
    database: Database = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 03/04/2024. At first, month first."),
    ] = None,
    words: WordsOption = None,
    rules_only: RulesOnly = False,
    encoder: EncoderFolder = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find times and events in the notes that are new or out of date.

    The order of day and month, and a site's words, are remembered for the next run. The pages of long
    records are then prepared, so that they open quickly.

    Example: chronotale extract --workers 2
    """
    from chronotale.db.first_screens import long_records
    from chronotale.db.store import Store
    from chronotale.pipelines.notes import extract as pipeline

    with Store.open(database) as store, progress_bars() as progress:
        found = pipeline.extract(
            store,
            pipeline.chosen_settings(store, words, day_first),
            rules_only=rules_only,
            encoder_folder=encoder,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        if keys := long_records(store):
            from chronotale.app.patient.first_screen import store_first_screens

            store_first_screens(store, keys, progress)
    for failure in found.failures:
        warn(failure)
    output.print(str(found))
    if found.failures:
        raise typer.Exit(1)
