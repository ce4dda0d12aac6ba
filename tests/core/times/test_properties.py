import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chronotale import ChronotaleError, tag
from chronotale.core.times import MAX_NOTE_BYTES

CASES = [json.loads(line) for line in (Path(__file__).parent / "cases.jsonl").read_text("utf-8").splitlines()]
WORDS = sorted(
    {word for case in CASES for word in case["text"].split()} | {"9999", "0", "\r\n", "😀", "31/2"}
)
TEXTS = st.text() | st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


@settings(max_examples=400)
@given(TEXTS, st.none() | st.datetimes())
def test_any_text_gives_sound_times(text, written):
    for time in tag(text, written, rules_only=True).times:
        assert text[time.start : time.end] == time.text
        assert time.why
        if time.earliest and time.latest:
            assert time.earliest < time.latest


@given(TEXTS)
def test_any_text_gives_sound_events(text):
    found = tag(text, "2024-03-13")
    assert all(text[event.start : event.end] == event.text for event in found.events)
    assert sorted(event.order for event in found.events) == list(range(len(found.events)))
    assert all(event.time is None or event.time < len(found.times) for event in found.events)


def test_a_note_past_the_limit_is_refused():
    with pytest.raises(ChronotaleError, match="MB"):
        tag("1" * (MAX_NOTE_BYTES + 1), rules_only=True)


@pytest.mark.parametrize("flags", [[], ["--rules-only"]])
def test_every_hard_case_is_right(chronotale, flags):
    scored = chronotale("evaluate", "times", Path(__file__).parent / "cases.jsonl", "--json", *flags)
    assert json.loads(scored.stdout)["cases"] == 1


def test_a_phrase_says_where_it_lies_and_why():
    (time,) = tag(
        "Hernia surgery two weeks prior to admission.", admitted="2023-09-11", rules_only=True
    ).times
    assert (str(time.earliest), str(time.latest)) == ("2023-08-28 00:00:00", "2023-08-29 00:00:00")
    assert (time.anchor, time.why) == ("admission", "admission 2023-09-11, minus 2 weeks")


def test_an_undated_note_keeps_its_offsets():
    first, second = tag("She fell three weeks ago. Two days later she had a fever.", rules_only=True).times
    assert (first.value, first.offset.origin, second.offset.earliest - first.offset.earliest) == (
        None,
        "note",
        2,
    )


def test_days_of_an_undated_cycle_keep_their_offsets_from_its_start():
    times = tag("Nausea on C2D3, fever on cycle 2 day 10 and a rash on C3D3.", rules_only=True).times
    assert [(time.offset.origin, time.offset.earliest) for time in times] == [
        ("cycle 2 start", 2),
        ("cycle 2 start", 9),
        ("cycle 3 start", 2),
    ]
