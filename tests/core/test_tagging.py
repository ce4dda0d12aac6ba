import shutil

import pytest

from chronotale import tag
from chronotale.core.agreement import Agreement, disputes, paired
from chronotale.core.corrections import NO_LINK, WHOLE_NOTE, Correction, Field, pointer
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import NoteDates
from chronotale.core.tagging import Tagger, interpret
from chronotale.core.text import phrases
from chronotale.core.times import Settings, parse

TEXT = "She had a stroke on 5 March 2020. Two days later she developed pneumonia. Seen three weeks ago."
DATES = NoteDates(note_time=Moment.parse("2024-03-13"), admitted=Moment.parse("2024-01-22"))


def at(words):
    return Span(TEXT.index(words), TEXT.index(words) + len(words))


@pytest.fixture(scope="module")
def corrected():
    ((reading, _),) = Tagger.load(Settings()).read_many([(TEXT, DATES)])

    def correct(*changes):
        log = [
            Correction(at(words) if words else WHOLE_NOTE, field, None, after)
            for words, field, after in changes
        ]
        return interpret(parse(TEXT, Settings()), DATES, reading, Settings(), log)

    return correct


def values(tagging):
    return [time.value for time in tagging.times]


def event(tagging, words):
    return next(each for each in tagging.events if words in each.text)


def test_what_hangs_on_a_value_moves_with_it(corrected):
    found = corrected(("5 March 2020", Field.TIME_VALUE, "2021-06-01"))
    assert values(found) == ["2021-06-01", "2021-06-03", "2024-02-21"]
    assert str(event(found, "pneumonia").earliest.date()) == "2021-06-03"


@pytest.mark.parametrize(
    ("anchor", "value"), [("admission", "2024-01-01"), (pointer(at("5 March 2020")), "2020-02-13")]
)
def test_an_anchor(corrected, anchor, value):
    assert values(corrected(("three weeks ago", Field.TIME_ANCHOR, anchor)))[-1] == value


def test_the_notes_date(corrected):
    assert values(corrected(("", Field.NOTE_TIME, "2023-03-22")))[-1] == "2023-03-01"


def test_a_span_is_resized_added_and_deleted(corrected):
    found = corrected(
        ("March 2020", Field.TIME_SPAN, "DATE"),
        ("three weeks ago", Field.TIME_TYPE, None),
        ("developed", Field.EVENT_SPAN, "problem"),
    )
    assert [(time.text, time.corrected) for time in found.times] == [
        ("March 2020", True),
        ("Two days later", False),
    ]
    assert event(found, "developed").corrected


def test_a_link_and_an_assertion(corrected):
    found = corrected(
        ("stroke", Field.EVENT_LINK, NO_LINK),
        ("pneumonia", Field.EVENT_LINK, pointer(at("three weeks ago"))),
        ("stroke", Field.ASSERTION, "negated"),
    )
    assert (event(found, "stroke").time, event(found, "stroke").negated, event(found, "pneumonia").time) == (
        None,
        True,
        2,
    )


def test_adjudication_takes_a_reading_whole(corrected):
    changes = [("March 2020", Field.TIME_SPAN, "DATE"), ("three weeks ago", Field.TIME_TYPE, "DURATION")]
    shared, other = corrected(), corrected(*changes, ("stroke", Field.EVENT_KIND, None))
    taken = [change for dispute in disputes(shared, {"other": other}) for change in dispute.unanimous]
    result = corrected(*((TEXT[slice(*each.span)], each.field, each.after) for each in taken))
    assert disputes(result, {"other": other}) == []
    times = Agreement.of([pair for pair in paired(shared, other) if pair.is_time])
    assert (times.span_f1, times.kappa) == (1, 0)


@pytest.mark.parametrize(
    ("text", "words", "assertion"),
    [
        ("She is allergic to penicillin.", "penicillin", "allergy"),
        ("Her mother had breast cancer.", "cancer", "someone_else"),
        ("He denies chest pain.", "pain", "negated"),
        ("The film is concerning for pneumonia.", "pneumonia", "possible"),
        ("Return if fever develops.", "fever", "conditional"),
        ("We will repeat the CT in six months.", "CT", "planned"),
        ("He has a history of gout.", "gout", "historical"),
        ("He takes vitamin D. No fever.", "vitamin", "present"),
    ],
)
def test_assertions(text, words, assertion):
    assert event(tag(text, "2024-03-13"), words).assertion == assertion


@pytest.mark.parametrize(
    ("verb", "change"),
    [("Start", "started"), ("Continue", "continued"), ("Hold", "held"), ("Stop", "stopped")],
)
def test_a_drug_keeps_its_dose_and_its_change(verb, change):
    drug = event(tag(f"{verb} metformin 500 mg twice daily."), "metformin")
    assert (drug.label, drug.change) == ("metformin 500 mg twice daily", change)


def test_a_long_note_is_windowed_and_never_cut():
    text = "He was given " + "aspirin and " * 400 + "then developed pneumonia"
    assert event(tag(text), "pneumonia").end == len(text)


def test_a_person_can_change_or_remove_a_concept(corrected):
    other = event(corrected(), "pneumonia").concept
    assert event(corrected(("stroke", Field.CONCEPT, other)), "stroke").concept == other
    assert event(corrected(("stroke", Field.CONCEPT, NO_LINK)), "stroke").concept is None
    assert event(corrected(("stroke", Field.CONCEPT, None)), "stroke").concept not in (None, other)


def test_an_edit_to_a_list_of_cues_changes_the_fingerprint(tmp_path, monkeypatch):
    tagger = Tagger.load(Settings(), rules_only=True)
    before, edited = tagger.fingerprint, shutil.copytree(phrases.ASSETS, tmp_path / "timeline")
    with (edited / "cues.toml").open("a") as cues:
        cues.write("# edited\n")
    monkeypatch.setattr(phrases, "ASSETS", edited)
    monkeypatch.setattr(phrases, "fingerprint", phrases.fingerprint.__wrapped__)
    assert tagger.fingerprint != before


@pytest.mark.parametrize(
    ("text", "first_day"),
    [
        ("On warfarin since 2019, he presented with melena for three days.", "2024-03-10"),
        ("She was admitted on 5 March 2024 with fever for three days.", "2024-03-02"),
        ("She was admitted on 5 March 2024 with fever and treated for three days.", "2024-03-05"),
    ],
)
def test_a_complaint_runs_up_to_the_visit(text, first_day):
    length = tag(text, note_time="2024-03-13", rules_only=True).times[-1]
    assert length.earliest.date().isoformat() == first_day
