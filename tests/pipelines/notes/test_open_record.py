import random
import shutil
from dataclasses import replace

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.patients import find_patient
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo_patients import fictional_patients
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import OpenRecord


def worked_out(record, store):
    notes = record.notes(store)
    summary = record.summary(notes, items := record.items(notes), [])
    rows = [(each.key, each.items, each.importance, each.name) for each in summary.series]
    return items, replace(summary, series=()), rows


@pytest.mark.slow
def test_a_record_that_stays_open_through_corrections_equals_one_read_afresh(empty_database, tmp_path):
    with Store.open(shutil.copy(empty_database, tmp_path / "test.db")) as store:
        theirs = (each for each in fictional_patients() if getattr(each, "patient_id", None) == "cordelia")
        load_records(store, "demo", theirs)
        extract(store, Settings())
        patient, chance = find_patient(store, "cordelia"), random.Random(0)
        record = OpenRecord(store, patient)
        first = worked_out(record, store)
        for _ in range(20):
            note = chance.choice(record.notes(store))
            event, time = chance.choice(note.tagging.events), chance.choice(note.tagging.times)
            changes = (
                Correction(
                    event.span, Field.ASSERTION, event.assertion, chance.choice(["present", "negated"])
                ),
                Correction(time.span, Field.TIME_TYPE, time.type, chance.choice(["DATE", "SET"])),
            )
            add_correction(store, note.stored.key, *changes, seen=note.revision)
            assert worked_out(record, store) == worked_out(OpenRecord(store, patient), store)
        assert worked_out(record, store)[1] != first[1]
