import json

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.db.loading import load_records
from chronotale.pipelines.export.annotations import export_annotations
from chronotale.pipelines.formats import Format, read_corpus

pytestmark = pytest.mark.slow


def exported(store, to, folder, **options):
    out = folder / ("out.jsonl" if to is Format.JSONL else "out")
    export_annotations(store, to, out, warn=pytest.fail, **options)
    return list(read_corpus(out))


@pytest.mark.parametrize("to", [to for to in Format if to is not Format.SCATE])
def test_corrections_are_laid_over_the_machines_marks(ward, tmp_path, to):
    [note] = exported(ward, to, tmp_path, corrected_only=True)
    assert (note.id, note.patient_id, str(note.dates.born)) == ("n/1", "7", "1950")
    assert [time.value for time in note.times] == ["2011"]
    assert [(note.text[event.start : event.end], event.assertion) for event in note.events[1:]] == [
        ("fever", "negated"),
        ("gout", "someone_else"),
    ]
    assert note.events[0].times == (0,)


def test_a_rejected_time_has_no_scate_tree(ward, tmp_path):
    [note] = exported(ward, Format.SCATE, tmp_path, corrected_only=True)
    assert [entity.type for entity in note.scate] == ["Year"]


def test_notes_that_were_not_read_are_not_passed_off_as_empty(store, records, tmp_path):
    load_records(store, "ward", records)
    with pytest.raises(ChronotaleError, match="Run `chronotale extract` first"):
        exported(store, Format.JSONL, tmp_path)


def test_the_command_prints_one_patients_notes(ward, chronotale):
    lines = chronotale("export", "annotations", "--db", ward.name, "--patient", "7").stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["n/1", "n2"]
