"""The paper's pre-training: a record is a marked point process, of visits' times and codes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, make_passes, padded
from chronotale.core.risk.data.cohort import CohortPatient, at_most
from chronotale.core.risk.data.sequences import DAY, EventSequence, Integers
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.losses import focal_loss, point_process_loss
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.loading import BatchLoader, Example

_FOCAL_FLOOR = 0.17  # about where the smoothed focal loss is least for a code that is absent
_PATIENTS_FOR_UNIT = 5000


def visit_examples(
    patients: Sequence[CohortPatient], codebook: Codebook, config: RiskConfig, run: Run
) -> BatchLoader:
    """The targets are the weights of `point_process_loss`, and a visit's codes as table rows plus 1."""
    some = (patient.sequence for patient in at_most(patients, _PATIENTS_FOR_UNIT))
    gaps = np.concatenate([[], *(np.diff(each.known[_visit_starts(each, config)]) for each in some)])
    unit = float(np.median(gaps)) if len(gaps) else 1  # as λ's unit of time, it keeps the losses of like size
    random = np.random.default_rng(config.seed)
    examples = (
        example
        for patient in patients
        for example in _examples(patient.sequence, unit, codebook, config, random)
    )
    return BatchLoader(examples, codebook.table, config, run)


def visit_targets(batch: Batch, codes: int) -> tuple[Tensor, Tensor]:
    """Which questions are asked just before a visit (b, q), and that visit's codes (b, q, codes)."""
    listed = batch.targets["codes"]
    present = listed.new_zeros(*listed.shape[:2], 1 + codes, dtype=torch.bool).scatter(-1, listed, True)
    return batch.targets["at_visit"][..., 0] > 0, present[..., 1:]


def first_logits(examples: BatchLoader, codes: int) -> Tensor:
    counts, visits = torch.zeros(codes), 0
    for batch in examples:
        counts += torch.bincount(batch.targets["codes"].flatten(), minlength=1 + codes)[1:].cpu()
        visits += int(batch.targets["at_visit"].count_nonzero())
    return torch.logit((counts / visits).clamp(_FOCAL_FLOOR, 0.5))


def next_visit_loss(model: TaleEhr, head: NextVisitHead, config: RiskConfig, batch: Batch) -> Tensor:
    intensity, logits = head(model.encode(batch), batch)
    between, at_visit = (batch.targets[name][..., 0] for name in ("between", "at_visit"))
    is_visit, present = visit_targets(batch, logits.shape[-1])
    code_loss = focal_loss(logits, present, is_visit[..., None])
    return point_process_loss(intensity, between, at_visit) + config.code_weight * code_loss / config.visits


def _visit_starts(sequence: EventSequence, config: RiskConfig) -> Integers:
    """The first event of each visit: a day's events, or less in records as short as one stay.

    An event with no time belongs to no visit.
    """
    period = math.ceil(min(config.time_unit_days, 1) * DAY)
    periods, starts = np.unique(sequence.known // period, return_index=True)
    return starts[periods > 0]


def _examples(
    sequence: EventSequence, unit: float, codebook: Codebook, config: RiskConfig, random: np.random.Generator
) -> Iterator[Example]:
    """Ask a second before some of the visits after the first, and at uniform times for ‖λ‖²."""
    if len(starts := _visit_starts(sequence, config)) < 2:
        return
    first, last = sequence.known[starts[[0, -1]]]
    later = np.arange(1, len(starts))
    chosen = random.permutation(later)[: config.visits]
    uniform = random.integers(first, last, config.visits)
    by_visit = np.split(codebook.rows(sequence), starts)[1:]
    listed = [1 + np.unique(by_visit[visit][by_visit[visit] < len(codebook.embeddings)]) for visit in chosen]
    codes = np.pad(padded(listed).numpy(), ((0, len(uniform)), (0, 0)))

    times = np.concatenate([sequence.known[starts[chosen]] - 1, uniform])
    order = np.argsort(times, kind="stable")
    is_visit = order < len(chosen)
    T = max((last - first) / unit, 1.0)
    targets = {
        "between": ~is_visit[:, None] / len(uniform),
        "at_visit": is_visit[:, None] * len(later) / len(chosen) / T,
        "codes": codes[order],
    }
    for inputs in make_passes(sequence, times[order], codebook, config):
        yield inputs, {name: values[inputs.questions] for name, values in targets.items()}
