"""Writes files atomically: they appear whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from chronotale.core.errors import ChronotaleError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path for a file or a folder. It takes the name `path` once the block has ended well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch = Path(tempfile.mkdtemp(prefix=".chronotale-", dir=path.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield scratch / "part"
        if path.is_dir():
            path.rmdir()
        elif path.exists():
            shutil.copymode(path, scratch / "part")
        (scratch / "part").replace(path)
    finally:
        shutil.rmtree(scratch)


@contextmanager
def text_output(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file to write, or standard output for None. Line ends are written as they are given."""
    if path is None:
        sys.stdout.flush()
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as stream:
            yield stream
    elif path.is_dir():
        raise ChronotaleError(f"{path} is a folder. Give --out a file's name.")
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("w", encoding=encoding, newline="") as stream:
            yield stream
    else:
        with replacing(path) as part, part.open("w", encoding=encoding, newline="") as stream:
            yield stream


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a cell as a formula. OMOP's negative ids stay as they are."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not cell[1:].isdigit()
    return f"'{cell}" if is_formula else cell
