"""Small fictional inputs, each with the right result. The cases are model-written.

A case is a folder of inputs with a case.json: `right` says what is right and why, `run` lists commands, and
`expect` lists checks. A check counts the entries `of` what it reads `from` that fit `where`, or tests their
`order`. In `where`, a string is a regular expression, and {"not": X} is the reverse of X.
"""

import json
import math
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from chronotale.cli import commands
from chronotale.core.errors import ChronotaleError

CASES = sorted(file.parent for file in (Path(__file__).parent / "cases").glob("*/case.json"))
EXPORTS = {"timeline": "timeline --to json", "summary": "summary", "notes": "annotations --to jsonl"}


def at(node, path):
    """A path goes through objects, and through every member of a list."""
    if isinstance(node, list):
        return [value for member in node or [None] for value in at(member, path)]
    return at(node.get(path[0]) if isinstance(node, dict) else None, path[1:]) if path else [node]


def is_like(value, wanted):
    if isinstance(wanted, str):
        return value is not None and bool(re.search(wanted, str(value), re.I | re.S))
    if wanted is None or isinstance(wanted, bool):
        return value is wanted
    return isinstance(value, int | float) and math.isclose(value, wanted, rel_tol=1e-6)


def fits(entry, where):
    def holds(found, wanted):
        return (
            not holds(found, wanted["not"])
            if isinstance(wanted, dict)
            else any(is_like(v, wanted) for v in found)
        )

    return all(holds(at(entry, field.split(".")), wanted) for field, wanted in where.items())


@pytest.mark.slow
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, tmp_path, monkeypatch, capsys, empty_database):
    case = json.loads((folder / "case.json").read_text("utf-8"))
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "inputs"))
    monkeypatch.setenv("CHRONOTALE_DB", str(shutil.copy(empty_database, tmp_path / "case.db")))

    def run(command):
        capsys.readouterr()
        assert not commands(shlex.split(command), standalone_mode=False)
        return capsys.readouterr().out

    def read(source):
        name, _, options = source.partition(" ")
        if name == "status":
            return [json.loads(run("status --json"))]
        out = tmp_path / "out.jsonl"
        out.unlink(missing_ok=True)
        run(f"export {EXPORTS[name]} {options} --out ../{out.name}")
        content = out.read_bytes()
        return list(map(json.loads, [content] if name == "timeline" else content.splitlines()))

    for command in case["run"]:
        with suppress(*[ChronotaleError] * case.get("may_refuse", False)):
            run(command)
    found = {source: read(source) for source in {check["from"] for check in case["expect"]}}
    for check in case["expect"]:
        entries = found[check["from"]]
        if "of" in check:
            entries = [
                {"patient_id": entry.get("patient_id")} | own
                for entry in entries
                for own in at(entry, [check["of"]])
                if own
            ]
        if "order" in check:
            places = [[fits(entry, where) for entry in entries].index(True) for where in check["order"]]
            assert places == sorted(places), case["right"]
        else:
            count = sum(fits(entry, check["where"]) for entry in entries)
            assert count == check.get("count", count or 1), f"{case['right']} {check} {entries}"
