import numpy as np
import pytest

from chronotale.core.risk.data.sequences import ages_in, demographics_at
from chronotale.core.risk.metrics import Labels, calibrated_risks, calibration_with

AGES = np.repeat([40.0, 70.0], 20_000)
RISKS = np.full((len(AGES), 1), 0.1)  # of a model that misses the effect of age
LABELS = Labels((np.arange(len(AGES)) % np.where(AGES < 50, 20, 5) == 0)[:, None] * 1.0, np.ones_like(RISKS))


def risks_at_40_and_70(ages, cases):
    calibration = calibration_with(1.0, RISKS, LABELS, ages, cases)
    return calibrated_risks(RISKS, ages, calibration)[[0, -1], 0]


def test_the_level_follows_age_as_far_as_there_are_cases_to_show_it():
    assert risks_at_40_and_70(AGES, cases=5000) == pytest.approx([0.05, 0.2], abs=0.01)
    assert risks_at_40_and_70(AGES, cases=10) == pytest.approx([0.125, 0.125], abs=0.01)


def test_with_no_ages_there_is_one_level():
    assert risks_at_40_and_70(AGES * np.nan, cases=5000) == pytest.approx([0.125, 0.125], abs=1e-4)


def test_ages_come_back_from_the_networks_input():
    ages = np.array([0, 55, np.nan, 104.5])
    assert ages_in(demographics_at(ages, "female")) == pytest.approx(ages, nan_ok=True)
