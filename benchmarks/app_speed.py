"""The app against a bare Streamlit page with one Plotly chart, in one Chromium.

python -m benchmarks.app_speed [DATABASE]

Three patients have 50,000 events, 300 notes and risk curves, among 100,000. Each is opened once, so nothing
of theirs is in memory. A new server then opens each as it was left after a correction, and another opens it
with no stored first screen. A named database is built once and kept.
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
from chronotale.core.risk.config import RiskConfig
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.db.tables.first_screens import first_screens
from chronotale.pipelines.demo.demo_patients import fictional_patients
from chronotale.pipelines.demo.simulate import simulated_patients
from chronotale.pipelines.demo.simulate.hazards import OUTCOMES
from chronotale.pipelines.risk.predict import predict
from chronotale.pipelines.risk.train import Experiment, train
from tests.ports import free_port, wait_for_port

KEYS = range(1, 5)  # the first patient warms the server up
BARE = """
import plotly.graph_objects as go, streamlit as st
chosen = st.plotly_chart(go.Figure(go.Scatter(x=[1, 2, 3], y=[1, 3, 2], mode="markers")), on_select="rerun")
st.write(f"picked {[point['x'] for point in chosen.selection.points]}")
if st.button("Save"):
    st.write("saved")
"""
BARE_PLACE = """() => {
    const box = document.querySelectorAll(".point")[1].getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
OUR_PLACE = """() => {
    const path = document.querySelector(".row .coded.glyph");
    const {x, y} = path.getPointAtLength(0).matrixTransform(path.getScreenCTM());
    return [x + 3, y];
}"""
# From the event to the frame after the one that shows its effect
ZOOM = """async (deltaY) => {
    const marks = document.querySelector(".row .marks"), {x, y, width} = marks.getBoundingClientRect();
    const started = performance.now();
    marks.dispatchEvent(new WheelEvent("wheel", {deltaY, clientX: x + width / 2, clientY: y, bubbles: true}));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - started) / 1000;
}"""
# Where marks stand alone
TO_A_MONTH = """() => {
    history.pushState({}, "", `${location.search}&from=2005-01-10&to=2005-02-10`);
    dispatchEvent(new PopStateEvent("popstate"));
}"""
# Each with what it is compared with on the bare page, and its target
MEASURES = {
    "open a patient": ("open", 2.5),
    "open, corrected": ("open", 2.5),
    "open, none stored": ("open", 2.5),
    "click a mark": ("click", 1),
    "zoom": ("click", 0.5),
    "save a correction": ("save", 2.5),
}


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
        load_records(store, "simulated", simulated_patients(1100))
        experiment = Experiment(tuple(OUTCOMES), config=RiskConfig(members=1, epochs=1))
        train(store, "model", experiment, sources=["simulated"])
        predict(store, "model", sources=["heavy"])


def served(stack, *arguments):
    port = free_port()
    command = [sys.executable, "-m", *arguments, str(port)]
    stack.callback(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).kill)
    wait_for_port(port)
    return f"http://127.0.0.1:{port}/"


def timed(page, act, then):
    started = time.perf_counter()
    act()
    page.wait_for_function(then, polling=10)
    seconds = time.perf_counter() - started
    page.wait_for_timeout(1500)
    return seconds


def click(page, place):
    x, y = page.evaluate(place)
    page.mouse.move(x - 1, y)
    page.mouse.move(x, y)
    page.wait_for_timeout(400)
    return lambda: page.mouse.click(x, y)


def says(words):
    return f"document.body.textContent.includes('{words}')"


def bare_round(page, address):
    return {
        "open": timed(page, lambda: page.goto(address), "document.querySelector('.point')"),
        "click": timed(page, click(page, BARE_PLACE), says("picked [2")),
        "save": timed(page, page.get_by_role("button", name="Save").click, says("saved")),
    }


def opening(page, address):
    return timed(page, lambda: page.goto(address), "document.querySelector('.row .marks path')")


def until_the_record_is_read(page):
    page.wait_for_timeout(1000)
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_timeout(1000)


def reopenings(page, server):
    times = []
    for key in KEYS:
        times.append(opening(page, f"{server}?patient={key}"))
        until_the_record_is_read(page)
    return times[1:]


def our_round(page, address):
    opened = opening(page, address)
    zoomed = median(page.evaluate(ZOOM, -100) for _ in range(9))
    page.evaluate(TO_A_MONTH)
    until_the_record_is_read(page)
    clicked = timed(
        page, click(page, OUR_PLACE), "document.querySelector('.details:not([hidden]) [aria-current=true]')"
    )
    page.get_by_role("group", name="Panel").get_by_role("button", name="Notes").click()
    page.locator("mark.time").first.click()
    page.wait_for_timeout(1500)
    moved = "document.querySelector('.history') && !document.querySelector('.timeline[aria-busy=true]')"
    saved = timed(page, lambda: page.keyboard.press("f"), moved)
    page.wait_for_timeout(2000)  # the page stores its first screen once the corrections pause
    return {"open a patient": opened, "click a mark": clicked, "zoom": zoomed, "save a correction": saved}


def main(kept=None):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if not Path(built := kept or folder / "built.db").exists():
            build(built)
        subprocess.run([sys.executable, "-m", "chronotale", "extract", "--db", built], check=True)
        database = shutil.copy(built, folder / "heavy.db")
        (folder / "bare.py").write_text(BARE)
        quiet = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
        bare = served(stack, "streamlit", "run", str(folder / "bare.py"), *quiet, "--server.port")
        serve = ["chronotale", "serve", "--db", str(database), "--no-browser", "--port"]
        ours = served(stack, *serve)
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.context.add_cookies([{"name": "chronotale_name", "value": "Bench", "url": ours}])
        _warm_up, *rounds = [(bare_round(page, bare), our_round(page, f"{ours}?patient={k}")) for k in KEYS]
        times = {name: [own[name] for _, own in rounds] for name in rounds[0][1]}
        times["open, corrected"] = reopenings(page, served(stack, *serve))
        with Store.open(database) as store, store.writing() as connection:
            connection.execute(first_screens.delete())
        times["open, none stored"] = reopenings(page, served(stack, *serve))
    for name, (against, target) in MEASURES.items():
        theirs, own = median(bare[against] for bare, _ in rounds), median(times[name])
        print(f"{name:19}{own:6.3f} s against {theirs:.3f} s: {own / theirs:.2f} times (at most {target})")


if __name__ == "__main__":
    main(*sys.argv[1:])
