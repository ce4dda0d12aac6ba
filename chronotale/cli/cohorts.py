"""The command that finds patients."""

from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, messages, progress_bars

commands = typer.Typer()


@commands.command()
def find(
    query: Annotated[Path, typer.Argument(metavar="QUERY", help="A TOML file of steps.")],
    database: Database = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    labels: Annotated[
        bool,
        typer.Option("--labels", help="Write labels for `train --labels`. The last step is the outcome."),
    ] = False,
) -> None:
    """Find patients by what happened and when.

    Example: chronotale find bleeding.toml --out matches.csv
    """
    from chronotale.pipelines.cohorts.find import query_in, write_labels, write_matches
    from chronotale.pipelines.export import open_for_export

    asked = query_in(query)
    with open_for_export(database, out) as store, progress_bars() as progress:
        report = (write_labels if labels else write_matches)(store, asked, out, progress)
    messages.print("\n".join(report))
