"""Each loss on tiny tensors, against values worked out with `math`."""

from math import exp, log

import pytest
import torch
from pytest import approx

from chronotale.core.risk.models.losses import focal_loss, hazard_loss, point_process_loss, weighted_loss

# Two horizons, each with the hazard of the outcome and that of death.
LOG_HAZARDS = torch.tensor([[0.1, 0.3], [0.2, 0.4]]).log()
# The chance of the outcome by each: its share of whatever ends the stretch, among those who reach it.
P1 = 0.1 / 0.4 * (1 - exp(-0.4))
P2 = P1 + exp(-0.4) * 0.2 / 0.6 * (1 - exp(-0.6))

NEITHER, OUTCOME, DEATH = [0.0, 0.0], [1.0, 0.0], [0.0, 1.0]
# Exposure, endings, the hazard loss, and the weighted loss where a case counts three times.
FATES = {
    "followed to the end": ([1.0, 1.0], [NEITHER, NEITHER], 0.4 + 0.6, -log(1 - P1) - log(1 - P2)),
    "never followed": ([0.0, 0.0], [NEITHER, NEITHER], 0, 0),
    "censored early": ([0.5, 0.0], [NEITHER, NEITHER], 0.2, 0),
    "censored late": ([1.0, 0.5], [NEITHER, NEITHER], 0.4 + 0.3, -log(1 - P1)),
    "early outcome": ([0.5, 0.0], [OUTCOME, NEITHER], 0.2 - log(0.1), -3 * log(P1) - 3 * log(P2)),
    "late outcome": ([1.0, 0.5], [NEITHER, OUTCOME], 0.7 - log(0.2), -log(1 - P1) - 3 * log(P2)),
    # Death is no censoring: the outcome is known never to come.
    "early death": ([0.5, 0.0], [DEATH, NEITHER], 0.2 - log(0.3), -log(1 - P1) - log(1 - P2)),
    "late death": ([1.0, 0.5], [NEITHER, DEATH], 0.7 - log(0.4), -log(1 - P1) - log(1 - P2)),
}


@pytest.mark.parametrize(("exposure", "endings", "hazard", "weighted"), FATES.values(), ids=FATES)
def test_one_patients_fate(exposure, endings, hazard, weighted):
    sample = LOG_HAZARDS, torch.tensor(exposure), torch.tensor(endings)
    assert hazard_loss(*sample).item() == approx(hazard, abs=1e-5)
    assert weighted_loss(*sample, case_weight=3).item() == approx(weighted, abs=1e-5)


def test_a_batch_costs_the_sum_of_its_patients():
    exposure, endings, hazard, weighted = zip(*FATES.values(), strict=True)
    batch = LOG_HAZARDS.expand(len(FATES), 2, 2), torch.tensor(exposure), torch.tensor(endings)
    assert hazard_loss(*batch).item() == approx(sum(hazard), abs=1e-4)
    assert weighted_loss(*batch, case_weight=3).item() == approx(sum(weighted), abs=1e-4)


def test_the_hazard_loss_is_least_at_endings_over_time_at_risk():
    exposure = torch.tensor([[1.0], [0.5], [0.25], [0.25], [0.5]])
    endings = torch.tensor([[NEITHER], [NEITHER], [OUTCOME], [OUTCOME], [DEATH]])
    log_hazards = torch.tensor([[log(2 / 2.5), log(1 / 2.5)]], requires_grad=True)
    hazard_loss(log_hazards, exposure, endings).backward()
    assert log_hazards.grad[0].tolist() == approx([0, 0], abs=1e-6)


@pytest.mark.parametrize(("log_hazard", "ending"), [(-200.0, OUTCOME), (20.0, NEITHER)])
def test_being_certain_and_wrong_has_a_finite_cost(log_hazard, ending):
    loss = weighted_loss(torch.tensor([[log_hazard, -200.0]]), torch.ones(1), torch.tensor([ending]), 1)
    assert loss.item() == approx(-log(1e-6), abs=0.05)


def test_point_process_loss():
    # Two uniform times, two visits, and padding.
    intensity = torch.tensor([1.0, 3.0, 2.0, 0.5, 9.0])
    between, at_visit = torch.tensor([0.5, 0.5, 0, 0, 0]), torch.tensor([0, 0, 0.5, 0.5, 0])
    assert point_process_loss(intensity, between, at_visit).item() == approx((1 + 9) / 2 - (2 + 0.5))


def test_focal_loss():
    # Both codes are given 0.8. Smoothing makes their labels 0.95 and 0.05.
    as_present, as_absent = -0.25 * 0.2**2 * log(0.8), -0.75 * 0.8**2 * log(0.2)
    present, absent = 0.95 * as_present + 0.05 * as_absent, 0.05 * as_present + 0.95 * as_absent
    logits = torch.full((3,), log(4))
    assert focal_loss(logits, torch.tensor([True, False, False])).item() == approx(present + 2 * absent, 1e-5)


def test_focal_loss_does_not_overflow():
    loss = focal_loss(torch.tensor([200.0, -200.0]), torch.tensor([False, True]))
    assert loss.item() == approx(0.75 * 0.95 * 200 + 0.25 * 0.95 * 200)
