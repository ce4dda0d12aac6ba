from chronotale.core.records import Note
from chronotale.db.first_screens import long_records, record_state, save_screen, stored_screen
from chronotale.db.loading import load_records


def notes(patient, count):
    return [Note(patient_id=patient, id=f"{patient}{number}", text="Well.") for number in range(count)]


def test_only_a_long_record_is_worth_a_stored_screen(store):
    load_records(store, "clinic", notes("long", 70))
    load_records(store, "clinic", notes("short", 3))
    assert long_records(store) == [1]


def test_a_screen_is_replaced_and_an_absent_patient_gets_none(store):
    load_records(store, "clinic", notes("p", 1))
    for key, content in ((1, b"old"), (1, b"\0new"), (2, b"nobody's")):
        save_screen(store, key, "sum", content)
    assert (stored_screen(store, 1), stored_screen(store, 2)) == (("sum", b"\0new"), None)


def test_the_state_follows_only_its_own_record(store):
    load_records(store, "clinic", notes("p", 1))
    before = record_state(store, 1)
    load_records(store, "clinic", notes("q", 1))
    assert record_state(store, 1) == before
    load_records(store, "clinic", notes("p", 2))
    assert record_state(store, 1) != before
