"""Fixtures for every test."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. Tests that need it skip where it is absent."""
    folder = Path(os.environ.get("CHRONOTALE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set CHRONOTALE_DATA to the folder of public data sets")
    return folder


@pytest.fixture
def chronotale(tmp_path):
    """Runs the real command in a scratch folder."""

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "chronotale", *map(str, arguments)],
            cwd=tmp_path,
            env={name: value for name, value in os.environ.items() if name != "CHRONOTALE_DB"},
            capture_output=True,
            encoding="utf-8",
        )

    return run
