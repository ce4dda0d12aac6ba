import csv
import json

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.common.format_names import TimelineFormat
from chronotale.pipelines.export.timeline import export_timeline


def exported(store, out, patient="7", to=None, **options):
    export_timeline(store, patient, to, out, warn=pytest.fail, **options)
    if out.suffix == ".json":
        return json.loads(out.read_text("utf-8"))
    with out.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_csv_has_a_row_for_each_item(ward, tmp_path):
    rows = {row["label"]: row for row in exported(ward, tmp_path / "t.csv") if row["kind"] != "encounter"}
    surgery, coded, result = rows["Appendectomy"], rows["Septicemia"], rows["Base excess -3.1 mmol/L"]
    assert (surgery["when"], surgery["basis"], surgery["notes"]) == ("2011", "confirmed", "n/1")
    assert (coded["codes"], coded["timing"]) == ("ICD9CM 0389", "coded")
    assert (result["value"], result["high"], result["earliest"]) == ("-3.1", "0.0", "2024-03-02T08:00:00")


def test_no_cell_is_a_formula(ward, tmp_path):
    [row] = (row for row in exported(ward, tmp_path / "t.csv") if "HYPERLINK" in row["label"])
    assert (row["label"][:2], row["text"], row["unit"]) == ("'=", "'@SUM(A1)", "'+")


def test_json_keeps_both_times_and_the_precision(ward, tmp_path):
    timeline = exported(ward, tmp_path / "t.json")
    assert timeline["patient"]["born"] == "1950"
    [result] = (e for item in timeline["items"] for e in item["coded"] if e["code"]["code"] == "1925-7")
    assert (result["time"], result["known"]) == ("2024-03-02T08:00", "2024-03-02T10:30:00")


def test_nothing_shows_before_it_was_known(ward, tmp_path):
    timeline = exported(ward, tmp_path / "t.json", as_known_on="2024-03-02T09:00")
    assert timeline["patient"]["died"] is None
    assert {item["label"] for item in timeline["items"]} == {
        "Hypertension",
        "Inpatient",
        "Vancomycin 1 g q12h",
        "Penicillin",
    }
    assert "2024-03-05" not in json.dumps(timeline)


def test_a_patient_with_no_record_has_a_header(ward, tmp_path):
    assert exported(ward, tmp_path / "t.csv", "007") == []
    assert (tmp_path / "t.csv").read_text("utf-8-sig").startswith('"patient_id","when"')


def test_an_unknown_patient_writes_no_file(ward, tmp_path):
    with pytest.raises(ChronotaleError, match="No patient has the id '8'"):
        exported(ward, tmp_path / "t.csv", "8")
    assert not list(tmp_path.iterdir())


def test_the_command_prints_and_spares_the_database(ward, chronotale):
    printed = chronotale("export", "timeline", "7", "--db", ward.name, "--to", TimelineFormat.FHIR)
    assert json.loads(printed.stdout)["resourceType"] == "Bundle"
    refused = chronotale("export", "timeline", "7", "--db", ward.name, "--out", ward.name)
    assert (refused.returncode, "is the database itself" in refused.stderr) == (1, True)
