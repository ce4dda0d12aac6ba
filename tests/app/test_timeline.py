"""The patient's page, used as a clinician would. The record is fictional."""

import io
import re
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from chronotale.app.patient.first_screen import store_first_screens, stored_first_screen
from chronotale.core.corrections import Correction, Field
from chronotale.core.mentions import Span
from chronotale.core.records import DrugStatus, Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.first_screens import save_screen, stored_screen
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract
from tests.app.browsing import button, click_mark, known_as, point_at, row, serving, settle, window_of
from tests.core.summary.records import at, coded, order, stay

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("timeline")]

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
NOTE = """HPI: She had a seizure on 2 May 2023, and takes Eliquis.
ASSESSMENT:
1. Bipolar disorder
PLAN: Start levetiracetam 500 mg twice daily. Repeat EEG in 3 months."""
DISCHARGE = """DISCHARGE SUMMARY
Admission date: 03/08/2024
Discharge date: 03/13/2024
HOSPITAL COURSE: He was admitted with pneumonia. Two days later he became confused.
DISCHARGE DIAGNOSES:
1. Pneumonia
DISCHARGE MEDICATIONS:
1. Start doxycycline 100 mg twice daily
2. Metformin 500 mg twice daily
"""
LONG = "Stenosis of left basilar artery without infarction"


def record():
    yield Patient(id="p", name="Pat Example", born=at("1960-01-01"))
    yield stay("2021-03-01", "2021-03-09", description="Pneumonia")
    yield order("Apixaban", "2019-01-10", DrugStatus.ACTIVE)
    for name in ("Heparin", "Heparin sodium flush 10 units"):
        yield order(name, "2021-03-02", DrugStatus.INPATIENT_ONLY, "2021-03-05")
    yield coded("problem", "X", "1", LONG, "2020-01-01")
    for number in range(80):
        yield coded(
            "problem",
            "X",
            f"busy {number}",
            f"Disorder {'abcdefghij'[number % 10] * (3 + number // 10)}",
            "2022-06-01",
        )
    for day, value in (("2019-01-10", 1.0), ("2021-03-02", 3.1), ("2021-03-06", 1.9), ("2023-05-01", 1.1)):
        yield coded(
            "test", "LOINC", "2160-0", "Creatinine", day, value=value, unit="mg/dL", low=0.6, high=1.2
        )
    for day in range(1, 7):
        yield coded("procedure", "X", "2", "Hemodialysis", f"2021-03-0{day}")
    yield Note(patient_id="p", id="n", text=NOTE, dates=NoteDates(note_time=at("2023-05-10")))


def often_admitted():
    yield Patient(id="p", name="Robin Example", followed_until=at("2024-01-01"))
    for month, reason in enumerate(
        ["Gout", "Asthma", "Sepsis", "Syncope", "Anemia", "Cellulitis", "Fall"], 1
    ):
        yield stay(f"2021-0{month}-01", f"2021-0{month}-09", description=reason)
    yield order("Heparin", "2021-03-02", DrugStatus.INPATIENT_ONLY, "2021-03-05")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Store.open(database := tmp_path_factory.mktemp("timeline") / "one.db", create=True) as store:
        load_records(store, "clinic", record())
        load_records(store, "ward", often_admitted())
        extract(store, Settings())
    with serving(database) as served:
        yield served


@pytest.fixture
def visit(page, address):
    def open_patient(query=""):
        page.goto(f"{address}?patient=1&{query}")
        expect(page.locator(".row").first).to_be_visible()
        settle(page)

    return open_patient


def find(page, words):
    page.get_by_role("searchbox", name="Find in this record").fill(words)


def test_moving_and_choosing_ask_nothing_of_the_server(page, visit):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    visit("panel=details&more=procedures")
    whole, before = window_of(page).inner_text(), len(sent)
    x, y = point_at(page, "Hemodialysis")
    expect(page.locator(".tip")).to_contain_text("6 here")
    page.mouse.wheel(0, -1800)
    expect(row(page, "Hemodialysis").locator(".count")).to_have_count(0)
    zoomed = window_of(page).inner_text()
    page.mouse.down()
    page.mouse.move(x - 200, y, steps=3)
    page.mouse.up()
    expect(window_of(page)).not_to_have_text(zoomed)
    page.keyboard.press("0")
    expect(window_of(page)).to_have_text(whole)
    assert (zoomed != whole, len(sent)) == (True, before)


