import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Note
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.review import make_batch, sign_off
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.similar_phrases import correction_at, notes_to_search, similar_phrases
from chronotale.pipelines.notes.timeline import tagged_notes

TEXTS = {
    "blind": "Flu last night.",
    "own": "Flu last night. Again last night.",
    "alike": "Fluid and FLU Last  Night.",
    "decided": "Flu last night.",
    "signed": "Flu last night.",
    "longer": "Ill at 9 pm last night.",
}
FLU, NIGHT = Span(0, 3), Span(4, 14)


def test_similar_phrases_are_the_same_words_read_the_same_way_in_open_notes(store):
    store = store.as_user("ann")

    def tagged(key):
        return tagged_notes(store, notes_by_key(store, [key]))[0]

    def offered(span):
        change = correction_at(own := tagged(2), span)
        found = similar_phrases(store, own, change, notes_to_search(store, own, change, 0))
        return [
            (note.stored.note.id, each.span.start, each.after) for note, changes in found for each in changes
        ]

    load_records(store, "clinic", [Note(patient_id="p", id=name, text=text) for name, text in TEXTS.items()])
    extract(store, Settings(), rules_only=True)
    make_batch(store, 1, blind=True)
    add_correction(store, 4, Correction(NIGHT, Field.TIME_TYPE, "TIME", "TIME"), seen=0)
    sign_off(store, 5, tagged(5).tagging, seen=0)
    with pytest.raises(ChronotaleError, match="Correct this phrase"):
        offered(NIGHT)
    for span, field, before, after in (
        (NIGHT, Field.TIME_TYPE, "TIME", "SET"),
        (NIGHT, Field.TIME_TYPE, "SET", "DATE"),
        (FLU, Field.EVENT_SPAN, None, "problem"),
    ):
        add_correction(store, 2, Correction(span, field, before, after), seen=tagged(2).revision)
    assert offered(NIGHT) == [("own", 22, "DATE"), ("alike", 14, "DATE")]
    assert offered(FLU) == [("alike", 10, "problem"), ("decided", 0, "problem")]
