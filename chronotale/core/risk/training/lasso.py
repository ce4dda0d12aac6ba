"""The penalty that silences the codes that do not matter: a group lasso on their gates, effects, Q and K."""

import torch
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.model import TaleEhr

_GATES, _EFFECTS, _PAIRS = 2.0, 1.0, 0.3
# Past these sizes the penalty flattens, so that a strong cause is not shrunk.
_LARGE_GATE, _LARGE_EFFECT = 2.0, 0.3
_PAIR_CODES = 2048  # in a larger vocabulary, each step penalises Q and K of this many, drawn at random


class Lasso:
    """A code must earn more than chance would give it, so its penalty follows its score's standard error.

    That grows with the root of the number of cases that have the code. A case has several samples, which
    multiplies both the score and its error. Under dropout the gates are spared.
    """

    def __init__(
        self, network: TaleEhr, codebook: Codebook, case_samples: Tensor, cases: Tensor, config: RiskConfig
    ) -> None:
        """`case_samples` and `cases` (patients) have a count for each task."""
        device = next(network.parameters()).device
        prevalence = torch.tensor(list(codebook.vocabulary.prevalence.values()))
        errors = prevalence.sqrt()[:, None] * case_samples / cases.clamp(min=1).sqrt()
        self._network, self._weights = network, (config.lasso * errors).float().to(device)  # (codes, tasks)
        self._gates = config.regularisation == "lasso"
        self._table = codebook.table[: len(prevalence)].to(device)

    def __call__(self) -> Tensor:
        network, total = self._network, self._weights.new_zeros(())
        if network.gates and self._gates:
            total = total + _GATES * self._flattened(network.gates.known.abs(), _LARGE_GATE)
        if network.direct:
            total = total + _EFFECTS * self._flattened(network.direct.sizes(), _LARGE_EFFECT)
        if network.pairs and network.events.Q and network.events.K:
            some = torch.randperm(len(self._table), device=total.device)[:_PAIR_CODES]
            both = torch.cat(
                [network.events.Q(self._table[some]), network.events.K(self._table[some])], dim=1
            )
            total = (
                total + _PAIRS * len(self._table) * (self._weights[some].mean(1) * both.norm(dim=1)).mean()
            )
        return total

    def _flattened(self, sizes: Tensor, large: float) -> Tensor:
        return (self._weights * large * torch.log1p(sizes / large)).sum()
