import gzip
import shutil
import zipfile
from pathlib import Path

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Code
from chronotale.db.loading import loader
from chronotale.db.patients import record_counts
from chronotale.pipelines.importing import import_paths, staging

HEADER = "Patient ID,Date,System,Code\n"
ONE = {"e.csv": HEADER + "1,2024-01-01,ICD-10-CM,I10\n"}
OTHER = {"e.csv": HEADER + "1,2020-06-01,ICD-10-CM,J45.909\n"}
MANY = {"e.csv": HEADER + "".join(f"{n % 50},2024-01-{n % 28 + 1:02},LOINC,{n}-1\n" for n in range(600))}


def test_a_zip_and_a_gzip_read_as_the_folder_does(load, tmp_path):
    load(ONE)
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "export")
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(ONE["e.csv"].encode()))
    for path in (Path(archive), tmp_path / "e.csv.gz"):
        assert load(path, source="export").repeated.total() == 1


def test_two_sources_with_a_patient_1_stay_apart(load_into_each):
    load_into_each(ONE, "north")
    report = load_into_each(OTHER, "south")
    assert (len(load_into_each.histories), '--source "north"' in report.cautions()[0]) == (2, True)


@pytest.mark.parametrize(
    ("people", "told"),
    [
        ("Patient ID,Sex\n0042,F", True),
        ("Patient ID,MRN,Sex\nZ1,0042,F", True),
        ("Patient ID,MRN,Sex\n0042,900,F", True),
        ("Patient ID,MRN,Sex\n0420,900,F", False),
        ("Patient ID,MRN,Sex\n42,900,F\n43,0042,M", False),
    ],
)
def test_ids_that_differ_in_leading_zeros_stay_apart_with_a_caution(load_into_each, people, told):
    labs = "Patient ID,Date,Test,Value\n42,2024-01-01,Sodium,140"
    report = load_into_each({"people.csv": people, "labs.csv": labs})
    assert (len(load_into_each.histories), "leading zeros" in str(report.cautions())) == (2, told)


def test_a_shared_name_is_no_proof_of_shared_patients(load_into_each):
    load_into_each(ONE, "north/export")
    with pytest.raises(ChronotaleError, match="--source"):
        load_into_each(OTHER, "south/export")
    assert load_into_each(ONE, "moved/export").repeated.total() == 1
    assert len(load_into_each.events) == 1


def test_notes_join_the_patients_of_an_earlier_import(load_into_each):
    load_into_each(ONE)
    load_into_each(
        {"n.jsonl": '{"id": "n", "patient_id": "1", "text": "Well.\\u0000"}'}, "notes", source="export"
    )
    assert record_counts(load_into_each.store) == {
        "patients": 1,
        "encounters": 0,
        "coded_events": 1,
        "notes": 1,
    }


def test_an_import_that_is_cut_short_is_completed_by_the_next(load_into_each, monkeypatch):
    monkeypatch.setattr(loader, "_PATIENTS_A_PORTION", 10)
    monkeypatch.setattr(staging, "RECORDS_IN_MEMORY", 100)

    def cut(step, done, total):
        if step.startswith("Storing") and done > 200:
            raise KeyboardInterrupt

    folder = load_into_each.write(MANY)
    with pytest.raises(KeyboardInterrupt):
        import_paths(load_into_each.store, [folder], progress=cut)
    assert {len(history.events) for history in load_into_each.histories} == {12}
    report = load_into_each(folder)
    assert (len(load_into_each.events), 0 < report.repeated["e.csv"] < 600) == (600, True)


@pytest.mark.slow
def test_workers_store_the_same(load):
    load(MANY, workers=2)
    assert load(MANY).repeated["e.csv"] == 600


def test_maps_roll_codes_up_and_the_unmapped_are_counted(load):
    maps = {
        "phe.csv": "phecode,ICD,flag,phecode_string\n401.1,I10,10,Essential hypertension\n",
        "ccs.txt": "Appendix B - Procedures\n\n50   Bypass\n     3961 3962\n",
        "hcpcs.csv": "Code Range,CCS,CCS Label\n'93451-93461',47,Catheterization\n",
        "ndc.csv": "NDC,RxNorm\n2751001,865098\n",
    }
    rows = ["ICD10CM,I10", "ICD10CM,U99", "ICD9PROC,39.61", "CPT,93454", "NDC,00002751001"]
    files = {"e.csv": HEADER + "".join(f"1,2024-01-01,{row}\n" for row in rows)}
    report = load(files, maps=[load.write(maps, "maps")])
    assert [event.code.code for event in load.events] == ["I10", "U99", "3961", "93454", "00002751001"]
    assert [event.group and event.group.code for event in load.events] == [
        "401.1",
        None,
        "50",
        "47",
        "865098",
    ]
    assert load.events[0].group == Code("PHECODE", "401.1", "Essential hypertension")
    assert report.cautions() == [
        "ICD10CM: the maps have no group for the code, which is kept as it is (1 row)."
    ]


def test_the_published_maps_cover_mimic(load, data):
    names = ["phecode12.csv.gz", "AppendixBSinglePR.txt", "ccs_pr_icd10pcs_2019_1.csv.gz"]
    hospital = data / "ehr/mimic-iv-demo/hosp"
    tables = ["patients", "admissions", "diagnoses_icd", "procedures_icd"]
    files = {f"{name}.csv.gz": (hospital / f"{name}.csv.gz").read_bytes() for name in tables}
    load(files, maps=[data / "maps" / name for name in names])
    assert sum(bool(event.group) for event in load.events) > 0.85 * len(load.events)


def test_what_unpacks_past_the_limit_is_refused(load, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("e.csv", HEADER + "\n" * 40 * 10**6)
    with pytest.raises(ChronotaleError, match="unpacks to over"):
        load(tmp_path / "big.zip")


BAD = {
    "absent.csv": (None, "does not exist"),
    "empty.csv": (b"", "is empty"),
    "header.csv": (HEADER.encode(), "empty of records"),
    "cut.pdf": (b"%PDF-1.7\0\xff", "not a whole PDF"),
    "sound.wav": (b"RIFF", "holds nothing"),
    "undated.csv": (b"Patient ID,Code\n1,I10\n", "no column for the date"),
    "mixed.csv": ((ONE["e.csv"] + "é" + "\n" * 10**5).encode() + b"\xe9", "not text in UTF-8"),
    "unmarked.csv": (ONE["e.csv"].encode("utf-16-le"), "not text in UTF-8"),
    "old.xls": (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    "quote.csv": ((HEADER + '1,2024-01-01,"open\n2,2024-01-01,a,b\n').encode(), "line 2"),
    "cut.csv.gz": (gzip.compress(MANY["e.csv"].encode())[:-200], "copied whole"),
    "notes.jsonl": (b'{"id": 1}\n', 'no "text"'),
    "book.xlsx": (b"no workbook", "not a workbook"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_a_short_message_and_leaves_nothing(refusal, tmp_path, name):
    content, cause = BAD[name]
    if content is not None:
        (tmp_path / name).write_bytes(content)
    message = refusal("import", name)
    assert cause in message and len(message.splitlines()) <= 2
    assert {file.name for file in tmp_path.iterdir()} <= {name}
