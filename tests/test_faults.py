"""Kills, crowds, full disks and damage, on both databases. `--full` runs them at their full size."""

import json
import random
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Note
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.models import load_model
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, histories, record_counts
from chronotale.db.store import Store
from chronotale.db.tables import metadata
from chronotale.db.tables.models import models
from chronotale.pipelines.admin.backup import restore
from chronotale.pipelines.demo.simulate import simulated_patients
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import tagged_notes
from tests.corrections import corrected_notes

pytestmark = pytest.mark.slow

TEXT = "Cough for two weeks. Review in six months."
STEPS = {
    "migration": ["status"],
    "import": ["import", "events.csv"],
    "extract": ["extract", "--rules-only"],
    "train": [
        "train",
        "--name",
        "m",
        "--task",
        "hypertension",
        "--epochs",
        "6",
        "--set",
        "members=1",
        "--set",
        "embeddings=random",
    ],
}


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


def notes(count, patients):
    return [
        Note(patient_id=str(n % patients), id=str(n), text=f"{TEXT} Seen {n} days ago.") for n in range(count)
    ]


def start(arguments, store, folder, **options):
    database = store.engine.url.render_as_string(hide_password=False)
    command = [sys.executable, "-m", "chronotale", *arguments, "--db", database.replace("+psycopg", "")]
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def write_events(folder, patients):
    rows = (f"{n % patients},2024-01-{n % 28 + 1:02},LOINC,{n % 90}-1,{n}\n" for n in range(6 * patients))
    (folder / "events.csv").write_text("Patient ID,Date,System,Code,Value\n" + "".join(rows))


def contents(store):
    people = sorted(all_patients(store), key=lambda person: person.patient.id)
    with store.reading() as connection:
        checksums = connection.scalars(sa.select(models.c.checksum)).all()
    tagged = [
        [note.tagging for note in tagged_notes(store, patient_notes(store, one.key))] for one in people[:30]
    ]
    return list(histories(store, people)), tagged, checksums


def prepare(step, store, folder, full):
    with store.writing() as connection:
        if step == "migration":
            metadata.drop_all(connection)
            for table in ("chronotale_version", "note_words"):
                connection.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")
        else:
            for table in reversed(metadata.sorted_tables):
                connection.execute(table.delete())
    if step == "import":
        write_events(folder, 6000 if full else 2500)  # more than one transaction holds
    elif step != "migration":
        load_records(
            store, "s", notes(400 if full else 200, 30) if step == "extract" else simulated_patients(90)
        )


@pytest.mark.parametrize("step", STEPS)
def test_the_run_after_a_kill_gives_what_an_unbroken_one_does(store, tmp_path, full, step):
    if step == "train" and not full:
        pytest.skip("it is slow, and the risk model's own tests resume a run")
    prepare(step, store, tmp_path, full)
    started = time.monotonic()
    assert start(STEPS[step], store, tmp_path).wait() == 0
    seconds, unbroken, chance = time.monotonic() - started, contents(store), random.Random(0)
    for _ in range(13 if full else 1):
        prepare(step, store, tmp_path, full)
        process = start(STEPS[step], store, tmp_path)
        time.sleep(seconds * chance.uniform(0.4, 1))
        process.kill()
        process.wait()
        again = start(STEPS[step], store, tmp_path)
        assert again.wait() == 0 or "named m already" in again.stderr.read()
        assert contents(store) == unbroken


def test_twenty_people_correct_while_notes_are_read(store, full):
    load_records(store, "s", notes(2000 if full else 100, 1))
    keys = [each.key for each in patient_notes(store, all_patients(store)[0].key)]

    def correct(user):
        confirmed = 0
        for key in keys[user % 10 :: 10]:  # two people meet at each note
            try:
                add_correction(
                    store.as_user(str(user)),
                    key,
                    Correction(Span(10, 19), Field.TIME_TYPE, "DURATION", "DATE"),
                    seen=0,
                )
                confirmed += 1
            except ChronotaleError as error:
                assert "changed this" in str(error)
        return confirmed

    with ThreadPoolExecutor(21) as pool:
        reading = pool.submit(extract, store, Settings(), rules_only=True)
        confirmed = sum(pool.map(correct, range(20)))
    assert (
        confirmed == sum(len(log) for _, log in corrected_notes(store)) == reading.result().notes == len(keys)
    )


def test_a_full_disk_is_named_and_costs_nothing(tmp_path):
    write_events(tmp_path, 2500)
    with Store.open(tmp_path / "small.db", create=True) as store:
        load_records(store, "s", notes(3, 3))
        cramped = start(
            STEPS["import"],
            store,
            tmp_path,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000,) * 2),
        )
        message = cramped.communicate()[1]
        assert (cramped.returncode, "disk has room" in message, "Traceback" in message) == (1, True, False)
        assert start(STEPS["import"], store, tmp_path).wait() == 0
        assert record_counts(store) == {"patients": 2503, "encounters": 0, "coded_events": 15_000, "notes": 3}


def test_a_full_server_is_named_and_costs_nothing(postgres_url, tmp_path):
    """The server's own error for a full disk is raised by a trigger."""
    write_events(tmp_path, 10)
    with Store.open(postgres_url) as store:
        with store.writing() as connection:
            connection.exec_driver_sql(
                "CREATE FUNCTION is_full() RETURNS trigger LANGUAGE plpgsql AS "
                "$$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$; "
                "CREATE TRIGGER is_full BEFORE INSERT ON coded_events EXECUTE FUNCTION is_full()"
            )
        message = start(STEPS["import"], store, tmp_path).communicate()[1]
        assert ("No space left" in message, "Traceback" in message, record_counts(store)["patients"]) == (
            True,
            False,
            0,
        )


def test_a_lost_connection_is_named_and_the_next_one_works(postgres_url):
    """Ending a connection from the server's side is what a restart does to it."""
    with Store.open(postgres_url) as store:
        load_records(store, "s", notes(3, 3))
        with pytest.raises(ChronotaleError, match="server runs") as lost, store.writing() as connection:
            connection.exec_driver_sql("DELETE FROM patients")
            connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")
        assert f":{store.engine.url.password}@" not in str(lost.value)
        assert record_counts(store)["patients"] == 3


def test_a_damaged_model_is_named(store, database_url):
    restore(Path(__file__).parent / "db/versions/5.zip", database_url, replace=True)
    with store.writing() as connection:
        connection.execute(models.update().values(weights=b"rot"))
    with pytest.raises(ChronotaleError, match="damaged"):
        load_model(store, "small")


def test_a_damaged_encoder_is_named(chronotale, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/encoder.json").write_text(json.dumps({"base": 7})[:-3])
    (tmp_path / "n.txt").write_text(TEXT)
    failed = chronotale("tag", "n.txt", "--encoder", "mine")
    assert (failed.returncode, "encoder.json" in failed.stderr, "Traceback" in failed.stderr) == (
        1,
        True,
        False,
    )
