"""What a user does in the browser."""

import re
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.ports import free_port, wait_for_port


@contextmanager
def serving(database):
    """For tests that share a server. Gives its address."""
    port = free_port()
    command = [sys.executable, "-m", "chronotale", "serve", "--db", str(database), "--port", str(port)]
    with (log := database.with_suffix(".log")).open("w") as out:
        server = subprocess.Popen([*command, "--no-browser"], stdout=out, stderr=out)
    try:
        wait_for_port(port, 60)
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.kill()
        server.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"^{name}\b"))


def settle(page):
    page.wait_for_timeout(300)
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_timeout(300)


def give_name(page, name):
    field = page.get_by_role("textbox", name="Your name")
    field.fill(name)
    page.keyboard.press("Enter")
    expect(field).to_be_hidden()
    settle(page)


def known_as(page, address, name):
    page.context.add_cookies([{"name": "chronotale_name", "value": name, "url": address}])


def row(page, name):
    return page.locator(".row", has=page.locator(".name", has_text=name))


def point_at(page, name, shape="path"):
    """Moves the pointer to the first mark of that shape in a row."""
    row(page, name).first.scroll_into_view_if_needed()
    x, y = (
        row(page, name)
        .first.locator(f".marks {shape}")
        .first.evaluate(
            """path => {
            const {x, y} = path.getPointAtLength(0).matrixTransform(path.getScreenCTM());
            return [x + 2, y + (path.matches(".span") ? 5 : 0)];
        }"""
        )
    )
    page.mouse.move(x, y)
    return x, y


def click_mark(page, name, shape="path"):
    page.mouse.click(*point_at(page, name, shape))


def window_of(page):
    return page.locator(".overview .names")


def drag_over(page, words, inset=1):
    """From `inset` pixels within the first letter of some words of the note, to as far within the last."""
    left, right, y = page.locator("div.note").evaluate(
        """(note, words) => {
            const text = [...note.children].find(run => run.textContent.includes(words)).firstChild;
            const range = new Range(), at = text.data.indexOf(words);
            range.setStart(text, at);
            range.setEnd(text, at + words.length);
            const box = range.getBoundingClientRect();
            return [box.left, box.right, box.top + box.height / 2];
        }""",
        words,
    )
    page.mouse.move(left + inset, y)
    page.mouse.down()
    page.mouse.move(right - inset, y, steps=4)
    page.mouse.up()
