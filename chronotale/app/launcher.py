"""Starts the app, on this machine only and with nothing sent out."""

import os
import socket
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store

ADDRESS = "127.0.0.1"
DATABASE_VARIABLE = "CHRONOTALE_DB"
_USUAL_PORTS = range(8501, 8521)
_OPTIONS = {
    "server.address": ADDRESS,
    "server.allowedHosts": [ADDRESS, "localhost"],
    "server.fileWatcherType": "none",
    "server.showEmailPrompt": False,
    "browser.serverAddress": ADDRESS,
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "runner.magicEnabled": False,
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#0b6b78",
    "theme.dark.primaryColor": "#4db6c4",
}


def choose_port(wanted: int | None) -> int:
    ports = [wanted] if wanted else _USUAL_PORTS
    for port in ports:
        try:
            socket.create_server((ADDRESS, port)).close()
        except OSError:
            continue
        return port
    raise ChronotaleError(f"Port {ports[0]} is in use, or not open to you. Choose another with --port.")


def check_database(database: str | None) -> None:
    """A wrong --db is told in the terminal. With none, the app starts empty and offers to load data."""
    Store.open(database, create=not database).close()


def serve(database: str | None, port: int, *, browser: bool) -> None:
    """Runs until it is interrupted, and opens a browser where there is a screen."""
    from streamlit.web import bootstrap

    # In the environment, a password does not show in the list of processes.
    os.environ[DATABASE_VARIABLE] = database or ""
    options = {**_OPTIONS, "server.port": port} | ({} if browser else {"server.headless": True})
    bootstrap.load_config_options(options)
    bootstrap.run(str(Path(__file__).with_name("main.py")), False, [], options)


def served_store() -> Store:
    return Store.open(os.environ.get(DATABASE_VARIABLE))
