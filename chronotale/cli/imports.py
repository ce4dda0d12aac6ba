"""The `import` command, and the options for spreading work that `extract` shares with it."""

from typing import Annotated

import typer

commands = typer.Typer()

Workers = Annotated[int, typer.Option("--workers", min=1, metavar="N", help="Processes to work in.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://HOST:8786."),
]
