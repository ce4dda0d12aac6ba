import json

import pytest

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.progress import silent
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.summary.verdicts import Judgement, Verdict
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.patients import find_patient
from chronotale.db.verdicts import add_verdict
from chronotale.pipelines.export.summary import export_summaries
from chronotale.pipelines.notes.extract import extract

FIRST = (
    "ALLERGIES: Penicillin (hives).\nASSESSMENT:\n1. Atrial fibrillation\nPLAN: Start warfarin 5 mg daily."
)
SECOND = "PLAN: Stop warfarin due to a GI bleed. Repeat colonoscopy in 6 months.\nCODE STATUS: DNR"


def add_note(store, day, text):
    note = Note(patient_id="17", id=day, text=text, dates=NoteDates(note_time=Moment.parse(day)))
    load_records(store, "clinic", [Patient(id="17"), note])


@pytest.fixture
def exported(store, tmp_path):
    add_note(store, "2023-01-17", FIRST)
    extract(store, Settings())

    def export(as_known_on=None, warn=pytest.fail):
        out = tmp_path / "summary.jsonl"
        options = {"patient_id": "17", "source": None, "sensitive": False, "progress": silent}
        export_summaries(store, out, as_known_on=as_known_on, warn=warn, **options)
        return json.loads(out.read_text())

    return export


def test_a_line_has_what_the_pages_show(store, exported):
    add_note(store, "2023-05-03", SECOND)
    extract(store, Settings())
    line = exported()
    (drug,), (allergy,), (_, problem), (due,) = (
        line[key] for key in ("drugs", "allergies", "problems", "due")
    )
    assert (drug["label"], drug["status"], drug["reason"]) == ("warfarin 5 mg daily", "stopped", "a GI bleed")
    assert SECOND[drug["evidence"][-1]["start"] : drug["evidence"][-1]["end"]] == "warfarin"
    assert (allergy["label"], allergy["reaction"]) == ("Penicillin", "hives")
    assert (problem["label"], problem["status"], due["label"]) == (
        "Atrial fibrillation",
        "active",
        "Repeat colonoscopy",
    )
    assert (line["code_status"], line["died"], line["no_known_allergies"]) == ("DNR", False, False)
    assert ("Code status: DNR", "2023-05-03T00:00:00") in [
        (each["label"], each["earliest"]) for each in line["events"]
    ]
    earlier = exported("2023-02-01")
    assert (earlier["drugs"][0]["status"], earlier["code_status"], earlier["due"]) == ("current", None, [])


def test_notes_that_are_not_read_yet_are_named(store, exported):
    add_note(store, "2023-05-03", SECOND)
    warnings = []
    assert exported(warn=warnings.append)["notes_not_read"] == 1
    assert "chronotale extract" in warnings[0]


def test_a_strike_outlives_an_import_and_an_extraction(store, exported):
    (problem,) = exported()["problems"]
    verdict = Verdict("problems", problem["concept"], Judgement.STRUCK, problem["label"], problem["status"])
    key = find_patient(store, "17").key
    with pytest.raises(ChronotaleError):
        add_verdict(store.as_user("Vic", Role.VIEWER), key, verdict)
    add_verdict(store.as_user("Ann", Role.ANNOTATOR), key, verdict)
    add_note(store, "2023-05-03", "ASSESSMENT:\n1. AFib")
    extract(store, Settings())
    assert exported()["problems"] == []
