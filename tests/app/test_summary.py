"""The Summary page in a browser."""

import pytest
from playwright.sync_api import expect

from chronotale.core.intervals import Moment
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract

pytestmark = pytest.mark.slow

NOTE = "ASSESSMENT:\n1. Gout\n2. Bipolar disorder\nPLAN: Start allopurinol 100 mg daily for the <b>toe</b>."


@pytest.fixture
def patient(serve, tmp_path):
    with Store.open(tmp_path / "one.db", create=True) as store:
        note = Note(patient_id="p", id="n", text=NOTE, dates=NoteDates(note_time=Moment.parse("2024-03-13")))
        load_records(store, "clinic", [Patient(id="p"), note])
        extract(store, Settings())
    return serve(tmp_path / "one.db") + "?patient=1"


def test_an_entry_opens_its_sentence_and_can_be_struck(page, patient):
    page.goto(patient)
    page.get_by_role("link", name="Allopurinol 100 mg daily").click()
    expect(page.locator("blockquote")).to_contain_text("Start allopurinol 100 mg daily for the <b>toe</b>.")
    page.get_by_label("Your name").fill("Ann")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Strike").click()
    expect(page.get_by_text("Struck (1)")).to_be_visible()
    page.goto(patient)
    expect(page.locator(".at-a-glance")).to_contain_text("Drugsnone recorded")


def test_a_search_quotes_a_sensitive_sentence_only_when_it_asks_for_it(page, patient):
    page.goto(patient.replace("patient=1", "in=notes"))
    for words, quoted in (("disorder", "… disorder … (the rest is"), ("bipolar", "Bipolar disorder")):
        page.get_by_placeholder("Search").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator("blockquote")).to_contain_text(quoted)


def test_a_sensitive_finding_is_printed_only_when_asked_for(page, patient):
    page.goto(patient + "&view=summary")
    page.emulate_media(media="print")
    expect(page.locator(".printout")).to_contain_text("Gout")
    expect(page.locator(".printout")).not_to_contain_text("Bipolar disorder")
    page.goto(patient + "&view=summary&sensitive=1")
    expect(page.locator(".printout")).to_contain_text("Bipolar disorder")
