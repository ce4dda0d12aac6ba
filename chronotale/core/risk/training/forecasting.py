"""Pre-training by forecasting: from a record cut at a random time, which codes follow, with what values."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, make_passes
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.sequences import DAY, EventSequence
from chronotale.core.risk.data.vocabulary import LEVELS, Codebook
from chronotale.core.risk.models.attention import attention_for
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.models.network import Readout
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.loading import BatchLoader, Example

# Of the longest gap: 2, 8, 16 and 32 hours of a stay of two days. Each is forecast from the one before, so
# that the far ones teach what lasts.
_HORIZONS = np.array([1 / 24, 1 / 6, 1 / 3, 2 / 3])
_PRESENCE = 3.0  # its weight beside the values. What is ordered next says much about how ill a patient is.
_MOST_CODES = 256  # the commonest are forecast
_CUTS_A_STEP = 1
# A target is one of these, or _LOWEST plus the mean level of the code's values.
_RECORD_ENDED, _ABSENT, _NO_VALUE, _LOWEST = range(4)
_LEVELS_A_DEVIATION = (LEVELS - 1) / 5.5
_SCALE = 0.1  # keeps the gradient near the size that clipping allows


class ForecastHead(nn.Module):
    def __init__(self, config: RiskConfig, codebook: Codebook) -> None:
        super().__init__()
        outputs = 2 * len(_HORIZONS) * min(_MOST_CODES, len(codebook.embeddings))
        self.attention = attention_for(config)
        self.readout = Readout(
            config,
            config.queries * config.width,
            outputs,
            layers=config.task_layers,
            demographics=config.task_demographics,
        )


def forecast_loss(model: TaleEhr, head: ForecastHead, config: RiskConfig, batch: Batch) -> Tensor:
    """Cross-entropy on whether each code comes, and squared error on its mean value as a normal score."""
    h = head.attention(model.encode(batch), batch).h
    logits, values = head.readout(h, batch.demographics).chunk(2, dim=-1)
    future = batch.targets["future"]
    comes = functional.binary_cross_entropy_with_logits(logits, (future > _ABSENT).float(), reduction="none")
    errors: Tensor = (values - (future - _LOWEST - (LEVELS - 1) / 2) / _LEVELS_A_DEVIATION) ** 2
    presence = _PRESENCE * config.code_weight * comes * (future > _RECORD_ENDED)
    return _SCALE * (presence + errors * (future >= _LOWEST)).sum()


def forecast_examples(
    patients: Sequence[CohortPatient], codebook: Codebook, config: RiskConfig, run: Run
) -> BatchLoader:
    row = {key: number for number, key in enumerate(codebook.vocabulary.descriptions)}
    forecast = np.array([row[key] for key in codebook.vocabulary.commonest(_MOST_CODES)])
    random = np.random.default_rng(config.seed)
    examples = (
        example
        for patient in patients
        for example in _examples(patient.sequence, forecast, codebook, config, random)
    )
    return BatchLoader(examples, codebook.table, config, run, a_step=_CUTS_A_STEP)


def _examples(
    sequence: EventSequence,
    forecast: np.ndarray,
    codebook: Codebook,
    config: RiskConfig,
    random: np.random.Generator,
) -> Iterator[Example]:
    horizons, dated = _HORIZONS * config.longest_gap_days * DAY, sequence.known[sequence.known > 0]
    if not len(dated) or dated[-1] - horizons[0] < dated[0] + 1:
        return
    cuts = random.integers(dated[0], int(dated[-1] - horizons[0]), config.visits)
    ends = cuts[:, None] + horizons
    starts = np.column_stack([cuts, ends[:, :-1]])
    follows = (starts[..., None] < sequence.known) & (sequence.known <= ends[..., None])  # (q, horizons, m)
    levels, is_code = codebook.vocabulary.levels(sequence), codebook.rows(sequence)[:, None] == forecast
    has_value = is_code & (levels < LEVELS)[:, None]
    count, measured, total = (
        follows.astype(np.float32) @ each.astype(np.float32)
        for each in (is_code, has_value, has_value * levels[:, None])
    )
    future = np.select(
        [ends[..., None] > dated[-1], count == 0, measured == 0],
        [_RECORD_ENDED, _ABSENT, _NO_VALUE],
        _LOWEST + (total / measured.clip(min=1)).round(),
    ).astype(np.int8)
    for inputs in make_passes(sequence, cuts, codebook, config):
        yield inputs, {"future": future[inputs.questions]}
