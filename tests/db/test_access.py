from pathlib import Path

import pytest
import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span, TimeType
from chronotale.db.audit import entries
from chronotale.db.corrections import add_correction, corrections_of, in_force, revision_of, undo
from chronotale.db.erasing import erase
from chronotale.db.layers import BLIND
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients, find_patient
from chronotale.db.review import sign_off, sign_offs_of, signed_layers
from chronotale.db.tables import metadata
from chronotale.pipelines.admin.backup import restore
from chronotale.pipelines.export.timeline import export_timeline
from chronotale.pipelines.formats import Document, TimeAnnotation
from chronotale.pipelines.notes.agreement import agreements
from chronotale.pipelines.notes.layers import import_layer
from chronotale.pipelines.notes.timeline import tagged_notes

CHANGE = Correction(Span(0, 4), Field.TIME_SPAN, None, "DATE")


@pytest.fixture
def ward(store, database_url):
    restore(Path(__file__).parent / "versions/5.zip", database_url, replace=True)
    return store


def note_of(store, place):
    return patient_notes(store, find_patient(store, "ada").key)[place]


def test_roles_hold_where_data_is_read_and_written(ward, tmp_path):
    note = note_of(ward, 1)
    acts = [
        (Role.VIEWER, all_patients),
        (Role.ANNOTATOR, lambda store: add_correction(store, note.key, CHANGE, seen=0)),
        (Role.ADMIN, lambda store: corrections_of(store, [note], BLIND + "another")),
        (Role.ADMIN, lambda store: list(entries(store))),
        (Role.ADMIN, lambda store: load_records(store, "new", [])),
        (Role.ADMIN, lambda store: export_timeline(store, "ada", None, tmp_path / "t.csv", warn=print)),
        (Role.ADMIN, lambda store: erase(store, find_patient(store, "ada"))),
    ]
    for needed, act in acts:
        with pytest.raises(ChronotaleError, match=f"role {needed.name.lower()}"):
            act(ward.as_user("someone", Role(needed - 1)))
        act(ward.as_user("someone", needed))
    assert [entry.action for entry in entries(ward, who="someone")] == [
        "changed",
        "exported",
        "erased",
        "scrubbed",
    ]


def test_undo_takes_back_ones_own_last_step(ward):
    note = note_of(ward, 1)
    others = Correction(Span(9, 12), Field.TIME_SPAN, None, "DATE")
    add_correction(
        ward.as_user("ann"), note.key, CHANGE, Correction(Span(5, 7), Field.EVENT_SPAN, None, "test"), seen=0
    )
    add_correction(ward.as_user("bo"), note.key, others, seen=0)
    undo(ward.as_user("ann"), note.key, corrections_of(ward, [note])[note.key])
    assert in_force(corrections_of(ward, [note])[note.key]) == [others]


def test_a_correction_voids_a_sign_off_and_an_unseen_one_prevents_it(ward):
    (note,) = tagged_notes(ward, [note_of(ward, 0)])
    assert sign_offs_of(ward, note.stored.key)[0].tagging.times == note.tagging.times
    add_correction(ward, note.stored.key, CHANGE, seen=revision_of(note.log))
    assert signed_layers(ward) == {}
    with pytest.raises(ChronotaleError, match="changed this note"):
        sign_off(ward, note.stored.key, note.tagging, seen=note.revision)


def test_imported_layers_are_compared(ward):
    note = note_of(ward, 1).note
    marks = [TimeAnnotation(start=start, end=start + 4, type=TimeType.DATE) for start in (0, 10, 20)]
    for name, times in (("a", marks[:2]), ("b", marks[1:])):
        documents = [
            Document(id=note.id, text=text, times=tuple(times)) for text in (note.text, "Other text")
        ]
        imported = import_layer(ward, documents, name)
    (agreement,) = agreements(ward)
    assert (imported.notes, len(imported.other_text), agreement.times.span_f1) == (1, 1, 0.5)


def test_erasing_leaves_no_trace_and_names_the_models(ward):
    assert erase(ward, find_patient(ward, "ada")) == []
    with ward.reading() as connection:
        everything = repr([connection.execute(table.select()).all() for table in metadata.sorted_tables])
        assert connection.scalar(sa.text("SELECT count(*) FROM corrections")) == 0
    assert not any(words in everything for words in ("Ada Fictional", "'ada'", "levofloxacin"))
    if ward.is_sqlite:
        assert not any(
            b"Ada Fictional" in file.read_bytes() for file in Path(ward.name).parent.glob("test.db*")
        )
    assert erase(ward, all_patients(ward, "simulated")[0]) == ["small"]
