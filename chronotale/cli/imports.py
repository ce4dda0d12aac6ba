"""The commands about imports, and the options for spreading work that `extract` shares with them."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, output, progress_bars, warn
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import EventKind
from chronotale.pipelines.common.format_names import SourceFormat

commands = typer.Typer()

Workers = Annotated[int, typer.Option("--workers", min=1, metavar="N", help="Processes to work in.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://HOST:8786."),
]


@commands.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders, zips or gzips.")],
    database: Database = None,
    format: Annotated[SourceFormat | None, typer.Option(help="Default: recognised from the files.")] = None,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Whose patients these are. Name an earlier source to add to its own."
        ),
    ] = None,
    maps: Annotated[
        list[Path] | None,
        typer.Option("--map", metavar="FILE", help="Roll codes up by a PheCode, CCS or NDC map. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="FIELD=HEADING", help='Such as "patient_id=Case no". Repeatable.'),
    ] = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a table's codes, such as ICD10CM.")
    ] = None,
    kind: Annotated[EventKind | None, typer.Option(help="Of a table's events.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 03/04/2024.")
    ] = None,
    decimal_comma: Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234.")
    ] = None,
    years_until: Annotated[
        int | None,
        typer.Option(min=1900, max=2300, metavar="YEAR", help="The latest year that 03/04/24 may mean."),
    ] = None,
    trust_names: Annotated[
        bool | None,
        typer.Option("--trust-names/--ignore-names", help="Whether allergies.csv holds allergies."),
    ] = None,
    synthetic: Annotated[bool, typer.Option("--synthetic", help="Mark the patients as not real.")] = False,
    rejects: Annotated[Path, typer.Option(metavar="FILE", help="Where rejected rows go.")] = Path(
        "chronotale-rejected.csv"
    ),
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Load patients, coded events and notes. Loading them again changes nothing.

    Example: chronotale import mimic-iv-demo --map phecode12.csv.gz
    """
    from chronotale.db.store import NoDatabaseError, Store
    from chronotale.pipelines.importing import ImportOptions, reading
    from chronotale.pipelines.sources.plans import Hints

    hints = Hints(_headings(columns or []), system, kind, day_first, decimal_comma, years_until, trust_names)
    options = ImportOptions(format, source, hints, maps or (), synthetic, workers, scheduler)
    with suppress(NoDatabaseError):  # a database that cannot be used is worth knowing of before a long read
        Store.open(database).close()
    with (
        progress_bars() as progress,
        reading(paths, options, rejects, progress) as read,
        Store.open(database, create=True) as store,
    ):
        reports = read.store_in(store, progress)
    for report in reports:
        output.print(report.summary())
        for caution in report.cautions(read.rejects.path):
            warn(caution)


@commands.command()
def imports(
    database: Database = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """List the imports, the newest first. Times are UTC.

    Example: chronotale imports --source clinic
    """
    from chronotale.db.imports import list_imports
    from chronotale.db.store import Store
    from chronotale.pipelines.admin.imports import as_json_lines, as_table

    with Store.open(database) as store:
        found = list_imports(store, source)
    output.print(as_json_lines(found) if as_json else as_table(found))


@commands.command("take-back")
def take_back(
    number: Annotated[
        int, typer.Argument(metavar="IMPORT", min=1, help="Its number, as `imports` lists it.")
    ],
    database: Database = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
    lose_corrections: Annotated[
        bool,
        typer.Option("--lose-corrections", help="Go on though people have corrected or signed its notes."),
    ] = False,
) -> None:
    """Undo an import. What it replaced stands again, and what another import gave too stays.

    Example: chronotale take-back 12 --dry-run
    """
    from chronotale.db.loading import taking_back
    from chronotale.db.store import Store
    from chronotale.pipelines.admin.imports import losses_in_words

    with Store.open(database) as store:
        losses = taking_back.would_take_back(store, number)
        if dry_run:
            output.print(f"Taking back import {number} would remove {losses_in_words(losses)}.")
            return
        if losses.judgements and not lose_corrections:
            raise ChronotaleError(
                f"Taking back import {number} would remove {losses_in_words(losses)}.\n"
                "Give --lose-corrections if you mean that."
            )
        with progress_bars() as progress:
            taking_back.take_back(store, number, progress)
    output.print(f"Took back import {number}, which removed {losses_in_words(losses)}.")


@commands.command("import-annotations")
def import_annotations(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="JSON Lines, TimeML, i2b2, Anafora or brat, or a zip.")
    ],
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the file's or folder's.")
    ] = None,
    database: Database = None,
) -> None:
    """Store annotations of stored notes as a layer, to compare with others and to adopt in the app.

    Example: chronotale import-annotations review --layer pilot
    """
    from chronotale.db.store import Store
    from chronotale.pipelines.formats import read_corpus
    from chronotale.pipelines.notes.layers import import_layer

    with Store.open(database) as store:
        imported = import_layer(store, list(read_corpus(path, exact=True)), layer or path.resolve().stem)
    if not imported.notes:
        raise ChronotaleError(str(imported))
    output.print(str(imported))


def _headings(columns: list[str]) -> dict[str, str]:
    if wrong := [column for column in columns if "=" not in column]:
        raise ChronotaleError(
            f'--column {wrong[0]} lacks its field. Write it like --column "time={wrong[0]}".'
        )
    return {field.strip(): heading for field, _, heading in (column.partition("=") for column in columns)}
