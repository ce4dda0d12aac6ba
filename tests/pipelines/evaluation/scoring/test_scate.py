"""Wrong SCATE trees, with their figures worked out beside them. Model-labelled."""

from graphlib import CycleError

import pytest
from pytest import approx

from chronotale.core.mentions import Span
from chronotale.core.times import Entity
from chronotale.pipelines.evaluation.scoring.scate import score_scate
from chronotale.pipelines.evaluation.scoring.tally import Tally
from chronotale.pipelines.formats import Document

TEXT = "She fell three weeks ago, and may have fainted in 2019."


def entity(name, words, kind, **properties):
    span = Span(TEXT.index(words), TEXT.index(words) + len(words))
    return Entity(id=name, spans=(span,), type=kind, properties=tuple(properties.items()))


def note(*entities):
    return Document(id="note", text=TEXT, scate=entities)


NUMBER = entity("number", "three", "Number", Value="3")
PERIOD = entity("period", "weeks", "Period", Type="Weeks", Number="number")
BEFORE = entity("before", "ago", "Before", Period="period")
YEAR = entity("year", "2019", "Year", Value="2019")
GOLD = note(NUMBER, PERIOD, BEFORE, YEAR)


def scored(gold, found):
    tally = Tally()
    score_scate(gold, found, tally)
    figures = {figure.name.removeprefix("scate_"): figure.value for figure in tally.figures()}
    return figures, sorted((mistake.text, mistake.what) for mistake in tally.mistakes)


def test_a_wrong_leaf_spoils_all_that_it_hangs_from():
    figures, mistakes = scored(
        GOLD, note(entity("number", "three", "Number", Value="2"), PERIOD, BEFORE, YEAR)
    )
    assert figures == {"precision": 1 / 4, "recall": 1 / 4, "f1": 1 / 4, "span_f1": 1}
    assert mistakes == [(words, "wrong properties") for words in ("ago", "three", "weeks")]


def test_a_wrong_root_spares_its_leaves():
    after, may = entity("after", "ago", "After", Period="period"), entity("may", "may", "Month-Of-Year")
    figures, mistakes = scored(GOLD, note(NUMBER, PERIOD, after, YEAR, may))
    # 3 right of 4 gold and 5 found.
    assert figures == approx({"precision": 3 / 5, "recall": 3 / 4, "f1": 6 / 9, "span_f1": 6 / 9})
    assert mistakes == [("ago", "false alarm"), ("ago", "missed"), ("may", "false alarm")]


def test_ids_empty_properties_and_events_do_not_count():
    found = note(
        entity("a", "ago", "Before", Period="b", Interval="d"),
        entity("b", "weeks", "Period", Number="c", Type="Weeks", Modifier=""),
        entity("c", "three", "Number", Value="3"),
        entity("d", "fell", "Event"),
    )
    figures, mistakes = scored(GOLD, found)
    # 3 right of 4 gold and 3 found.
    assert figures == approx({"precision": 1, "recall": 3 / 4, "f1": 6 / 7, "span_f1": 6 / 7})
    assert mistakes == [("2019", "missed")]


def test_a_cycle_is_refused_and_counts_nothing():
    tally = Tally()
    with pytest.raises(CycleError):
        score_scate(GOLD, note(YEAR, entity("loop", "ago", "Before", Interval="loop")), tally)
    assert tally.figures() == []