def test_a_click_on_a_stay_fits_it_and_the_rows_and_details_follow(page, visit):
    visit("more=results")
    button(page, "Creatinine").click()
    expect(page.locator(".details")).to_contain_text("4 of 4 are in the window")
    page.get_by_label("Window").select_option(label="1 Mar 2021: Pneumonia")
    expect(page.locator(".details")).to_contain_text("2 of 4 are in the window")
    expect(row(page, "Heparin")).to_have_count(1)
    page.get_by_label("Window").select_option(label="Whole record")
    expect(row(page, "Heparin")).to_have_count(0)
    click_mark(page, "Pneumonia")
    expect(window_of(page)).to_have_text("28 Feb 2021 to 10 Mar 2021")
    expect(row(page, "Heparin").locator(".name")).to_have_text("Heparin")  # one row, by its concept's name
    expect(row(page, "Hemodialysis")).to_have_count(1)  # and not again as a short course
    expect(row(page, "Creatinine").locator(".value")).to_have_text(["3.1", "1.9"])
    point_at(page, "Creatinine", ".high")
    expect(page.locator(".reading")).to_have_text("3.1 mg/dL high")
    button(page, "Count days from here").click()
    expect(page.locator(".axis")).to_contain_text("day 2")


def test_many_stays_share_a_row_and_back_returns_to_the_search(page, address):
    page.goto(address)
    page.get_by_role("textbox", name="Search").fill("Robin")
    page.keyboard.press("Enter")
    expect(page.locator(".patients tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Robin Example").click()
    expect(row(page, "Heparin")).to_have_count(1)  # a short story has room for it
    assert set(page.locator(".row.stays .name").all_inner_texts()) == {
        "Hospital stays",
        "Anemia",
        "Cellulitis",
        "Fall",
    }
    expect(window_of(page)).to_contain_text("Jul 2021")  # and not the quiet years of follow-up
    expect(page.locator(".small-timeline > span")).to_have_text(["", "Hospital stays"])
    whole = window_of(page).inner_text()
    lanes = page.locator(".lanes").bounding_box()
    page.mouse.move(600, below_the_rows := lanes["y"] + lanes["height"] - 10)
    page.mouse.down()
    page.mouse.move(660, below_the_rows, steps=3)
    page.mouse.up()
    expect(window_of(page)).not_to_have_text(whole)
    click_mark(page, "Hospital stays", ".span")
    expect(page.get_by_role("heading", name="Gout")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("textbox", name="Search")).to_have_value("Robin")


def test_a_drug_with_no_end_runs_through_the_window(page, visit):
    visit("from=2022-01-01&to=2022-02-01")
    bar, marks = (row(page, "Apixaban").locator(each).bounding_box() for each in (".open", ".marks"))
    assert bar["width"] > 0.98 * marks["width"]


def test_a_short_label_keeps_its_meaning(page, visit):
    visit()
    find(page, "basilar")
    expect(page.locator(".row .name")).to_have_text("Stenosis of left basilar artery…")


def test_a_typed_date_applies_on_enter(page, visit):
    visit()
    page.get_by_label("As known on").fill("3 Mar 2020")
    page.keyboard.press("Enter")
    expect(page.get_by_text("As known on 3 Mar 2020").first).to_be_visible()
    expect(row(page, "Pneumonia")).to_have_count(0)
    page.get_by_label("As known on").fill("soon")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("This is the whole record")


def test_a_click_on_a_mark_adds_nothing_to_the_history_and_survives_a_reload(page, visit):
    visit()
    steps = page.evaluate("history.length")
    click_mark(page, "Apixaban", ".open")
    expect(page.locator(".details")).to_contain_text("import 1")
    assert page.evaluate("history.length") == steps
    page.reload()
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()
    button(page, "Table").click()
    expect(page.locator(".timeline")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()


def test_sensitive_findings_are_shown_only_when_asked_for(page, visit):
    visit("more=problems")
    expect(row(page, "Bipolar")).to_have_count(0)
    button(page, "Sensitive findings").click()
    expect(row(page, "Bipolar")).to_have_count(1)


def test_a_mark_and_its_sentence_light_each_other(page, visit):
    visit("panel=details&more=problems")
    click_mark(page, "Seizure")
    expect(page.locator(".note .selected")).to_have_text("seizure")
    find(page, "levetiracetam")
    button(page, "Notes").last.click()
    page.locator("mark", has_text="levetiracetam").hover()
    expect(row(page, "Levetiracetam").locator(".ring")).to_have_count(1)


def test_a_click_moves_no_row_from_under_the_pointer(page, visit):
    visit()
    before = row(page, "Apixaban").evaluate("row => row.offsetTop")
    click_mark(page, "Apixaban", ".open")
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()
    assert row(page, "Apixaban").evaluate("row => row.offsetTop") == before


def test_a_class_finds_its_drug_and_a_pin_keeps_the_row(page, visit):
    visit()
    find(page, "anticoagulant")
    expect(page.locator(".found blockquote button")).to_have_text("Eliquis")
    row(page, "Heparin").get_by_role("button", name="Pin").click()
    find(page, "")
    expect(page.locator(".heading").first).to_have_text("Pinned")
    expect(page.locator(".row").first).to_contain_text("Heparin")


def test_folding_the_gaps_makes_room_for_the_stay(page, visit):
    visit()
    button(page, "Fold gaps").click()
    assert row(page, "Pneumonia").locator(".span").bounding_box()["width"] > 50


def test_the_keys_reach_a_mark(page, visit):
    visit()
    page.keyboard.press("/")  # before anything has the focus
    expect(page.get_by_role("searchbox", name="Find in this record")).to_be_focused()
    row(page, "Apixaban").locator(".name").focus()
    page.keyboard.press(".")
    expect(page.get_by_role("heading", name="Apixaban")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(row(page, "Apixaban").locator(".name")).not_to_be_focused()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_printout_is_short_and_black_on_white(page, visit, theme):
    page.emulate_media(color_scheme=theme)
    visit()
    page.emulate_media(media="print")
    colours = page.locator(".printout").evaluate(
        """printout => {
            const grounds = [];
            for (let each = printout.parentElement; each; each = each.parentElement) {
                grounds.push(getComputedStyle(each).backgroundColor);
            }
            return [getComputedStyle(printout).color, ...new Set(grounds)];
        }"""
    )
    pages = PdfReader(io.BytesIO(page.pdf(print_background=True))).pages
    words = " ".join(each.extract_text() for each in pages)
    assert (colours, len(pages) <= 2) == (["rgb(0, 0, 0)", "rgb(255, 255, 255)"], True)
    assert "Apixaban" in words and "Timeline" in words and "Bipolar" not in words


def test_the_printout_stays_off_the_screen_before_the_style_sheet_arrives(page, visit):
    visit()
    page.locator("style").evaluate_all(
        "all => all.filter(each => each.textContent.includes('.printout')).forEach(each => each.remove())"
    )
    expect(page.locator(".printout")).to_contain_text("Apixaban")
    assert page.locator(".printout").is_hidden()


@pytest.mark.skipif(not AXE.exists(), reason="run npm ci to get axe-core")
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, visit, theme):
    page.emulate_media(color_scheme=theme)
    visit("start=15&end=22")
    page.evaluate(AXE.read_text("utf-8"))
    for act in (lambda: None, lambda: click_mark(page, "Apixaban", ".open"), button(page, "Summary").click):
        act()
        settle(page)
        found = [
            each
            for each in page.evaluate("axe.run()")["violations"]
            if each["impact"] in ("serious", "critical")
        ]
        assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in found] == []


def test_a_pasted_discharge_summary_has_a_summary_and_one_timeline(page, address):
    page.goto(f"{address}?page=paste")
    page.get_by_role("textbox", name="Note").fill(DISCHARGE)
    button(page, "Show its timeline").click()
    expect(page.locator(".at-a-glance")).to_contain_text(
        re.compile("Pneumonia, 8 Mar 2024 to 13 Mar 2024.*Doxycycline", re.S)
    )
    expect(page.locator(".heading.drugs .more")).to_have_text("fewer")  # every discharge drug has its row
    point_at(page, "Doxycycline", ".open")
    expect(page.locator(".tip")).to_contain_text("since 13 Mar 2024")
    expect(page.get_by_label("Axis", exact=True)).to_have_count(0)


def test_a_stored_first_screen_is_shown_only_while_it_holds(page, serve, tmp_path):
    with Store.open(database := tmp_path / "long.db", create=True) as store:
        load_records(store, "clinic", record())
        extract(store, Settings())
        store_first_screens(store, [1])
        checksum, content = stored_screen(store, 1)
        marked = zlib.decompress(content).replace(b"Pat Example", b"As Stored")
        save_screen(store, 1, checksum, zlib.compress(marked))
        page.goto(serve(database) + "?patient=1")
        expect(page.get_by_role("heading", name="As Stored")).to_be_visible()
        click_mark(page, "Apixaban", ".open")
        expect(page.locator(".details")).to_contain_text("import 1")
        words = Span(start := NOTE.index("levetiracetam"), start + len("levetiracetam"))
        add_correction(store, 1, Correction(words, Field.ASSERTION, "planned", "negated"), seen=0)
        page.reload()
        expect(page.get_by_role("heading", name="Pat Example")).to_be_visible()
        load_records(store, "clinic", [order("Digoxin", "2023-01-10", DrugStatus.ACTIVE)])
        assert stored_screen(store, 1) is None


def test_the_page_stores_a_long_records_screen_and_again_after_a_correction(page, serve, tmp_path):
    def stored_soon(store):
        for _ in range(300):
            if screen := stored_first_screen(store, 1):
                return screen
            page.wait_for_timeout(100)
        pytest.fail("No screen that holds was stored.")

    notes = (
        Note(patient_id="p", id=str(year), text=f"Gout. Appendectomy on 2 March {year}.")
        for year in range(1950, 2020)
    )
    with Store.open(database := tmp_path / "long.db", create=True) as store:
        load_records(store, "clinic", notes)
        extract(store, Settings())
        known_as(page, address := serve(database), "Ann")
        page.goto(f"{address}?patient=1&panel=note&note=1&from=1950-01-01&to=1951-01-01")
        before = stored_soon(store)
        page.locator("mark.time").first.click()
        page.keyboard.press("f")
        expect(page.locator(".history")).to_contain_text("Ann")
        after = stored_soon(store)
    assert after.timeline["rows"] != before.timeline["rows"]
    assert "patient=1" in after.summary and "from=" not in after.summary
