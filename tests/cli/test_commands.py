"""The commands from end to end, as a user runs them."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import spacy

from chronotale.cli import commands
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.demo.simulate import simulated_patients
from tests.ports import free_port

pytestmark = pytest.mark.slow

QUICK = ["--epochs", "1", *(f"--set={each}" for each in ("members=1", "embeddings=random", "max_events=64"))]


def counts(in_process):
    return json.loads(in_process("status", "--json").stdout)


@pytest.fixture
def simulated(tmp_path):
    with Store.open(tmp_path / "chronotale.db", create=True) as store:
        load_records(store, "simulated", simulated_patients(120))


def test_mimic_and_notes_from_import_to_risks(in_process, data, tmp_path):
    notes = tmp_path / "notes.jsonl"
    notes.write_text("".join((data / "text/mtsamples.jsonl").open(encoding="utf-8").readlines()[:5]), "utf-8")
    (tmp_path / "mimic").mkdir()
    for table in ("patients", "admissions", "diagnoses_icd", "procedures_icd"):
        shutil.copyfile(data / f"ehr/mimic-iv-demo/hosp/{table}.csv.gz", tmp_path / f"mimic/{table}.csv.gz")
    assert in_process("import", "mimic", notes).returncode == 0
    assert "Notes read: 5" in in_process("extract").stdout
    assert "No note is new" in in_process("extract").stdout
    assert "small cohort" in in_process("train", "--name", "first", "--task", "readmission", *QUICK).stderr
    assert "small cohort" in in_process("predict", "--model", "first", "--out", "risk.csv").stderr
    rows = list(csv.DictReader((tmp_path / "risk.csv").open(encoding="utf-8")))
    # Two more discharges are at ages that the model did not learn from.
    assert (len(rows), {row["horizon_days"] for row in rows}) == (258, {"30"})
    assert all(0 < float(row["risk"]) < 1 for row in rows)
    assert counts(in_process).items() >= {"patients": 105, "encounters": 275, "notes": 5, "models": 1}.items()


def test_labels_and_asked_times(in_process, refusal, simulated, tmp_path):
    with Store.open(tmp_path / "chronotale.db") as store, store.reading() as connection:
        ids = connection.exec_driver_sql("SELECT id FROM patients").scalars().all()
    rows = [
        f"{id_},2020-01-01 08:00,{n % 3 == 0},{'tuning' if n % 5 == 0 else 'train'}\n"
        for n, id_ in enumerate(ids)
    ]
    header = "subject_id,prediction_time,boolean_value,split\n"
    (tmp_path / "twice.csv").write_text(header + rows[0] + rows[0].replace("tuning", "train"))
    assert "is in both" in refusal("train", "--name", "m", "--labels", "twice.csv")
    (tmp_path / "labels.csv").write_text(header + "".join(rows))
    assert "tuning split's" in in_process("train", "--name", "m", "--labels", "labels.csv", *QUICK).stderr
    in_process("predict", "--model", "m", "--at", "labels.csv", "--out", "risk.csv")
    rows = list(csv.DictReader((tmp_path / "risk.csv").open(encoding="utf-8")))
    assert (len(rows), {(row["time"], row["horizon_days"]) for row in rows}) == (
        110,  # ten had died by then
        {("2020-01-01 08:00", "")},
    )


def test_the_papers_tables(in_process, simulated):
    printed = in_process(
        "evaluate", "risk", "--task", "hypertension", "--model", "tabular", "--model", "retain", *QUICK
    )
    for name in ("Age and sex", "Logistic regression", "LightGBM", "retain"):
        assert re.search(rf"\| {name} +\| 0\.\d+ \(0\.\d+–[01]\.\d+\)", printed.stdout), printed


def test_two_processes_train_one_model(in_process, simulated, tmp_path):
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    train = [
        "-m",
        "chronotale",
        "train",
        "--name",
        "both",
        "--task",
        "hypertension",
        "--device",
        "cpu",
        *QUICK,
    ]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [sys.executable, *launch, *train], cwd=tmp_path, env=loopback, capture_output=True, text=True
    )
    assert done.stdout.count("Stored the model both") == 1, done.stderr
    assert counts(in_process)["models"] == 1


def test_one_bad_note_does_not_stop_the_rest(chronotale, tmp_path):
    (tmp_path / "n.jsonl").write_text(
        '{"id": "a"}\n{"id": "b", "text": "Seen yesterday.", "note_time": "2024-03-13"}\n'
    )
    tagged = chronotale("tag", "n.jsonl", "--rules-only")
    assert (tagged.returncode, "line 1" in tagged.stderr) == (1, True)
    assert json.loads(tagged.stdout)["times"][0]["value"] == "2024-03-12"


def test_a_site_adds_its_own_words(chronotale, tmp_path):
    (tmp_path / "site.toml").write_text('[words]\nyday = "yesterday"\n')
    (tmp_path / "n.txt").write_text("Seen yday.")
    tagged = chronotale("tag", "n.txt", "--rules-only", "--words", "site.toml", "--note-time", "2024-03-13")
    assert json.loads(tagged.stdout)["times"][0]["value"] == "2024-03-12"


def test_the_spacy_pipe():
    nlp = spacy.blank("en")
    nlp.add_pipe("chronotale", config={"rules_only": True})
    doc = nlp("Aspirin for ten days.")
    assert [(span.text, span.label_) for span in doc.spans["times"]] == [("ten days", "DURATION")]


def test_the_demo_refuses_other_patients(refusal, simulated):
    assert "other patients" in refusal("demo", "--no-serve", "--db", "chronotale.db")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["extract", "--db", "absent.db"], "no database"),
        (["predict", "--model", "absent"], "no model named"),
        (["train", "--name", "m", "--task", "absent"], "no task named"),
        (["train", "--name", "m", "--task", "hypertension", "--encoder", "."], "Cannot load the model"),
        (["train", "--name", "m", "--task", "hypertension", "--device", "cuda:99"], "no device"),
        (["serve", "--address", "0.0.0.0"], "sign-in"),
        (["erase", "nobody"], "No patient"),
    ],
)
def test_a_mistake_gets_a_line_or_two(refusal, simulated, arguments, cause):
    message = refusal(*arguments)
    assert cause in message and len(message.splitlines()) <= 2


def test_every_command_has_an_example():
    def functions(typer):
        yield from (command.callback for command in typer.registered_commands)
        for group in typer.registered_groups:
            yield from functions(group.typer_instance)

    assert [each.__name__ for each in functions(commands) if "Example: chronotale" not in each.__doc__] == []


@pytest.mark.parametrize(
    "modules", ["chronotale.cli, chronotale.pipelines.admin.status", "chronotale.app.patient"]
)
def test_help_status_and_browsing_load_no_torch(modules):
    assert (
        subprocess.run(
            [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"]
        ).returncode
        == 0
    )
