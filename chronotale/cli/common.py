"""What the commands share: the database option, progress bars and plain output."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich import progress as bars
from rich.console import Console

from chronotale.core.progress import Progress

Database = Annotated[
    str | None,
    typer.Option(
        "--db",
        envvar="CHRONOTALE_DB",
        metavar="URL",
        help="A SQLite file or a PostgreSQL URL. Default: chronotale.db in this folder.",
    ),
]

# Markup is off, because paths and ids are the user's text.
output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def warn(message: str) -> None:
    messages.print(f"Warning: {message}", style="yellow")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step, on standard error."""
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=messages,
        redirect_stdout=False,
    )
    steps: dict[str, bars.TaskID] = {}

    def show(step: str, done: int, total: int | None) -> None:
        if step not in steps:
            display.start()
            steps[step] = display.add_task(step, total=total)
        display.update(steps[step], completed=done, total=total)

    try:
        yield show
    finally:
        if steps:
            display.stop()
