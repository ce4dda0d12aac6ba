"""Each page and parameter that a release's URLs had still opens its view. People bookmark and share them."""

import shutil
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect

from chronotale.core.records import Note, Patient
from chronotale.core.risk.config import RiskConfig
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo import SIMULATED
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.risk.train import Experiment, train
from tests.app.browsing import button, known_as, serving, settle
from tests.releases.records import RELEASES

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]  # one process builds the demo, once

UNDATED = "She had a stroke on 2 March 2021. Fever began three days ago. Cough began two days ago."
CORDELIA, ZOE, PASTE = "patient={cordelia}", "patient={zoe}", "page=paste"
APIXABAN = "1cf40a86c3"  # the id of a series, as release 20eb5f4 wrote it in URLs

# What a page says, with each control's choice
SHOWN = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)].filter((el) => el.checkVisibility());
    const words = (el) => el.innerText.replace(/\\s+/g, " ");
    const choice = (el) => el.selectedOptions?.[0]?.text ?? (el.value || words(el.closest("[data-testid]")));
    return [
        all("select").reduce((text, list) => text.replace(words(list), ""), words(document.body)),
        ...all("select, [role=combobox]").map((el) => `${el.ariaLabel?.split(". ").at(-1)}: ${choice(el)}`),
        ...all("[aria-checked=true]").map((el) => `Chosen: ${words(el)}`),
    ].join("|");
}"""

# A URL, what is added to it, and words that only the longer URL shows.
URLS = [
    ("page=load", "page=patients", "Chosen: Name or id"),
    ("", "page=annotate", "Least sure first"),
    ("", "page=models", "Calibration"),
    ("", "page=tour", "Planted causes"),
    ("", "page=paste", "Show its timeline"),
    ("", "page=load", "Load files"),
    ("page=patients&in=codes", "in=patients", "Chosen: Name or id"),
    ("page=patients", "in=codes", "Chosen: Diagnosis or drug"),
    ("page=patients", "in=notes", "Chosen: Note text"),
    ("", CORDELIA, "DNR"),
    (f"{CORDELIA}&view=table", "view=timeline", "Window: Whole record"),
    (CORDELIA, "view=table", "Every kind"),
    (CORDELIA, "view=summary", "Latest stays"),
    (f"{CORDELIA}&panel=details", "panel=note", "Click a marked phrase"),
    (CORDELIA, "panel=details", "Click a mark or a row's name"),
    (CORDELIA, "panel=risk", "What if"),
    (CORDELIA, "known=2019-01-01", "79 years, female"),
    (CORDELIA, "note={emergency_note}", "Note: 11 Feb 2023 14:45 · Emergency department note"),
    (ZOE, "start=20&end=32", "“2 March 2021”"),
    (ZOE, "axis=calendar", "Axis: Calendar"),
    (f"{ZOE}&axis=calendar", "axis=note", "Axis: Days from the note"),
    (CORDELIA, "from=2020-01-01&to=2021-01-01", "1 Jan 2020 to 1 Jan 2021"),
    (CORDELIA, "since={last_stay_ended}", "New since: Since 23 Oct 2023"),
    (CORDELIA, "more=problems", "fewer"),
    (f"{CORDELIA}&panel=details", f"series={APIXABAN}", "Zoom to it"),
    (f"{CORDELIA}&panel=details&series={APIXABAN}", "at=2020-02-15", "Count days from here"),
    (f"{CORDELIA}&view=table", "kind=procedure", "Kind: Procedure"),
    (CORDELIA, "risk=demo:type-2-diabetes:365", "Risk: Type 2 diabetes within 1 year"),
    (f"{CORDELIA}&risk=demo:type-2-diabetes:365", "point=2020-06-15", "on 1 Jun 2020"),
    ("page=annotate", "note={undated_note}", "Accept the rest"),
    ("page=annotate&note={undated_note}", "view=adjudicate", "Take what the readers agree on"),
    ("page=annotate&note={undated_note}", "start=20&end=32", "“2 March 2021”"),
    ("page=models", "model=demo", "Model: demo"),
    ("page=models&model=demo", "task=heart-failure", "Task: Heart failure"),
    ("page=models&model=demo&task=heart-failure", "horizon=0", "Horizon: Heart failure within 1 year"),
    ("page=tour", "task=hypertension", "Disease: Hypertension"),
]
PASTED_URLS = [
    (PASTE, "start=20&end=32", "2021-03-02"),
    (PASTE, "axis=calendar", "Axis: Calendar"),
    (f"{PASTE}&axis=calendar", "from=2021-01-01&to=2022-01-01", "1 Jan 2021 to 1 Jan 2022"),
]


@pytest.fixture(scope="module")
def site(built_demo, tmp_path_factory):
    """The demo with an undated note and a newer model added: its address, and the keys that URLs name."""
    database = Path(shutil.copy(built_demo, tmp_path_factory.mktemp("urls")))
    with Store.open(database) as store:
        load_records(store, "clinic", [Patient(id="zoe"), Note(patient_id="zoe", id="n", text=UNDATED)])
        extract(store, Settings())
        small = RiskConfig(members=1, epochs=1, width=8, hidden=8, embeddings="random")
        train(store, "newer", Experiment(("readmission",), config=small), sources=[SIMULATED])
        cordelia, zoe = find_patient(store, "cordelia"), find_patient(store, "zoe")
        found = {
            "cordelia": cordelia.key,
            "zoe": zoe.key,
            "emergency_note": patient_notes(store, cordelia.key)[0].key,
            "undated_note": patient_notes(store, zoe.key)[0].key,
            "last_stay_ended": "2023-10-23T14:00:00",
        }
    with serving(database) as address:
        yield address, found


@pytest.fixture(scope="module")
def visit(browser, site):
    """Goes to a URL as Back does, which is quicker than loading the app each time."""
    (address, keys), page = site, browser.new_page(viewport={"width": 1366, "height": 768})
    known_as(page, address, "Ann")
    page.goto(address)
    expect(page.get_by_role("heading", name="Patients")).to_be_visible(timeout=60_000)

    def go(query):
        script = "url => (history.pushState({}, '', url), dispatchEvent(new PopStateEvent('popstate')))"
        if any(part in query for part in ("series=", "annotate&note=")):  # only a bookmark leads to these
            page.goto(f"{address}?{query.format(**keys)}")
            settle(page)
        else:
            page.evaluate(script, f"?{query.format(**keys)}")
        return page

    yield go
    page.close()


def expect_words(page, words, *, are_shown):
    page.wait_for_function(
        f"([words, wanted]) => ({SHOWN})().includes(words) === wanted",
        arg=[words, are_shown],
        timeout=60_000,
        polling=100,
    )


def check(visit, url, addition, words):
    expect_words(visit(f"{url}&{addition}"), words, are_shown=True)
    expect_words(page := visit(url), words, are_shown=False)
    settle(page)
    assert words not in (shown := page.evaluate(SHOWN)) and "failed to show this page" not in shown


@pytest.mark.parametrize(("url", "addition", "words"), URLS)
def test_a_url_opens_its_view(visit, url, addition, words):
    check(visit, url, addition, words)


def test_a_url_chooses_within_a_pasted_note(visit):
    page = visit(PASTE)
    page.get_by_role("textbox", name="Note").fill(UNDATED)
    button(page, "Show its timeline").click()
    expect(page.locator("div.note")).to_be_visible()
    for each in PASTED_URLS:
        check(visit, *each)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.folder.name)
def test_every_released_page_and_parameter_has_a_url_here(release):
    released, tried = release.surface["not_checked"]["app"], set()
    for url, addition, _ in URLS:
        first = dict(parse_qsl(url or addition))
        place = "patient=KEY" if "patient" in first else f"page={first['page']}"
        for name, value in parse_qsl(addition):
            tried |= {(place, name), (place, name, value), (name, value)}
    wanted = {("page", page) for page in released["page"]}
    for place, parameters in released["query_parameters"].items():
        for name, values in parameters.items() if isinstance(parameters, dict) else ():
            wanted |= (
                {(place, name, each) for each in values} if isinstance(values, list) else {(place, name)}
            )
    assert wanted - tried == set()
