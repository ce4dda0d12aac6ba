"""The app against a bare Streamlit page with one Plotly chart, in one Chromium.

python -m benchmarks.app_speed [DATABASE]

Three patients have 50,000 events and 300 notes each, among 100,000. Each is opened once, so nothing of
theirs is cached. A named database is built once and kept.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind, Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo_patients import fictional_patients
from chronotale.pipelines.notes.extract import extract
from tests.ports import free_port, wait_for_port

BARE = """
import plotly.graph_objects as go, streamlit as st
chosen = st.plotly_chart(go.Figure(go.Scatter(x=[1, 2, 3], y=[1, 3, 2], mode="markers")), on_select="rerun")
st.write(f"picked {[point['x'] for point in chosen.selection.points]}")
if st.button("Save"):
    st.write("saved")
"""
PLACE = """([name, index]) => {
    const chart = document.querySelector(".js-plotly-plot"), box = chart.getBoundingClientRect();
    const trace = chart.data.find(trace => (trace.name ?? "").startsWith(name));
    const {xaxis, yaxis} = chart._fullLayout;
    const left = box.x + xaxis._offset, top = box.y + yaxis._offset;
    return [left + xaxis.d2p(trace.x[index]), top + yaxis.d2p(trace.y[index])];
}"""


def heavy(name, events, notes):
    chance, start = random.Random(name), datetime(2005, 1, 1)
    texts = [record for record in fictional_patients() if isinstance(record, Note)]
    yield Patient(id=name)
    for number in range(events):
        at = Moment(start + timedelta(hours=3 * number), Precision.MINUTE)
        kind = chance.choices([EventKind.TEST, EventKind.MEDICATION, EventKind.PROBLEM], [85, 12, 3])[0]
        code = f"{kind} {chr(97 + chance.randrange(26))}{chr(97 + chance.randrange(4))}x"
        value = round(chance.gauss(5, 1), 1) if kind is EventKind.TEST else None
        yield CodedEvent(
            patient_id=name,
            kind=kind,
            code=Code("X", code, code),
            time=at,
            known=at.start,
            value=value,
            billing=kind is EventKind.PROBLEM,
        )
    for number in range(notes):
        written = NoteDates(note_time=Moment(start + timedelta(days=20 * number), Precision.DAY))
        yield replace(
            texts[number % len(texts)], patient_id=name, id=str(number), dates=written, encounter_id=None
        )


def build(database):
    with Store.open(database, create=True) as store:
        for name, events, notes in (("warm-up", 500, 3), *((name, 50_000, 300) for name in "abc")):
            load_records(store, "heavy", heavy(name, events, notes))
        load_records(store, "light", (Patient(id=str(number)) for number in range(100_000)))
        extract(store, Settings())


def served(stack, *arguments):
    port = free_port()
    command = [sys.executable, "-m", *arguments, str(port)]
    stack.callback(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).kill)
    wait_for_port(port)
    return f"http://127.0.0.1:{port}/"


def timed(page, act, then):
    started = time.perf_counter()
    act()
    page.wait_for_function(
        f"document.querySelector('[data-test-script-state=notRunning]') && ({then})", polling=20
    )
    seconds = time.perf_counter() - started
    page.wait_for_timeout(1500)
    return seconds


def click(page, name):
    x, y = page.evaluate(PLACE, [name, 1])
    page.mouse.move(x - 1, y)
    page.mouse.move(x, y)
    page.wait_for_timeout(400)
    return lambda: page.mouse.click(x, y)


def says(words):
    return f"document.body.textContent.includes('{words}')"


def bare_round(page, address):
    opened = timed(page, lambda: page.goto(address), "document.querySelector('.point')")
    clicked = timed(page, click(page, ""), says("picked [2"))
    return opened, clicked, timed(page, page.get_by_role("button", name="Save").click, says("saved"))


def our_round(page, address):
    opened = timed(page, lambda: page.goto(address), "document.querySelector('.point')")
    has_details = "[...document.querySelectorAll('h3')].some(h => h.textContent.startsWith('Problem '))"
    clicked = timed(page, click(page, "Problem "), has_details)
    page.get_by_text("Notes", exact=True).last.click()
    page.locator("mark.time").first.click()
    page.get_by_role("button", name="Frequency").wait_for()
    page.wait_for_timeout(1500)
    saved = timed(page, lambda: page.keyboard.press("f"), "document.querySelector('.history')")
    return opened, clicked, saved


def main(kept=None):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if not Path(built := kept or folder / "built.db").exists():
            build(built)
        database = shutil.copy(built, folder / "heavy.db")
        (folder / "bare.py").write_text(BARE)
        quiet = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
        bare = served(stack, "streamlit", "run", str(folder / "bare.py"), *quiet, "--server.port")
        ours = served(stack, "chronotale", "serve", "--db", str(database), "--no-browser", "--port")
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.context.add_cookies([{"name": "chronotale_name", "value": "Bench", "url": ours}])
        rounds = [(bare_round(page, bare), our_round(page, f"{ours}?patient={key}")) for key in range(1, 5)][
            1:
        ]
    for place, name in enumerate(("open a patient", "click a mark", "save a correction")):
        theirs, own = (median(each[side][place] for each in rounds) for side in (0, 1))
        print(f"{name:19}{own:5.2f} s against {theirs:.2f} s: {own / theirs:.1f} times (target: at most 3)")


if __name__ == "__main__":
    main(*sys.argv[1:])
