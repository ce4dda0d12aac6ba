import json
import shutil

import pytest

from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.importing import ImportOptions, import_paths
from chronotale.pipelines.sources.plans import Hints


class Importer:
    """Writes files, imports them, and reads back what was stored."""

    def __init__(self, store, folder):
        self.store, self.folder, self.rejects = store, folder, folder / "rejected.csv"

    def write(self, files, name="export"):
        for path, content in files.items():
            file = self.folder / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.folder / name

    def __call__(self, given, name="export", *, source=None, format=None, maps=(), workers=1, **hints):
        path = self.write(given, name) if isinstance(given, dict) else given
        options = ImportOptions(format, source, Hints(**hints), maps, workers=workers)
        (report,) = import_paths(self.store, [path], options, self.rejects)
        for table, read in report.read.items():
            assert read == report.stored[table] + report.repeated[table] + report.rejected[table]
        return report

    @property
    def histories(self):
        return list(histories(self.store, all_patients(self.store)))

    @property
    def events(self):
        return [event for history in self.histories for event in history.events]

    @property
    def notes(self):
        keys = [patient.key for patient in all_patients(self.store)]
        return [stored.note for key in keys for stored in patient_notes(self.store, key)]


@pytest.fixture
def load(tmp_path, empty_database):
    with Store.open(shutil.copy(empty_database, tmp_path / "test.db")) as store:
        yield Importer(store, tmp_path)


@pytest.fixture
def load_into_each(store, tmp_path):
    return Importer(store, tmp_path)
