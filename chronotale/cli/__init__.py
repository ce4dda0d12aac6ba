"""The `chronotale` command.

Arguments go in, and one pipeline is called. The commands hold no logic, and import their pipelines late so
that `--help` is quick. This file registers the command modules. Read `store.py` first.
"""

import errno
import sys

import typer

from chronotale.cli import cohorts, exports, imports, learning, risk, store, team, text
from chronotale.cli.common import messages
from chronotale.core.errors import ChronotaleError

commands = typer.Typer(
    help="A patient's notes, codes and disease risk on one time axis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, which hold patient data
    rich_markup_mode=None,
)
evaluate = typer.Typer(help="Score Chronotale against known answers.", no_args_is_help=True)

for module in (store, imports, text, cohorts, risk, learning, exports, team):
    commands.add_typer(module.commands)
for module in (text, risk, learning):
    evaluate.add_typer(module.evaluate)
commands.add_typer(evaluate, name="evaluate")


def main() -> None:
    try:
        commands(prog_name="chronotale")
    except ChronotaleError as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(1)
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EFBIG)
        cure = "Make room on the disk" if is_full else "Check the path"
        messages.print(f"Error: {location}{error.strerror or error}. {cure}, and try again.", style="red")
        sys.exit(1)
