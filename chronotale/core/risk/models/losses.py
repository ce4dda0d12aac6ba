"""The losses of pre-training (the paper's 3.3) and of fine-tuning (3.4). Each is a sum over a batch."""

import torch
from torch import Tensor
from torch.nn import functional

from chronotale.core.risk.models.network import cumulative_risk

_ALPHA, _GAMMA, _SMOOTHING = 0.25, 2.0, 0.05
_NEVER_CERTAIN = 1e-6


def point_process_loss(intensity: Tensor, between: Tensor, at_visit: Tensor) -> Tensor:
    """‖λ‖² − (2/T) Σ λ(tⱼ). `between` is 1/N at each uniform time; `at_visit` is 1/T for each visit."""
    return (between * intensity**2 - 2 * at_visit * intensity).sum()


def focal_loss(logits: Tensor, present: Tensor, counted: Tensor | float = 1.0) -> Tensor:
    """With the negative term too: the positive one alone is least when every code is predicted."""
    y = torch.where(present, 1 - _SMOOTHING, _SMOOTHING)
    p = torch.sigmoid(logits)
    positive = _ALPHA * (1 - p) ** _GAMMA * y * functional.logsigmoid(logits)
    negative = (1 - _ALPHA) * p**_GAMMA * (1 - y) * functional.logsigmoid(-logits)
    return -(counted * (positive + negative)).sum()


def hazard_loss(log_hazards: Tensor, exposure: Tensor, endings: Tensor) -> Tensor:
    """The negative log likelihood of competing hazards. A censored sample counts as far as it was followed.

    `exposure` (..., horizons) is the part of each interval that was lived at risk. `endings`
    (..., horizons, 2) has a 1 where the outcome, or death, came.
    """
    return (exposure[..., None] * log_hazards.exp() - endings * log_hazards).sum()


def weighted_loss(log_hazards: Tensor, exposure: Tensor, endings: Tensor, case_weight: float) -> Tensor:
    """The paper's weighted cross-entropy, at each horizon by which the label is known."""
    case, death = endings.cumsum(-2).unbind(-1)
    known = (exposure == 1) | (case + death > 0)
    p = cumulative_risk(log_hazards).clamp(_NEVER_CERTAIN, 1 - _NEVER_CERTAIN)
    return -(known * (case_weight * case * p.log() + (1 - case) * torch.log1p(-p))).sum()
