"""The three users' jobs from start to end, in Chromium."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from chronotale.core.intervals import Moment
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract
from tests.app.browsing import button, drag_over, give_name, point_at, row, settle
from tests.corrections import corrected_notes

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]  # one process builds the demo, once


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
    expect(page.locator(".history")).to_be_visible()
    page.reload()
    expect(phrase).to_have_attribute("title", "Duration")
    expect(page.locator(".history")).to_contain_text("Date → Duration")
    page.get_by_label("Window").select_option(label="Whole record")
    page.locator(".risk .marks").click(position={"x": 300, "y": 50})
    expect(page.locator(".row .halo").first).to_be_visible()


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
    button(page, "Apixaban").click()
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()
    page.goto(page.url + "&known=2019-01-01")
    expect(glance).to_contain_text("Hydrochlorothiazide")
    expect(glance).not_to_contain_text(re.compile("Apixaban|DNR"))
    expect(page.locator(".risk .names")).to_contain_text(re.compile("2018|1 Jan 2019"))
    button(page, "Table").click()
    expect(page.locator(".listing")).to_contain_text("hydrochlorothiazide", ignore_case=True)
    button(page, "Summary").click()
    expect(page.get_by_role("heading", name="Active problems")).to_be_visible()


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
        page.wait_for_timeout(700)
        button(page, "Sign off").click()
        expect(page.get_by_text("1 of 1").first).to_be_visible()
        expect(page.get_by_role("heading", name="Batches")).to_be_visible()
    expect(page.get_by_text("Ann and Bo").first).to_be_visible()
    page.locator("a[href*=adjudicate]").click()
    page.get_by_role("button", name="Take", exact=True).last.click()
    expect(page.locator("mark.set.corrected.last")).to_have_count(1)
    page.wait_for_timeout(700)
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
    expect(page.locator(".why .listing")).to_contain_text(re.compile(r"\+\d+\.\d"))
    expect(page.locator(".peers")).to_have_count(1)
    expect(page.locator(".lanes .heading").first).to_have_text("What moved the risk")
    expect(page.locator(".statement .ending")).to_contain_text(re.compile(r"stops before \d+ \w+ \d{4}"))
    slider, event = page.get_by_label("Slide it in time"), page.get_by_label("Event on record")
    expect(button(page, "Add")).to_be_in_viewport(ratio=1)
    event.select_option(label="Obesity")
    slider.fill("-30")
    expect(page.locator("p.what-if")).to_contain_text("Obesity 16 months earlier")
    expect(row(page, "Obesity").locator(".tried")).to_have_count(1)
    event.select_option(label="Body mass index")
    page.get_by_label("Its last result").fill("22")
    page.keyboard.press("Enter")
    expect(page.locator("p.what-if")).to_contain_text("Body mass index last 22")
    event.select_option(label="Obesity")
    expect(slider).to_have_value("-30")
    button(page, "Remove").click()
    expect(page.locator("p.what-if")).to_contain_text("removed")
    expect(page.locator("path.what-if")).to_have_count(1)
    expect(page.locator(".risk .changed")).to_contain_text("with your changes")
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
    assert page.locator("div.note").text_content() == TEXT
    drag_over(page, "feast day")
    give_name(page, "Ann")
    page.keyboard.press("d")
    page.get_by_role("textbox", name="Value").fill("2024-01-06")
    page.keyboard.press("Enter")
    expect(page.locator(".editor .facts")).to_contain_text("6 Jan 2024")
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
    point_at(page, "Fever")
    expect(page.locator(".tip")).to_contain_text("day −19")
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
    expect(later.get_by_text("Notes read: 1")).to_be_visible()
