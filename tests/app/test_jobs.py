"""The three users' jobs from start to end, in Chromium."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from chronotale.core.intervals import Moment
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.corrections import corrected_notes
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]  # one process builds the demo, once

CHART = ".st-key-timeline .js-plotly-plot"


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"^{name}\b"))


def choose(page, name):
    page.get_by_text(name, exact=True).first.click()


def settle(page):
    page.wait_for_timeout(300)
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_timeout(300)


def give_name(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_text(name, exact=True)).to_be_visible()
    settle(page)


def wait_for_trace(page, name, test="trace.x.length > 0"):
    script = f"([at, name]) => document.querySelector(at)?.data?.some(trace => trace.name == name && {test})"
    page.wait_for_function(script, arg=[CHART, name])


def click_mark(page, name, index):
    wait_for_trace(page, name)
    settle(page)
    x, y = page.evaluate(
        """([selector, name, index]) => {
            const chart = document.querySelector(selector), box = chart.getBoundingClientRect();
            const trace = chart.data.find(trace => trace.name == name);
            const x = chart._fullLayout.xaxis, y = chart._fullLayout[trace.yaxis ? "yaxis2" : "yaxis"];
            const left = box.x + x._offset, top = box.y + y._offset;
            return [left + x.d2p(trace.x.at(index)), top + y.d2p(trace.y.at(index))];
        }""",
        [CHART, name, index],
    )
    page.mouse.move(x - 1, y)
    page.mouse.move(x, y)
    page.wait_for_timeout(200)
    page.mouse.click(x, y)


def open_patient(page, address, name):
    page.goto(address)
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_a_correction_survives_a_reload_beside_the_risk_and_its_overlay(page, serve, demo_file):
    open_patient(page, serve(demo_file), "Ada Fictional")
    phrase = page.locator("mark.time", has_text="a week ago")
    phrase.click()
    give_name(page, "Ann")
    page.keyboard.press("u")
    expect(phrase).to_have_attribute("title", "Duration")
    page.reload()
    expect(phrase).to_have_attribute("title", "Duration")
    expect(page.locator(".history")).to_contain_text("Date → Duration")
    wait_for_trace(page, "Durations", "trace.hovertext.some(text => text.includes('a week ago'))")
    click_mark(page, "Risk", -10)
    wait_for_trace(page, "Attention")


def test_a_clinician_grasps_a_patient(page, serve, demo_file):
    page.goto(serve(demo_file))
    page.get_by_placeholder("Search").fill("hemiarthroplasty")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 patient, found by note text")).to_be_visible()
    page.get_by_role("link", name="Cordelia Notreal").click()
    glance = page.locator(".at-a-glance")
    for words in (
        "Codeine",
        "DNR",
        "Atrial fibrillation",
        "Apixaban 5 mg twice a day",
    ):
        expect(glance).to_contain_text(words)
    wait_for_trace(page, "Apixaban")
    assert page.locator(f"{CHART} .ytick").count() <= 25 + 8
    settle(page)
    page.locator(f"{CHART} .ytick text", has_text="Apixaban").click()
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()
    page.locator(f"{CHART} .ytick text", has_text="PROBLEMS").click()
    expect(page.locator(f"{CHART} .ytick", has_text="fewer")).to_be_visible()
    page.goto(page.url + "&known=2019-01-01")
    expect(glance).to_contain_text("Hydrochlorothiazide")
    expect(glance).not_to_contain_text(re.compile("Apixaban|DNR"))
    wait_for_trace(page, "Risk", "trace.x.at(-1) < '2019-01-02'")
    choose(page, "Table")
    expect(page.locator(".listing")).to_contain_text("hydrochlorothiazide", ignore_case=True)
    choose(page, "Summary")
    expect(page.get_by_role("heading", name="Latest stays")).to_be_visible()


def test_two_annotators_read_blind_and_a_third_adjudicates(new_page, serve, demo_file):
    address, pages = serve(demo_file) + "?page=annotate", {name: new_page() for name in ("Ann", "Bo")}
    for name, page in pages.items():
        page.goto(address)
        give_name(page, name)
        if name == "Ann":
            page.get_by_label("Notes").fill("1")
            page.get_by_text("Blind", exact=True).click()
            settle(page)
            button(page, "Make a batch").click()
        page.get_by_role("link", name="Batch 1, blind").click()
        first = page.locator("mark.time").first
        expect(first).not_to_have_class(re.compile("corrected"))
        first.click()
        expect(button(page, "Frequency")).to_be_visible()
        if name == "Ann":
            for key, marked in (("f", 1), ("z", 0), ("f", 1)):
                settle(page)
                page.keyboard.press(key)
                expect(page.locator("mark.set.corrected.last")).to_have_count(marked)
        button(page, "Accept the rest").click()
        expect(page.locator("mark.time:not(.corrected)")).to_have_count(0)
        button(page, "Sign off").click()
        expect(page.get_by_text("1 of 1").first).to_be_visible()
        expect(page.get_by_role("heading", name="Batches")).to_be_visible()
    expect(page.get_by_text("blind: Ann and blind: Bo").first).to_be_visible()
    page.locator("a[href*=adjudicate]").click()
    page.get_by_role("button", name="Take", exact=True).last.click()
    expect(page.locator("mark.set.corrected.last")).to_have_count(1)
    button(page, "Sign off").click()
    with page.expect_download() as download:
        button(page, "Export gold").click()
    with zipfile.ZipFile(download.value.path()) as gold:
        assert json.loads(gold.read("gold.jsonl"))["times"][0]["type"] == "SET"
        assert json.loads(gold.read("manifest.json"))["notes"][0]["signed_by"] == "Bo"


def test_a_presenter_explains_a_risk(page, serve, demo_file):
    page.goto(serve(demo_file) + "?page=tour&task=hypertension")
    expect(page.locator(".listing")).to_contain_text("Obesity")
    page.get_by_role("link", name="See why").first.click()
    expect(page.locator(".effects")).to_contain_text(re.compile(r"\+\d+\.\d"))
    for name in ("Attention", "Same age and sex"):
        wait_for_trace(page, name)
    button(page, "Apply").click()
    wait_for_trace(page, "What if")
    expect(page.locator(".what-if")).to_contain_text("removed")
    page.get_by_role("link", name="demo", exact=True).click()
    expect(page.get_by_text("Logistic regression")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(3)


NAME = "<b>Zoë</b> *O'Neil* $1$ 😀"
TEXT = "😀 <img src=//example.invalid/a> ![x](//example.invalid/b) $2*3*4$ mg\r\n"
TEXT += "Seen on the feast day. Fever yesterday."


def test_users_text_stays_text_with_the_right_offsets(page, serve, tmp_path):
    with Store.open(database := tmp_path / "odd.db", create=True) as store:
        note = Note(
            patient_id="1",
            id="n",
            text=TEXT,
            title=NAME,
            dates=NoteDates(note_time=Moment.parse("2024-03-13")),
        )
        load_records(store, "odd", [Patient(id="1", name=NAME), note])
        extract(store, Settings(), rules_only=True)
    open_patient(page, serve(database), NAME)
    expect(page.locator("mark.time", has_text="yesterday")).to_be_visible()
    assert page.locator(".note").text_content() == TEXT
    left, right, y = page.locator(".note").evaluate(
        """note => {
            const text = note.firstChild.firstChild, range = new Range(), at = text.data.indexOf("feast day");
            range.setStart(text, at);
            range.setEnd(text, at + 9);
            const box = range.getBoundingClientRect();
            return [box.left, box.right, box.top + box.height / 2];
        }"""
    )
    page.mouse.move(left + 1, y)
    page.mouse.down()
    page.mouse.move(right - 1, y, steps=4)
    page.mouse.up()
    give_name(page, "Ann")
    page.keyboard.press("d")
    page.get_by_label("Value").fill("2024-01-06")
    page.keyboard.press("Enter")
    expect(page.locator(".facts").last).to_contain_text("6 Jan 2024")
    with Store.open(database) as store:
        ((_, log),) = corrected_notes(store)
    assert {TEXT[slice(*correction.span)] for correction in log} == {"feast day"}


def test_anyone_pastes_a_note_or_uploads_files(new_page, serve, tmp_path):
    Store.open(database := tmp_path / "empty.db", create=True).close()
    page, address = new_page(), serve(database)
    page.goto(address)
    expect(page.get_by_text("There are no patients yet")).to_be_visible()
    page.get_by_role("link", name="Try a note").click()
    page.get_by_role("textbox", name="Note").fill(
        "She had a stroke three weeks ago. Two days later she had a fever."
    )
    button(page, "Show its timeline").click()
    wait_for_trace(page, "Fever", "-20 < trace.x[0] && trace.x[0] < -18")
    page.get_by_role("link", name="Load data").click()
    (notes := tmp_path / "visit.txt").write_text("Cough for two weeks.")
    page.locator("input[type=file]").set_input_files(notes)
    page.get_by_role("textbox", name="Source").fill("clinic")
    page.keyboard.press("Enter")
    button(page, "Load files").click()
    expect(page.get_by_text(re.compile("Starting…|Load files: "))).to_be_visible()
    page.close()
    later = new_page()
    later.goto(address + "?page=load")
    while not later.get_by_text("Load files: ").count():
        later.reload()
        settle(later)
    expect(later.locator("pre")).to_contain_text("Notes read: 1")
