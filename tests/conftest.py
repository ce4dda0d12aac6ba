"""Fixtures for every test."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import settings

from chronotale.cli import main
from chronotale.db.store import Store
from chronotale.db.store import database_url as parse_url

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the fault tests at their full size")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    """A process of its own, a public data set or a database server makes any test slow."""
    for item in items:
        chosen = item.callspec.params.get("database_url") if hasattr(item, "callspec") else None
        if chosen == "postgres" or {"chronotale", "data", "postgres_url"} & {*item.fixturenames}:
            item.add_marker("slow")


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


@pytest.fixture
def in_process(tmp_path, monkeypatch, capsys):
    """Like `chronotale`, but it saves seconds of imports. It gives the messages, and not what is exported."""

    def run(*arguments):
        capsys.readouterr()
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.chdir(tmp_path)
            patch.delenv("CHRONOTALE_DB", raising=False)
            patch.setattr(sys, "argv", ["chronotale", *map(str, arguments)])
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(in_process):
    """Runs a command that must fail, and gives its message."""

    def run(*arguments):
        done = in_process(*arguments)
        assert done.returncode == 1
        return done.stderr.partition("Error: ")[2]

    return run


@contextmanager
def postgres_database(template="template0"):
    if not (server := os.environ.get("CHRONOTALE_TEST_POSTGRES")):
        pytest.skip("set CHRONOTALE_TEST_POSTGRES to the URL of a PostgreSQL server")
    name = f"chronotale_test_{uuid.uuid4().hex}"
    admin = sa.create_engine(parse_url(server), isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE {template}")
        connection.exec_driver_sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
        yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        # WITH (FORCE) would fail if it met autovacuum, which is not ours to end.
        ours = f"FROM pg_stat_activity WHERE datname = '{name}' AND usename = current_user"
        connection.exec_driver_sql(f"SELECT pg_terminate_backend(pid) {ours}")
        connection.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture(scope="session")
def postgres_template():
    """The name of a database with empty tables. Copying it is quicker than running the migrations."""
    with postgres_database() as url:
        Store.open(url).close()
        yield sa.make_url(url).database


@pytest.fixture
def postgres_url(request):
    """An empty database on the server that CHRONOTALE_TEST_POSTGRES names. For `store`, it has its tables."""
    template = (
        request.getfixturevalue("postgres_template") if "store" in request.fixturenames else "template0"
    )
    with postgres_database(template) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    return str(tmp_path / "test.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it is quicker than running the migrations."""
    Store.open(path := tmp_path_factory.mktemp("empty") / "empty.db", create=True).close()
    return path


@pytest.fixture
def store(database_url, empty_database):
    if database_url.endswith(".db"):
        shutil.copy(empty_database, database_url)
    with Store.open(database_url, create=True) as opened:
        yield opened


@pytest.fixture(autouse=True)
def keep_main(monkeypatch):
    """AppTest leaves its script as `__main__`, and a later test's worker processes would run that."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
