import math

import pytest

from chronotale.core.risk.report import TaskReport, TimeWeights, counts_for, half_life


def report(**fields):
    usual = {"eligible": 90, "cases": 12, "left_out": 0, "scores": (), "patient_map": ()}
    return TaskReport(name="t", title="T", time_weights=TimeWeights((), ()), **usual | fields)


@pytest.mark.parametrize(
    ("days", "words"),
    [
        (0.25, "6 hours"),
        (3, "3 days"),
        (20, "3 weeks"),
        (95, "3 months"),
        (540, "18 months"),
        (1100, "3 years"),
    ],
)
def test_a_half_life_in_words(days, words):
    assert counts_for(days) == f"counts for about {words}"


def test_a_half_life_is_read_off_a_curve():
    assert half_life([1, 10, 1000], [2, 1.5, 0.5]) == pytest.approx(100)
    assert half_life([1, 10, 1000], [-2, -1.5, -0.5]) == pytest.approx(100)
    assert TimeWeights((1, 10), ((1, 0.9),)).counts_for == "does not fade"


@pytest.mark.parametrize(
    ("ages", "age", "is_refused"),
    [
        ((35, 90), 0.1, True),
        ((35, 90), 34, False),
        ((35, 90), 95, True),
        ((35, 90), math.nan, False),
        ((0, 0.1), 1, True),
        (None, 0.1, False),
    ],
)
def test_no_risk_is_given_far_from_the_trained_ages(ages, age, is_refused):
    assert bool(report(ages=ages).refusal(age)) is is_refused


def test_the_counts_give_each_reason():
    found = report(left_out=10, deaths=1, left_out_because={"had the disease already": 7, "had died": 3})
    assert (
        found.counts == "90 eligible, 12 cases, 1 death, 10 left out (7 had the disease already, 3 had died)"
    )
