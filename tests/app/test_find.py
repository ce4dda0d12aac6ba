"""The Find page in a browser. The record is fictional."""

import pytest
from playwright.sync_api import expect

from chronotale.core.records import DrugStatus, Note, NoteDates
from chronotale.core.times import Settings
from chronotale.db.audit import entries
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract
from tests.app.browsing import button, settle
from tests.core.summary.records import at, order

pytestmark = pytest.mark.slow


def test_a_query_is_built_shared_and_opened_at_its_sentence(page, serve, tmp_path):
    text = "HPI: She had a GI bleed on 2 February 2020."
    note = Note(patient_id="p", id="n", text=text, dates=NoteDates(note_time=at("2020-02-05")))
    with Store.open(database := tmp_path / "one.db", create=True) as store:
        load_records(store, "clinic", [order("Warfarin", "2020-01-01", DrugStatus.ACTIVE), note])
        extract(store, Settings())
    page.goto(serve(database) + "?page=find")
    for step, name in (("Step 1", "anticoagulant"), ("Step 2", "gastrointestinal bleeding")):
        page.get_by_role("combobox", name=step, exact=True).fill(name)
        page.keyboard.press("Enter")
        settle(page)
    button(page, "Find").click()
    expect(page.locator(".matches")).to_contain_text("She had a GI bleed on 2 February 2020.")
    page.reload()
    expect(page.locator(".counts tbody tr").last.locator("td").nth(1)).to_have_text("1")
    expect(page.locator(".matches .ticks span")).to_have_text(["day 0", "day 33"])
    expect(page.locator(".match i")).to_have_count(2)  # each step's bounds
    page.locator(".match a").last.click()
    expect(page.locator(".note .selected")).to_have_text("GI bleed")
    expect(page.locator(".heading", has_text="Pinned").locator("+ .row")).to_contain_text("Warfarin")
    with Store.open(database) as store:
        assert "searched" in [entry.action for entry in entries(store)]
