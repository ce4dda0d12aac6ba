"""The editor stores the commands that were given, and nothing else."""

import random

import pytest
from playwright.sync_api import expect

from chronotale.core.corrections import WHOLE_NOTE, Correction, Field
from chronotale.core.intervals import Moment
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction, corrections_of
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.review import sign_off, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import tagged_notes
from tests.app.browsing import button, drag_over, known_as, serving, settle

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("editor")]

TEXT = "Lovely weather on the feast day. " + " ".join(f"Seen {count} days ago." for count in range(2, 17))
TYPES = {"d": "DATE", "t": "TIME", "u": "DURATION", "f": "SET"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each test has a note of its own, whose key it names."""
    written = NoteDates(note_time=Moment.parse("2024-03-13"))
    with Store.open(database := tmp_path_factory.mktemp("editor") / "notes.db", create=True) as store:
        notes = (Note(patient_id="p", id=str(number), text=TEXT, dates=written) for number in range(20))
        load_records(store, "clinic", [Patient(id="p"), *notes])
        extract(store, Settings(), rules_only=True)
        with serving(database) as address:
            yield store, address


@pytest.fixture
def store(site):
    return site[0]


@pytest.fixture
def annotate(page, site):
    def open_note(key, more=""):
        known_as(page, site[1], "Ann")
        page.goto(f"{site[1]}?page=annotate&note={key}{more}")
        expect(page.locator("mark.time")).to_have_count(15)
        page.wait_for_timeout(800)

    return open_note


def stored(store, key):
    log = corrections_of(store, notes_by_key(store, [key])).get(key, [])
    return [
        (TEXT[slice(*each.correction.span)], each.correction.field, each.correction.after) for each in log
    ]


def test_mere_browsing_stores_nothing(page, annotate, store):
    annotate(1)
    chance = random.Random(1)
    for _ in range(80):
        page.keyboard.press(chance.choice("jjjkq"))
    page.get_by_role("textbox", name="Value").fill("1999")
    page.get_by_role("combobox", name="Anchor").select_option("admission")
    for _ in range(8):
        page.locator("mark.time").nth(chance.randrange(15)).click()
    expect(page.get_by_role("textbox", name="Value")).not_to_have_value("1999")
    settle(page)
    assert stored(store, 1) == []


def test_keys_and_clicks_at_full_speed_store_just_their_commands(page, annotate, store):
    annotate(2)
    chance, at, given = random.Random(2), 0, []
    page.keyboard.press("j")
    for _ in range(120):
        match chance.choice(["j", "j", "k", "key", "button", "mark"]):
            case "j" | "k" as key:
                page.keyboard.press(key)
                at = min(max(at + (1 if key == "j" else -1), 0), 14)
            case "mark":
                page.locator("mark.time.last").nth(at := chance.randrange(15)).click()
            case way:
                key = chance.choice(list(TYPES))
                page.keyboard.press(key) if way == "key" else page.locator(
                    f"[aria-keyshortcuts={key}]"
                ).click()
                given.append((f"{at + 2} days ago", "time_type", TYPES[key]))
    page.get_by_role("link", name="Patients").click()  # leaving waits for what is still to be saved
    expect(page.get_by_role("heading", name="Patients")).to_be_visible()
    assert stored(store, 2) == given


def test_a_notes_dates_stay_its_own_and_a_double_click_signs_one_note(page, annotate, store):
    annotate(3)
    page.get_by_text("The note's dates").click()
    page.get_by_role("textbox", name="Admitted").fill("3 Mar 2024")
    page.keyboard.press("Enter")
    button(page, "Sign off").dblclick(delay=250)
    page.wait_for_url(lambda url: "note=3" not in url)
    settle(page)
    expect(page.get_by_role("textbox", name="Admitted")).to_have_value("")
    following = int(page.url.partition("note=")[2])
    assert stored(store, 3) == [("", "admitted", "2024-03-03")]
    assert "admitted" not in [field for _, field, _ in stored(store, following)]
    assert [key for key, layers in signed_layers(store).items() if "shared" in layers] == [3]


@pytest.mark.parametrize(
    ("key", "words", "inset", "expected"), [(4, "Lovely", 0, "Lovely"), (5, "ast da", 1, "feast day")]
)
def test_a_drag_marks_whole_words(page, annotate, store, key, words, inset, expected):
    annotate(key)
    drag_over(page, words, inset)
    page.keyboard.press("d")
    expect(page.locator(".history")).to_be_visible()
    assert stored(store, key) == [(expected, "time_span", "DATE")]


def test_an_impossible_value_is_refused_with_an_example(page, annotate, store):
    annotate(6)
    page.keyboard.press("j")
    page.get_by_role("textbox", name="Value").fill("2024-02-31")
    page.keyboard.press("Enter")
    expect(page.locator(".editor .notice")).to_contain_text("Write it like 3 Mar 2024")
    assert stored(store, 6) == []


def test_what_another_has_changed_is_shown_and_not_overwritten(page, annotate, store):
    annotate(7)
    span = tagged_notes(store, notes_by_key(store, [7]))[0].tagging.times[0].span
    add_correction(store.as_user("Bo"), 7, Correction(span, Field.TIME_TYPE, "DATE", "SET"), seen=0)
    page.keyboard.type("ju")
    expect(page.locator(".editor .notice")).to_contain_text("Bo changed this")
    expect(page.locator("mark.selected.last")).to_have_attribute("title", "Frequency")
    assert stored(store, 7) == [("2 days ago", "time_type", "SET")]


def test_adjudication_has_every_difference_and_the_dates(page, annotate, store):
    for name in ("Cy", "Di"):
        reader, layer = store.as_user(name), f"blind: {name}"
        times = tagged_notes(reader, notes_by_key(reader, [8]), layer)[0].tagging.times
        changes = [Correction(time.span, Field.TIME_TYPE, "DATE", "SET") for time in times]
        changes.append(Correction(WHOLE_NOTE, Field.ADMITTED, None, "2024-03-01"))
        add_correction(reader, 8, *changes, seen=0, layer=layer)
        (note,) = tagged_notes(reader, notes_by_key(reader, [8]), layer)
        sign_off(reader, 8, note.tagging, seen=note.revision, layer=layer)
    annotate(8, "&view=adjudicate")
    expect(page.locator(".dispute")).to_have_count(16)
    button(page, "Take what the readers agree on").click()
    expect(page.locator(".dispute")).to_have_count(0)
    (note,) = tagged_notes(store, notes_by_key(store, [8]))
    assert (str(note.stored.note.dates.admitted), {time.type for time in note.tagging.times}) == (
        "2024-03-01",
        {"SET"},
    )


def is_signed(store, key):
    return "shared" in signed_layers(store).get(key, ())


def test_keys_after_a_sign_off_do_not_reach_the_signed_note(page, annotate, store):
    annotate(9)
    page.evaluate("[...'sjjx'].map(key => document.dispatchEvent(new KeyboardEvent('keydown', { key })))")
    page.wait_for_url(lambda url: "note=9" not in url)
    assert stored(store, 9) == []
    assert is_signed(store, 9)


def test_a_refused_sign_off_shows_the_others_change_and_can_be_tried_again(page, annotate, store):
    annotate(10)
    add_correction(store.as_user("Bo"), 10, Correction(WHOLE_NOTE, Field.BORN, None, "1980"), seen=0)
    page.keyboard.press("s")
    expect(page.get_by_text("Not signed. Someone changed")).to_be_visible()
    expect(page.locator(".history")).to_contain_text("Bo")
    page.wait_for_timeout(800)
    page.keyboard.press("s")
    page.wait_for_url(lambda url: "note=10" not in url)
    annotate(10)
    expect(page.get_by_text("Signed off by Ann")).to_be_visible()
    page.keyboard.type("ju")
    expect(page.get_by_text("Signed off by Ann")).to_be_hidden()


def test_a_refusal_outlasts_the_next_keys_and_stops_a_sign_off(page, annotate, store):
    annotate(11)
    page.keyboard.press("j")
    page.get_by_role("textbox", name="Value").fill("2024-02-31")
    page.keyboard.type("\njus")
    expect(page.get_by_text("Not signed. A correction was refused")).to_be_visible()
    expect(page.locator(".editor .notice")).to_contain_text("Not saved")
    assert stored(store, 11) == [("3 days ago", "time_type", "DURATION")]
    assert not is_signed(store, 11)


def test_a_typed_date_waits_while_another_is_saved_and_must_be_in_order(page, annotate, store):
    annotate(12)
    page.get_by_text("The note's dates").click()
    (discharged := page.get_by_role("textbox", name="Discharged")).fill("1 Mar 2024")
    page.get_by_role("textbox", name="Admitted").fill("3 Mar 2024")
    page.keyboard.press("Enter")
    expect(page.locator(".history")).to_be_visible()
    discharged.press("Enter")
    expect(page.locator(".editor .notice")).to_contain_text("2024-03-01, would be before Admitted")
    assert stored(store, 12) == [("", "admitted", "2024-03-03")]


def test_an_adjudicator_is_warned_of_differences_where_no_reading_is_taken(page, annotate, store):
    for name, day in (("Cy", "2024-03-01"), ("Di", "2024-03-02")):
        reader, layer = store.as_user(name), f"blind: {name}"
        add_correction(reader, 13, Correction(WHOLE_NOTE, Field.ADMITTED, None, day), seen=0, layer=layer)
        (note,) = tagged_notes(reader, notes_by_key(reader, [13]), layer)
        sign_off(reader, 13, note.tagging, seen=note.revision, layer=layer)
    annotate(13, "&view=adjudicate")
    page.keyboard.press("s")
    expect(page.get_by_text("No reading is taken at 1 of")).to_be_visible()
    assert not is_signed(store, 13)
    page.wait_for_timeout(800)
    page.keyboard.press("s")
    page.wait_for_url(lambda url: "note=13" not in url)
    assert is_signed(store, 13)


def test_similar_phrases_are_counted_and_a_double_click_corrects_them_once(page, annotate, store):
    annotate(14)
    page.keyboard.type("kfm")
    rows = page.locator(".similar label")
    expect(rows.first).to_have_text("… Seen 14 days ago. Seen 15 days ago. Seen 16 days ago.")
    for tick in page.locator(".similar input").all()[:-1]:
        tick.uncheck()
    button(page, f"Correct the ticked phrases: 1 of {rows.count()}").dblclick()
    settle(page)
    expect(page.locator(".similar")).to_have_text("Corrected 1 phrase.")
    assert stored(store, 20) == [("16 days ago", "time_type", "SET")]
