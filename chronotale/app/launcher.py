"""Starts the app with nothing sent out, and on this machine only unless there is sign-in."""

import gc
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from chronotale.app.team import Team
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store

LOOPBACK = "127.0.0.1"
_DATABASE, _TEAM = "CHRONOTALE_DB", "CHRONOTALE_SERVED_TEAM"
_USUAL_PORTS = range(8501, 8521)
_OPTIONS = {
    "server.allowedHosts": [LOOPBACK, "localhost"],
    "server.fileWatcherType": "none",
    "logger.level": "error",
    "server.headless": True,
    "browser.serverAddress": LOOPBACK,
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # it would scan every open record after every click
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#0b6b78",
    "theme.dark.primaryColor": "#4db6c4",
}


def choose_port(wanted: int | None, address: str = LOOPBACK) -> int:
    ports = [wanted] if wanted else _USUAL_PORTS
    for port in ports:
        try:
            socket.create_server(
                (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
            ).close()
        except OSError:
            continue
        return port
    raise ChronotaleError(f"Port {ports[0]} is in use, or not open to you. Choose another with --port.")


def check_access(address: str, team_file: Path | None) -> None:
    if team_file:
        Team.read(team_file)
        if not find_spec("authlib"):
            raise ChronotaleError("Sign-in needs Authlib. Run: pip install 'chronotale[auth]'")
    elif address not in (LOOPBACK, "localhost", "::1"):
        raise ChronotaleError(
            f"At {address}, anyone who can reach this machine could read every patient.\n"
            "Set up sign-in first, and give its file with --team. See docs/server.md."
        )


def check_database(database: str | None) -> None:
    """A wrong --db is told in the terminal. With none, the app starts empty and offers to load data."""
    Store.open(database, create=not database).close()


def serve(
    database: str | None, port: int, *, browser: bool, address: str = LOOPBACK, team_file: Path | None = None
) -> None:
    """Runs until it is interrupted, and opens a browser where there is a screen."""
    import streamlit as st

    from chronotale.app.downloads import DOWNLOADS

    check_access(address, team_file)
    # In the environment, a password does not show in the list of processes.
    os.environ[_DATABASE] = database or ""
    os.environ[_TEAM] = str(team_file.resolve()) if team_file else ""
    options = {**_OPTIONS, "server.port": port, "server.address": address}
    if team := served_team():
        options |= {"secrets.files": [os.environ[_TEAM]], "browser.serverAddress": team.host}
        options["server.allowedHosts"] = [team.host, LOOPBACK, "localhost"]
    gc.set_threshold(200_000)  # a long record is a million small objects, which the collector would rescan
    if browser and not team and _has_a_screen():
        threading.Timer(1, webbrowser.open, [f"http://{LOOPBACK}:{port}"]).start()
    with suppress(KeyboardInterrupt):
        st.App(Path(__file__).with_name("main.py"), routes=[DOWNLOADS]).run(config=options)


def _has_a_screen() -> bool:
    """Without one, a browser for text would take over the terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def served_store() -> Store:
    return Store.open(os.environ.get(_DATABASE))


def served_team() -> Team | None:
    """Read anew each time, so that taking a role away needs no restart."""
    return Team.read(Path(file)) if (file := os.environ.get(_TEAM)) else None
