"""`learn`, on sites whose conventions are not ours."""

from dataclasses import replace

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.encoder import Encoder
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Note, NoteDates
from chronotale.core.tagging import Tagger
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.heads import adopt_heads, adopted_heads, undo_heads
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients
from chronotale.db.store import Store
from chronotale.pipelines.encoder.learn import learn
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import tagged_notes

pytestmark = pytest.mark.slow

SENTENCES = [
    f"{opening} at {number} {unit} {ending}."
    for opening in ("The wound was inspected", "Hearing was tested", "She was weighed", "Gait was assessed")
    for number, unit in ((2, "weeks"), (3, "months"), (6, "weeks"), (10, "days"), (18, "months"))
    for ending in ("by the nurse", "in the clinic", "as planned")
]


def test_corrections_teach_a_convention_and_can_be_undone(tmp_path):
    with Store.open(tmp_path / "site.db", create=True) as store:
        load_records(
            store, "site", [Note(patient_id="1", id=str(n), text=text) for n, text in enumerate(SENTENCES)]
        )
        notes = patient_notes(store, all_patients(store)[0].key)

        def durations(some):
            extract(store, Settings())
            return sum(note.tagging.times[0].type == "DURATION" for note in tagged_notes(store, some))

        unseen, before = notes[::6], durations(notes[::6])
        with pytest.raises(ChronotaleError, match="Too few corrections"):
            learn(store)
        for note in tagged_notes(store, [note for note in notes if note not in unseen]):
            add_correction(
                store,
                note.stored.key,
                Correction(note.tagging.times[0].span, Field.TIME_TYPE, "DATE", "DURATION"),
                seen=0,
            )
        learned = learn(store)
        assert learned.adopted, learned.as_text()
        assert durations(unseen) >= before + len(unseen) / 3
        assert not learn(store).adopted  # there is nothing new
        elsewhere = Tagger.load(Settings(), heads=adopted_heads(store)).tag(
            "She came on 3 March 2024, and takes it twice a day. She fell two days ago.", NoteDates()
        )
        assert [time.type for time in elsewhere.times] == ["DATE", "SET", "DATE"]
        assert (undo_heads(store), adopted_heads(store), durations(unseen)) == (True, None, before)


def test_only_the_head_that_is_better_on_notes_kept_aside_is_adopted(tmp_path):
    """The site marks no test. Its types follow no rule: each phrase is retyped in one note alone."""
    tests = ("biopsy", "CT scan", "MRI", "ultrasound", "chest X-ray", "colonoscopy", "ECG", "culture")
    days = ("today", "yesterday", "on Monday", "in 2019", "last week", "on 3 May", "two days ago", "in June")
    texts = [f"Her {test} showed pneumonia. " + " ".join(f"Home {day}." for day in days) for test in tests]
    with Store.open(tmp_path / "site.db", create=True) as store:
        load_records(store, "site", [Note(patient_id="1", id=text, text=text) for text in texts])
        extract(store, Settings())
        *seen, unseen = patient_notes(store, all_patients(store)[0].key)
        for number, note in enumerate(tagged_notes(store, seen)):
            changes = [
                Correction(note.tagging.events[0].span, Field.EVENT_KIND, "test", None),
                Correction(
                    note.tagging.times[number].span,
                    Field.TIME_TYPE,
                    "DATE",
                    ("SET", "TIME", None)[number % 3],
                ),
            ]
            add_correction(store, note.stored.key, *changes, seen=0)
        learned = learn(store)
        assert {each.task.name: each.is_better for each in learned.trials} == {"types": False, "events": True}
        extract(store, Settings())
        (after,) = tagged_notes(store, [unseen])
        assert [event.text for event in after.tagging.events if event.kind != "encounter"] == ["pneumonia"]
        assert [time.type for time in after.tagging.times] == ["DATE"] * len(days)


def test_heads_of_an_earlier_encoder_are_set_aside_with_a_word(tmp_path):
    earlier = replace(Encoder.load().heads, layers_sha256="00" * 32)
    with Store.open(tmp_path / "site.db", create=True) as store:
        load_records(store, "site", [Note(patient_id="1", id="1", text="She has pneumonia.")])
        adopt_heads(store, earlier.as_bytes(), {})
        found = extract(store, Settings())
        assert (found.notes, found.events, found.failures) == (1, 1, [])
        assert "belong to another encoder" in str(found) and "chronotale learn" in str(found)
        assert undo_heads(store) and not extract(store, Settings()).caution
