"""A team's server as the manual sets it up, on loopback: PostgreSQL, an OpenID provider and a TLS proxy."""

import getpass
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.ports import free_port, wait_for_port

MANUAL = (Path(__file__).parents[2] / "docs/server.md").read_text("utf-8")
# Caddy opens no port but the site's, and asks nobody about the certificate.
ONLY_HERE = "{\n\tadmin off\n\tauto_https off\n\tocsp_stapling off\n\tdefault_bind 127.0.0.1\n}\n"


def from_manual(language, changes):
    (block,) = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    for old, new in changes.items():
        assert old in block
        block = block.replace(old, new)
    return block


def program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return str(found or pytest.skip(f"install {name} to test a team's server"))


class Postgres:
    """A server of the test's own, which it may stop."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.user = "nobody" if getpass.getuser() == "root" else None  # it refuses to run as root
        self.url = f"postgresql://chronotale@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--username=chronotale", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--options", options, "--log", f"{self.folder}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def _run(self, name, *arguments):
        command = [program(name), "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


@dataclass
class Hospital:
    address: str
    provider: str
    team_file: Path
    postgres: Postgres


@contextmanager
def hospital(folder, fill):
    """`fill` is given the database's URL before the app starts."""
    caddy, openssl = program("caddy"), program("openssl")
    app, proxy, provider = free_port(), free_port(), free_port()
    site = {"chronotale.example.org": f"127.0.0.1:{proxy}"}
    team = from_manual("toml", site | {"https://login.example.org": f"http://127.0.0.1:{provider}"})
    (folder / "team.toml").write_text(team)
    caddyfile = from_manual("caddyfile", site | {"/etc/ssl": str(folder), "8501": str(app)})
    (folder / "Caddyfile").write_text(ONLY_HERE + caddyfile)
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -keyout chronotale.key -out chronotale.crt -subj /CN=test"
    )
    command = [openssl, *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    with ExitStack() as stack:

        def launch(name, *command, **environment):
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log
            )
            stack.callback(process.wait)
            stack.callback(process.kill)

        launch("proxy", caddy, "run", XDG_DATA_HOME=str(folder), XDG_CONFIG_HOME=str(folder))
        launch(
            "provider", sys.executable, "-m", "oidc_provider_mock", "--host=127.0.0.1", f"--port={provider}"
        )
        postgres = Postgres(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres.start()
        stack.callback(postgres.stop)
        fill(postgres.url)
        launch(
            "app",
            sys.executable,
            "-m",
            "chronotale",
            "serve",
            f"--port={app}",
            "--team=team.toml",
            f"--db={postgres.url}",
        )
        for port in (proxy, provider, app):
            wait_for_port(port)
        yield Hospital(
            f"https://127.0.0.1:{proxy}/", f"http://127.0.0.1:{provider}/", folder / "team.toml", postgres
        )
    assert "Traceback" not in (log := (folder / "app.log").read_text()), log
