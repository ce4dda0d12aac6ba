"""A team's server, used through its TLS proxy by people who sign in."""

import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from chronotale.core.intervals import Moment
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.audit import entries
from chronotale.db.corrections import corrections_of
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.patients import all_patients
from chronotale.db.store import Store
from chronotale.pipelines.admin.backup import restore
from chronotale.pipelines.demo.simulate import simulated_patients
from chronotale.pipelines.notes.extract import extract
from tests.app.browsing import button
from tests.app.hospital import hospital

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("team")]

ADMIN, ANNOTATOR, VIEWER = "admin@example.org", "annotator@example.org", "vic@example.org"
WRITTEN = NoteDates(note_time=Moment.parse("2024-03-13"))


def fill(url):
    """Each test has a note of its own, whose key it names."""
    people = [Patient(id="ada", name="Ada Fictional"), Patient(id="bo", name="Bo Madeup")]
    texts = [*(f"Seen {days} days ago." for days in range(2, 8)), *["Worse last night."] * 3]
    notes = (Note(patient_id="ada", id=str(n), text=text, dates=WRITTEN) for n, text in enumerate(texts))
    with Store.open(url) as store:
        load_records(store, "clinic", [*people, *notes])
        load_records(store, "simulated", simulated_patients(200))
        extract(store, Settings(), rules_only=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with hospital(tmp_path_factory.mktemp("hospital"), fill) as running:
        yield running


@pytest.fixture
def store(site):
    with Store.open(site.postgres.url) as opened:
        yield opened


@pytest.fixture
def sign_in(browser, site):
    """Opens a link in a browser of its own, and signs in there. The proxy's certificate is the test's own."""
    contexts = []

    def open_link(email, link="", **claims):
        contexts.append(context := browser.new_context(ignore_https_errors=True))
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(f"{site.address}?{link}")
        button(page, "Sign in").click()
        page.locator("input[name=sub]").fill(email)
        claims = {name: claim() if callable(claim) else claim for name, claim in claims.items()}
        assert context.request.put(f"{site.provider}users/{email}", data={"email": email, **claims}).ok
        button(page, "Authorize").click()
        expect(button(page, "Sign out")).to_be_visible()
        return page

    yield open_link
    for context in contexts:
        context.close()


@contextmanager
def without_role(site, email):
    team = site.team_file.read_text()
    site.team_file.write_text(team.replace(f'"{email}"', ""))
    yield
    site.team_file.write_text(team)


def choose_the_phrase(page):
    page.locator("mark.time").first.click()
    expect(button(page, "Duration")).to_be_visible()


def corrected(store, key):
    log = corrections_of(store, notes_by_key(store, [key])).get(key, [])
    return [(each.who, each.correction.after) for each in log]


def audited(store, who):
    return [(entry.action, entry.patient_id) for entry in entries(store, who=who)]


def test_a_viewer_comes_back_to_their_link_and_is_audited(sign_in, site, store):
    page = sign_in(VIEWER, "patient=1&note=1&panel=note")
    page.locator("mark.time").first.click()
    expect(page.get_by_text("Read by")).to_be_visible()
    expect(button(page, "Duration")).to_have_count(0)
    assert {cookie["secure"] for cookie in page.context.cookies() if "_user" in cookie["name"]} == {True}
    page.goto(site.address)
    page.get_by_placeholder("Search").fill("Madeup")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 patient, found")).to_be_visible()
    page.goto(site.address + "?page=admin")
    expect(page.get_by_text("This needs the role admin")).to_be_visible()
    assert audited(store, VIEWER) == [("viewed", "ada"), ("searched", "bo")]
    assert "Madeup" not in repr(list(entries(store)))


def test_an_unverified_address_sees_no_patient(sign_in):
    page = sign_in(ADMIN, "patient=1", email_verified=False)
    expect(page.get_by_text("has not verified that address")).to_be_visible()
    assert "Ada" not in page.content()


def test_a_lost_role_and_a_sign_out_stop_an_open_tab(sign_in, site, store):
    page = sign_in(ANNOTATOR, "page=annotate&note=2")
    choose_the_phrase(page)
    page.keyboard.press("u")
    expect(page.locator(".history")).to_contain_text(ANNOTATOR)
    with without_role(site, ANNOTATOR):
        page.keyboard.press("f")
        expect(page.get_by_text("This needs the role annotator")).to_be_visible()
    page.reload()
    choose_the_phrase(page)
    other = page.context.new_page()
    other.goto(site.address)
    button(other, "Sign out").click()
    other.wait_for_url(site.provider + "**")
    page.keyboard.press("t")
    expect(page.get_by_text("You have signed out").first).to_be_visible()
    expect(page.locator(".note")).to_have_count(0)
    assert corrected(store, 2) == [(ANNOTATOR, "DURATION")]


def test_an_expired_token_stops_an_open_tab(sign_in, store):
    began, expiry = time.time(), []

    def after_two_page_loads():
        expiry.append(int(time.time() + 3 + 2 * (time.time() - began)))
        return expiry[0]

    page = sign_in(ANNOTATOR, "page=annotate&note=3", exp=after_two_page_loads)
    choose_the_phrase(page)
    page.wait_for_timeout(max(0, expiry[0] - time.time()) * 1000)
    page.keyboard.press("u")
    expect(page.get_by_text("Your sign-in has expired").first).to_be_visible()
    assert corrected(store, 3) == []


def test_work_goes_on_after_the_database_was_down(sign_in, site, store):
    page = sign_in(ANNOTATOR, "page=annotate&note=4")
    choose_the_phrase(page)
    site.postgres.stop()
    try:
        page.keyboard.press("f")
        expect(page.get_by_text("Not saved. Cannot use the database")).to_be_visible()
        expect(page.locator("mark.corrected")).to_have_count(0)
    finally:
        site.postgres.start()
    page.keyboard.press("u")
    expect(page.locator(".history")).to_contain_text(ANNOTATOR)
    assert corrected(store, 4) == [(ANNOTATOR, "DURATION")]


def test_a_correction_goes_to_the_similar_phrases_that_are_ticked(sign_in, store):
    page = sign_in(ANNOTATOR, "page=annotate&note=7")
    choose_the_phrase(page)
    page.keyboard.type("dm")
    expect(page.locator(".similar label")).to_have_text(["Worse last night."] * 2)
    page.locator(".similar input").first.uncheck()
    assert corrected(store, 8) == corrected(store, 9) == []
    button(page, "Correct the ticked").click()
    expect(page.get_by_text("Corrected 1 phrase.")).to_be_visible()
    assert [corrected(store, key) for key in (8, 9)] == [[], [(ANNOTATOR, "DATE")]]


def test_a_backup_goes_only_to_the_browser_of_someone_who_is_still_an_admin(sign_in, site, browser, tmp_path):
    page = sign_in(ADMIN, "page=admin&view=backup")
    with page.expect_download() as download:
        button(page, "Download a backup").click()
    restore(download.value.path(), str(tmp_path / "copy.db"))
    with Store.open(tmp_path / "copy.db") as copy:
        assert all_patients(copy, "clinic")[0].patient.name == "Ada Fictional"
    with browser.new_context(ignore_https_errors=True) as anonymous:
        assert anonymous.request.get(download.value.url).status == 403
    with without_role(site, ADMIN):
        assert not page.request.get(download.value.url).ok


def test_an_admin_trains_predicts_erases_and_reads_the_log(sign_in, store):
    page = sign_in(ADMIN, "page=admin")
    page.get_by_label("The new model's name").fill("first")
    page.get_by_role("spinbutton", name="Epochs").fill("1")
    page.get_by_role("combobox", name="What it predicts").fill("Hypertension")
    page.get_by_role("option", name="Hypertension").first.click()
    page.keyboard.press("Escape")
    button(page, "Train a model").click()
    expect(page.get_by_text("Stored the model first")).to_be_visible(timeout=180_000)
    button(page, "Predict risks").click()
    expect(page.get_by_text("risks for")).to_be_visible()

    page.get_by_text("Erase", exact=True).click()
    page.get_by_label("The patient's id").fill("bo")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Bo Madeup")).to_be_visible()
    page.get_by_text("This is the patient to erase").click()
    button(page, "Erase for good").click()
    expect(page.get_by_text("Erased the patient bo.")).to_be_visible()
    assert [each.patient.id for each in all_patients(store, "clinic")] == ["ada"]

    page.get_by_text("Audit log", exact=True).click()
    expect(page.locator("tr", has_text="erased").last).to_contain_text(ADMIN)
    expect(page.locator("tr", has_text="import 1")).to_contain_text("loaded")
