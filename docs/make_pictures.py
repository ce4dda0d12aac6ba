"""Takes the manual's pictures by following the tutorial in the system's Chromium.

python docs/make_pictures.py [DEMO.db]

It builds a fresh demo, which takes a few minutes. Name a demo that is already built to use a copy of that.
"""

import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PICTURES = Path(__file__).parent / "pictures"
TUTORIAL = (Path(__file__).parent / "tutorial.md").read_text("utf-8")
CHRONOTALE = [sys.executable, "-m", "chronotale"]
HOST, WIDTH, HEIGHT = "127.0.0.1", 1366, 860
PATIENCE_SECONDS = 90
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


def run(folder, *arguments):
    subprocess.run([*CHRONOTALE, *arguments], cwd=folder, check=True)


@contextmanager
def serving(database):
    """Runs the app on a free port, and gives its address."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([*CHRONOTALE, "serve", "--db", database, "--port", str(port), "--no-browser"])
    try:
        for _ in range(PATIENCE_SECONDS * 10):
            with suppress(OSError), socket.create_connection((HOST, port)):
                break
            time.sleep(0.1)
        yield f"http://{HOST}:{port}/"
    finally:
        server.kill()
        server.wait()


def settle(page):
    page.wait_for_timeout(1000)
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_timeout(1000)


def open_patient(page, address, name):
    page.goto(address)
    page.get_by_role("link", name=name).click()
    page.wait_for_selector(".row")


def take(page, name, height=HEIGHT):
    page.mouse.move(0, 0)
    settle(page)
    page.screenshot(path=PICTURES / name, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


def show_the_demo(page, address):
    open_patient(page, address, "Ada Fictional")
    take(page, "timeline.png")

    # The correction has no picture. It is made so that a step that no longer works fails here.
    phrase = page.locator("mark.time", has_text="a week ago")
    phrase.click()
    page.get_by_role("textbox", name="Your name").fill("Reader")
    page.keyboard.press("Enter")
    for button, reading in (("Duration", "Duration"), ("Undo", "Date")):
        settle(page)
        page.get_by_role("button", name=re.compile(rf"^{button}\b")).click()
        expect(phrase).to_have_attribute("title", reading)

    page.get_by_text("Why this risk", exact=True).click()
    page.wait_for_selector(".why .listing")
    take(page, "risk.png")


def load_the_note(folder):
    """Saves the tutorial's note, and runs its commands up to `serve`."""
    [note] = re.findall(r"^```text\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)
    (folder / "visit.txt").write_text(note, "utf-8")
    for line in re.findall(r"^chronotale (?!serve)(.+)", TUTORIAL, re.MULTILINE):
        run(folder, *shlex.split(line))


def main(built_demo=None):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("Install Chromium to take the pictures.")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        if built_demo:
            run(".", "backup", folder / "demo.zip", "--db", built_demo)
            run(folder, "restore", "demo.zip", "--db", "demo.db")
        run(folder, "demo", "--no-serve", "--db", "demo.db")
        load_the_note(folder)

        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.route(lambda url: urlsplit(url).hostname != HOST, lambda route: route.abort())
        with serving(folder / "demo.db") as address:
            show_the_demo(page, address)
        with serving(folder / "mine.db") as address:
            open_patient(page, address, "visit")
            take(page, "own-note.png", 510)


if __name__ == "__main__":
    main(*sys.argv[1:])
