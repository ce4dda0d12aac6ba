"""format-5.zip is a backup that release 20eb5f4 made of these cases, each under its own name as a source."""

import json
import shlex
from pathlib import Path

import pytest

from chronotale.db.imports import list_imports
from chronotale.db.loading.taking_back import take_back
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.admin.backup import restore
from chronotale.pipelines.importing import ImportOptions, import_paths

HERE = Path(__file__).parent


def load_case(store, name, source, rejects):
    commands = map(shlex.split, json.loads((HERE / "cases" / name / "case.json").read_text())["run"])
    paths = [HERE / "cases" / name / words[1] for words in commands if words[0] == "import"]
    return [import_paths(store, [path], ImportOptions(source=source), rejects)[0].number for path in paths]


def sizes(store, source):
    people = all_patients(store, source)
    return [
        (each.patient.id, len(each.encounters), len(each.events), len(patient_notes(store, person.key)))
        for person, each in zip(people, histories(store, people), strict=True)
    ]


@pytest.mark.slow
def test_loading_its_files_again_gives_what_a_new_database_gets(database_url, tmp_path):
    restore(HERE / "format-5.zip", database_url)
    with Store.open(database_url) as store:
        earlier = list_imports(store)
        assert {each.state for each in earlier} == {"from an earlier release"}
        for name in (each.source for each in earlier):
            before = list(histories(store, all_patients(store, name)))
            numbers = load_case(store, name, name, tmp_path / "rejects.csv")
            load_case(store, name, f"new {name}", tmp_path / "rejects.csv")
            assert sizes(store, name) == sizes(store, f"new {name}"), name
            for number in numbers:
                take_back(store, number)
            after = list(histories(store, all_patients(store, name)))
            assert [len(each.events) for each in after] == [len(each.events) for each in before], name
