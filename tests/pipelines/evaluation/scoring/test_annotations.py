"""Wrong predictions of times and events, with their figures worked out beside them. Model-labelled."""

import pytest
from pytest import approx

from chronotale.core.mentions import TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.evaluation.scoring.annotations import score_events, score_times
from chronotale.pipelines.evaluation.scoring.tally import Tally
from chronotale.pipelines.formats import Document, EventAnnotation, TimeAnnotation

TEXT = (
    "Cough began two weeks ago and lasted five days. On Monday a CT showed no embolism and no effusion. "
    "Heparin ran for six hours. Fever came yesterday, with a rash. She may return in a month."
)
DATE, DURATION = TimeType.DATE, TimeType.DURATION
PROBLEM, TEST, MEDICATION = EventKind.PROBLEM, EventKind.TEST, EventKind.MEDICATION


def at(words):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words)}


def time(words, kind=None, *values, **more):
    return TimeAnnotation(**at(words), type=kind, values=values, **more)


def event(words, kind=PROBLEM, **more):
    return EventAnnotation(**at(words), kind=kind, **more)


def note(*times, **more):
    return Document(id="note", text=TEXT, times=times, **more)


def scored(score, *pairs):
    tally = Tally()
    for gold, found in pairs:
        score(gold, found, tally)
    figures = {figure.name: figure.value for figure in tally.figures()}
    return figures, [(mistake.what, mistake.text) for mistake in tally.mistakes]


def test_times():
    gold = note(
        time("two weeks ago", DATE, "2024-02-28", "2024-W09", relative=True),
        time("five days", DURATION, "P5D", relative=True),
        time("Monday", DATE, "2024-03-11"),
        time("six hours", DURATION, "PT6H", relative=True),
        time("yesterday", DATE, "2024-03-12"),
        time("in a month", DATE, "2024-04", optional=True),
    )
    found = note(
        time("weeks ago", DATE, "2024-W09"),
        time("five days", DATE, "2024-03-08"),
        time("Monday", DATE, "2024-03-18"),
        time("six hours", DURATION, "PT360M"),
        time("Fever", DATE),
        time("may", DATE, "2024-05"),
        time("a month", DURATION, "P1M"),
    )
    figures, mistakes = scored(score_times, (gold, found))
    # The optional time counts on neither side, which leaves 5 gold and 6 found, of which 4 meet.
    # Of the relative ones, DATE has 1 right of 1 gold and 2 found, and DURATION 1 of 2 gold and 1 found.
    assert figures == approx(
        {
            "span_precision": 4 / 6,
            "span_recall": 4 / 5,
            "span_f1": 8 / 11,
            "type": 3 / 5,
            "value": 2 / 5,
            "cases": 0,
            "relative_f1": 2 / 3,
        }
    )
    assert mistakes == [
        ("false alarm", "Fever"),
        ("false alarm", "may"),
        ("wrong type and value", "five days"),
        ("wrong value", "Monday"),
        ("missed", "yesterday"),
    ]


def test_the_commoner_type_weighs_more():
    stretches = [time(words, DURATION, relative=True) for words in ("five days", "six hours")]
    gold = note(time("two weeks ago", DATE, relative=True), *stretches)
    figures, _ = scored(score_times, (gold, note(time("two weeks ago", DURATION), *stretches)))
    # DATE has F1 0 and weight 1. DURATION has 2 right of 2 gold and 3 found, so F1 4/5, and weight 2.
    assert figures["relative_f1"] == approx(8 / 15)


def test_counts_are_pooled_over_notes():
    one, three = note(time("Monday")), note(time("five days"), time("Monday"), time("yesterday"))
    figures, _ = scored(score_times, (three, one), (one, one), (note(), one), (note(), note()))
    # 2 right of 4 gold and 3 found. Two notes are faultless. The gold has no types or values to score.
    assert figures == approx({"span_precision": 2 / 3, "span_recall": 2 / 4, "span_f1": 4 / 7, "cases": 0.5})


@pytest.mark.parametrize(
    ("gold", "found", "precision", "recall"),
    [
        (["two weeks ago"], ["two", "weeks ago"], 1 / 2, 1),
        (["two weeks ago", "five days"], ["two weeks ago and lasted five days"], 1, 1 / 2),
        (["Monday"], [TEXT], 0, 0),
        (["Monday"], ["On M"], 0, 0),
        (["Monday"], [], 0, 0),
    ],
    ids=["split", "joined", "the whole note", "one letter", "nothing"],
)
def test_marks_pair_one_to_one_where_they_share_enough(gold, found, precision, recall):
    figures, _ = scored(score_times, (note(*map(time, gold)), note(*map(time, found))))
    assert (figures["span_precision"], figures["span_recall"]) == (precision, recall)


def test_the_larger_overlap_is_the_one_scored():
    found = note(time("two", DURATION), time("weeks ago", DATE))
    figures, mistakes = scored(score_times, (note(time("two weeks ago", DATE)), found))
    assert (figures["type"], mistakes) == (1, [("false alarm", "two")])


def test_events():
    gold = note(
        time("two weeks ago"),
        time("Monday"),
        time("yesterday"),
        events=(
            event("Cough", times=(0,)),
            event("CT", TEST, times=(1,)),
            event("embolism", assertion=Assertion.NEGATED),
            event("effusion", assertion=Assertion.NEGATED),
            event("Fever", times=(2,)),
            event("rash", times=(2,)),
            event("return", optional=True),
        ),
        event_kinds=frozenset([PROBLEM, TEST]),
        before=((0, 1), (1, 4), (0, 4), (1, 5)),
    )
    found = note(
        time("Monday"),
        time("yesterday"),
        events=(
            event("Cough", order=0),
            event("CT", EventKind.PROCEDURE, times=(0,), order=1),
            event("embolism", assertion=Assertion.NEGATED),
            event("effusion"),
            event("Fever", times=(0, 1), order=1),  # only the first counts, so hedging gains nothing
            event("began"),
            event("lasted"),
            event("Heparin", MEDICATION),  # the gold marks no drugs, so this is no false alarm
            event("return"),
        ),
    )
    figures, mistakes = scored(score_events, (gold, found))
    assert figures == approx(
        {
            "event_recall": 5 / 6,
            "event_f1": 8 / 13,  # 4 right of 6 gold and 7 found
            "negation_f1": 2 / 3,  # 1 right of 2 gold and 1 found
            "link": 1 / 3,  # the CT; the rash was not found, and does not count
            "order": 2 / 3,  # a tie is wrong
        }
    )
    assert mistakes == [
        ("false event", "began"),
        ("false event", "lasted"),
        ("wrong link", "Cough"),
        ("wrong kind", "CT"),
        ("wrong negation", "effusion"),
        ("wrong link", "Fever"),
        ("missed event", "rash"),
    ]


def test_a_gold_without_kinds_gives_only_recall():
    gold = note(events=(event("Cough", None), event("Fever", None)))
    figures, _ = scored(score_events, (gold, note(events=(event("Cough"), event("rash")))))
    assert figures == {"event_recall": 1 / 2}
