"""The real app in the system's Chromium."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from chronotale.db.store import Store
from chronotale.pipelines.demo.demo import build_demo
from tests.ports import free_port, wait_for_port

PATIENCE_SECONDS = 60
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]
# The address bar's pop-ups take a second to load in each window. This replaces Playwright's own list.
UNUSED = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding,HttpsUpgrades,MediaRouter"
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.db"
    with Store.open(path, create=True) as store:
        build_demo(store, simulated=1020)  # fewer would be cross-validated, which takes longer
    return path


@pytest.fixture
def demo_file(built_demo, tmp_path):
    """A small demo that the test may change."""
    copy = tmp_path / "demo.db"
    with closing(sqlite3.connect(built_demo)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


@pytest.fixture
def launch(tmp_path):
    """Starts a server and waits for its port. The app's log must hold no traceback once all have stopped."""
    servers = []

    def start(command, port, log):
        servers.append(subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log))
        wait_for_port(port, PATIENCE_SECONDS)

    yield start
    for server in servers:
        server.kill()
        server.wait()
    if (tmp_path / "serve.log").exists():
        assert "Traceback" not in (log := (tmp_path / "serve.log").read_text()), log


@pytest.fixture
def serve(launch, tmp_path):
    """Runs `chronotale serve` on a database, and gives its address."""

    def start(database, *options, port=None):
        port = port or free_port()
        command = [sys.executable, "-m", "chronotale", "serve", "--db", str(database), "--port", str(port)]
        with (tmp_path / "serve.log").open("a") as log:
            launch([*command, *options, "--no-browser"], port, log)
        return f"http://127.0.0.1:{port}/"

    return start


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test the app in a browser")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", NO_OTHER_HOST, UNUSED, *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def new_page(browser):
    """Opens a laptop's window with cookies of its own. A request to another host fails the test."""
    contexts, asked = [], []

    def open_window():
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: asked.append(request.url))
        contexts.append(context)
        return context.new_page()

    yield open_window
    for context in contexts:
        context.close()
    assert [url for url in asked if urlsplit(url).hostname not in ("127.0.0.1", None)] == []


@pytest.fixture
def page(new_page):
    return new_page()
