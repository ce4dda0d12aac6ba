import json

import pytest

NOTE = json.dumps({"id": "1", "text": "She takes Zappex 10 mg daily and levetiracetam 500 mg daily."})


@pytest.fixture
def tagged(chronotale, tmp_path, monkeypatch):
    def run(names):
        (tmp_path / "names.csv").write_text(names, "utf-8-sig")
        (tmp_path / "notes.jsonl").write_text(NOTE)
        monkeypatch.setenv("CHRONOTALE_VOCABULARY", "names.csv")
        return chronotale("tag", "notes.jsonl", "--out", "tags.jsonl")

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Name;Concept\r\nZappex;Keppra\r\n", ["levetiracetam", "levetiracetam"]),
        ("name,concept,domain\nzappamine,SITE:1,drug\nZappex,SITE:1,\n", ["zappamine", "levetiracetam"]),
    ],
)
def test_a_site_adds_its_own_names(tagged, tmp_path, names, expected):
    assert tagged(names).returncode == 0
    events = json.loads((tmp_path / "tags.jsonl").read_text())["events"]
    assert [event["concept_name"] for event in events] == expected


@pytest.mark.slow
def test_a_row_that_names_nothing_is_refused(tagged):
    done = tagged("name,concept\nZappex,zappamine\n")
    assert (done.returncode, "names.csv, row 2" in done.stderr) == (1, True)
