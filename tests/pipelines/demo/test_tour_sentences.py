import math

import pytest

from chronotale.pipelines.demo.simulate.hazards import PREDNISONE, Cause
from chronotale.pipelines.demo.simulate.recovery import LAGS_DAYS, Recovered
from chronotale.pipelines.demo.tour_sentences import cause_sentence, recovery_sentence


def ratios(first, half_life=math.inf):
    return [first ** (0.5 ** (lag / half_life)) for lag in LAGS_DAYS]


def found(recovered, cases=100, observed=8.0):
    return Recovered(Cause(PREDNISONE, 8, 365), ratios(8, 365), recovered, cases, observed)


@pytest.mark.parametrize(
    ("cause", "sentence"),
    [
        (found(ratios(7, 365)), "Found, and it halves in 12 months."),
        (found(ratios(7)), "Found, but in the model it does not fade, and in truth it halves in 12 months."),
        (found(ratios(1.2), cases=1), "Too weak: it was acting in only 1 training case."),
        (found(ratios(1.2)), "Too weak, though it was acting in 100 training cases."),
        (found(ratios(2), observed=2.5), "Too weak, but the training records themselves show only ×2.5."),
        (found(ratios(40), observed=2.5), "Too strong, though it was acting in 100 training cases."),
    ],
)
def test_a_verdict_follows_from_the_models_figures(cause, sentence):
    assert cause_sentence(cause) == sentence


def test_only_the_effects_that_were_found_are_claimed():
    causes = [found(ratios(first, 365)) for first in (1.2, 6, 40)]
    assert recovery_sentence(causes).startswith("The model recovered 1 of the 3 planted effects")
