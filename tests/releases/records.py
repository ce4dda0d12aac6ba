"""Reads what a release recorded of itself, and compares today's output with it.

Each folder here is named for a release's commit. Add one with each release, and never edit an old one.

    surface.json     the functions, commands and output that users' programs rely on
    store.db.xz      a database that the release made, with corrections and a trained model
    expected.json    what that database must still hold
"""

import csv
import json
import lzma
import os
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

from chronotale.cli import commands

RISK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Release:
    folder: Path

    @cached_property
    def surface(self):
        return json.loads((self.folder / "surface.json").read_text("utf-8"))

    @cached_property
    def expected(self):
        return json.loads((self.folder / "expected.json").read_text("utf-8"))

    def unpack(self, home):
        """Puts the database into a folder, with the files that the recorded commands read."""
        (home / "old.db").write_bytes(lzma.decompress((self.folder / "store.db.xz").read_bytes()))
        for name, lines in (self.surface["files"] | self.expected["files"]).items():
            (home / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


RELEASES = [Release(file.parent) for file in sorted(Path(__file__).parent.glob("*/surface.json"))]


def includes(now, old):
    """Whether today's value has all that the old one had. It may have more, and * stands for anything."""
    match old:
        case dict():
            return isinstance(now, dict) and all(key in now and includes(now[key], old[key]) for key in old)
        case list():
            return isinstance(now, list) and all(any(includes(new, each) for new in now) for each in old)
        case str() if "*" in old:
            return now == old or fnmatchcase(str(now), old)
        case float():
            return isinstance(now, int | float) and abs(now - old) <= RISK_TOLERANCE
    return now == old


def parse_records(text):
    """One JSON object, JSON Lines or CSV. A CSV's row also gets its header, as "columns"."""
    if text.startswith("{\n"):
        return [json.loads(text)]
    if text.startswith("{"):
        return [json.loads(line) for line in text.splitlines()]
    rows = csv.DictReader(text.splitlines())
    return [
        {name: float(cell) if name == "risk" else cell for name, cell in row.items()}
        | {"columns": ",".join(rows.fieldnames)}
        for row in rows
    ]


def check_output(home, run, holds=(), lacks=()):
    """Runs a recorded command. NEW is an unused name, and "> FILE" says where its output is to be found."""
    line, _, file = run.replace("NEW", uuid4().hex).partition(" > ")
    with (
        patch.dict(os.environ, CHRONOTALE_DB="old.db"),
        chdir(home),
        (home / "printed").open("w", encoding="utf-8") as printed,
        redirect_stdout(printed),
    ):
        status = commands(line.split(), standalone_mode=False)  # in this process, so that torch loads once
    assert not status, f"chronotale {run} ended with status {status}."
    records = parse_records((home / (file or "printed")).read_text("utf-8"))
    gone = [record for record in holds if not includes(records, [record])]
    assert not gone, f"chronotale {run} no longer gives {gone[0]}.\nIt gives {records[:10]}"
    back = [record for record in lacks if includes(records, [record])]
    assert not back, f"chronotale {run} again gives what a user removed: {back}"
