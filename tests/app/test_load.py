"""Load data, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from chronotale.app.load.choices import FIELDS
from chronotale.app.patient.first_screen import stored_first_screen
from chronotale.core.records import Note
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.sources.custom_tables.headings import HEADINGS

TABLE = """Case *no*,Date,Test,Value,Zinc (mg)
<b>17</b>,03/04/2024,Sodium,138,5
<b>17</b>,05/04/2024,Sodium,140,5
,05/04/2024,Urea,30,5
"""


def test_every_field_can_be_chosen():
    assert FIELDS.keys() > HEADINGS.keys()


@pytest.mark.slow
def test_a_table_is_mapped_previewed_and_loaded(page, serve, tmp_path):
    def choose(number, field):
        page.get_by_role("combobox", name=f"Column {number} holds").fill(field)
        page.get_by_role("option", name=field).click()

    Store.open(database := tmp_path / "empty.db", create=True).close()
    (file := tmp_path / "labs.csv").write_text(TABLE)
    page.goto(serve(database) + "?page=load")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("labs.csv has no column for the patient. Choose it below.")).to_be_visible()
    expect(page.get_by_text("Case *no*")).to_be_visible()
    choose(1, "Patient's id")
    expect(page.get_by_text("03/04/2024 may be day first or month first")).to_be_visible()
    page.get_by_role("textbox", name="Source").fill("clinic")
    page.keyboard.press("Enter")
    expect(load := page.get_by_role("button", name="Load files")).to_be_disabled()
    page.get_by_text("3 April").click()
    expect(events := page.locator(".listing")).to_contain_text("3 Apr 2024")
    expect(events).to_contain_text("Zinc")
    choose(5, "Not read")
    expect(events).not_to_contain_text("Zinc")
    expect(page.get_by_text("Will be rejected: labs.csv, row 4: it names no patient.")).to_be_visible()
    load.click()
    expect(page.get_by_text("Stored 2 results in the source clinic.")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("--")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the 1 rejected row").click()
    assert "\nlabs.csv,labs.csv,4,it names no patient," in Path(download.value.path()).read_text("utf-8")
    with Store.open(database) as store:
        (history,) = histories(store, all_patients(store))
    assert (history.patient.id, str(history.events[0].time)) == ("<b>17</b>", "2024-04-03")


@pytest.mark.slow
def test_reading_the_notes_in_the_app_stores_a_long_records_screen(page, serve, tmp_path):
    notes = (Note(patient_id="p", id=str(year), text=f"Gout since {year}.") for year in range(1950, 2020))
    with Store.open(database := tmp_path / "long.db", create=True) as store:
        load_records(store, "clinic", notes)
        page.goto(serve(database) + "?page=load")
        page.get_by_role("button", name="Read notes").click()
        expect(page.get_by_text("Read notes: done")).to_be_visible()
        assert "Gout" in stored_first_screen(store, 1).summary
