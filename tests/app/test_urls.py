"""Each page and parameter that a release's URLs had still opens its view. People bookmark and share them."""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import streamlit as st
from markupsafe import Markup
from streamlit.testing.v1 import AppTest

import chronotale.app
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
from tests.releases.records import RELEASES

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]  # one process builds the demo, once

UNDATED = "She had a stroke on 2 March 2021. Fever began three days ago. Cough began two days ago."
CORDELIA, ZOE, PASTE = "patient={cordelia}", "patient={zoe}", "page=paste"
APIXABAN = "1cf40a86c3"  # the id of a series, as release 20eb5f4 wrote it in URLs

# A URL, what is added to it, and words that only the longer URL shows.
URLS = [
    ("page=load", "page=patients", "Search in: patients"),
    ("", "page=annotate", "Least sure first"),
    ("", "page=models", "Calibration"),
    ("", "page=tour", "Planted causes"),
    ("", "page=paste", "Show its timeline"),
    ("", "page=load", "Load files"),
    ("page=patients&in=codes", "in=patients", "Search in: patients"),
    ("page=patients", "in=codes", "Search in: codes"),
    ("page=patients", "in=notes", "Search in: notes"),
    ("", CORDELIA, "DNR"),
    (f"{CORDELIA}&view=table", "view=timeline", "Window: Whole record"),
    (CORDELIA, "view=table", "Kind: Every kind"),
    (CORDELIA, "view=summary", "Latest stays"),
    (f"{CORDELIA}&panel=details", "panel=note", "Click a marked phrase"),
    (CORDELIA, "panel=details", "Click a mark or a row's name"),
    (CORDELIA, "panel=risk", "What if"),
    (CORDELIA, "known=2019-01-01", "79 years, female"),
    (CORDELIA, "note={emergency_note}", "Note: 11 Feb 2023 14:45 · Emergency department note"),
    (ZOE, "start=20&end=32", "“2 March 2021”"),
    (ZOE, "axis=calendar", "Axis: Calendar"),
    (f"{ZOE}&axis=calendar", "axis=note", "Axis: Days from the note"),
    (CORDELIA, "from=2020-01-01&to=2021-01-01", "from 2020-01-01 00:00:00 to 2021-01-01 00:00:00"),
    (CORDELIA, "since={last_stay_ended}", "New since: Since 23 Oct 2023"),
    (CORDELIA, "more=problems", "fewer ▴"),
    (f"{CORDELIA}&panel=details", f"series={APIXABAN}", "<h3>Apixaban</h3>"),
    (f"{CORDELIA}&panel=details&series={APIXABAN}", "at=2020-01-15", "<b>Apixaban 5 mg twice a day</b><p"),
    (f"{CORDELIA}&view=table", "kind=procedure", "Kind: Procedure"),
    (CORDELIA, "risk=demo:type-2-diabetes:365", "Type 2 diabetes within 1 year: "),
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
    (f"{PASTE}&axis=calendar", "from=2021-01-01&to=2022-01-01", "from 2021-01-01 00:00:00 to 2022-01-01"),
]


@pytest.fixture(scope="module")
def keys(built_demo, tmp_path_factory):
    """Serves the demo with an undated note and a newer model added, and gives the keys that URLs name."""
    database = shutil.copy(built_demo, tmp_path_factory.mktemp("urls"))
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHRONOTALE_DB", database)
        yield found
    st.cache_resource.clear()


@pytest.fixture
def app():
    session = AppTest.from_file(Path(chronotale.app.__file__).with_name("main.py"), default_timeout=300)
    session.session_state["given name"] = "Ann"
    return session


def shown(app, query, keys):
    """What the page at a URL says, with each control's choice and each chart's rows and range."""
    app.query_params = dict(parse_qsl(query.format(**keys)))
    app.run()
    lines = []
    for element in app.main:
        match element.type:
            case "html":
                lines.append(Markup(element.proto.body).unescape())
            case "selectbox" | "button_group":
                lines.append(f"{element.label}: {element.value}")
            case "button":
                lines.append(element.label)
            case "plotly_chart":
                figure = json.loads(element.proto.spec)
                lines += [f"Row: {trace.get('name')}" for trace in figure["data"]]
                lines += figure["layout"].get("yaxis", {}).get("ticktext", [])
                if ends := figure["layout"].get("xaxis", {}).get("range"):
                    lines.append("from {} to {}".format(*ends))
    page = "\n".join(lines)
    assert not app.exception and "failed to show this page" not in page
    return page


@pytest.mark.parametrize(("url", "addition", "words"), URLS)
def test_a_url_opens_its_view(app, keys, url, addition, words):
    assert words in shown(app, f"{url}&{addition}", keys)
    assert words not in shown(app, url, keys)


@pytest.mark.parametrize(("url", "addition", "words"), PASTED_URLS)
def test_a_url_chooses_within_a_pasted_note(app, keys, url, addition, words):
    shown(app, PASTE, keys)
    app.text_area[0].set_value(UNDATED)
    next(button for button in app.button if button.label == "Show its timeline").click().run()
    assert words in shown(app, f"{url}&{addition}", keys)
    assert words not in shown(app, url, keys)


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
