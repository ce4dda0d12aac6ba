import json
import zipfile

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import Note, NoteDates
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.review import sign_off
from chronotale.pipelines.export.gold import export_zipped_gold
from chronotale.pipelines.formats import read_corpus
from chronotale.pipelines.notes.agreement import differences
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.layers import import_layer
from chronotale.pipelines.notes.timeline import tagged_notes

TEXT = "😀 Gout two days ago.\r\nNaproxen twice a day."
GOUT = Correction(Span(2, 6), Field.EVENT_SPAN, None, "problem")


def note(name, text=TEXT, day="2024-03-13"):
    return Note(patient_id="p", id=name, text=text, dates=NoteDates(note_time=Moment.parse(day)))


def tagged(store, key):
    return tagged_notes(store, notes_by_key(store, [key]))[0]


@pytest.mark.slow
def test_gold_names_what_it_leaves_out_and_loads_back_the_same(store, tmp_path):
    load_records(store, "clinic", map(note, ["gold", "changed", "begun", "revised", "untouched"]))
    extract(store, Settings(), rules_only=True)
    add_correction(store, 1, GOUT, seen=0)
    for key in (1, 2, 4):
        sign_off(store, key, tagged(store, key).tagging, seen=tagged(store, key).revision)
    for key in (2, 3):
        add_correction(store, key, GOUT, seen=0)
    load_records(store, "clinic", [note("revised", "Better.", "2024-03-14")])

    export_zipped_gold(store, file := tmp_path / "gold.zip")
    with zipfile.ZipFile(file) as archive:
        left_out = json.loads(archive.read("manifest.json"))["left_out"]
    assert {each["id"]: each["why"] for each in left_out} == {
        "changed": "it was corrected after it was signed off",
        "begun": "it is corrected, but not signed off",
        "revised": "it has a newer version, which is not signed off",
    }
    assert str(import_layer(store, read_corpus(file), "again")) == "Stored the annotations of 1 notes."
    disputes, readings = differences(store, tagged(store, 1))
    again, signed = readings["imported: again"], tagged(store, 1).tagging
    assert disputes == []
    assert [(time.value, time.freq) for time in again.times] == [("2024-03-11", None), ("P1D", "2X")]
    assert (again.events[0].concept, again.events[0].time) == (signed.events[0].concept, 0)
