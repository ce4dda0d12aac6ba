"""The codes of the next visit, as the paper's Appendix E scores them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import CohortPatient, of_split
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.models.factory import new_network
from chronotale.core.risk.models.losses import focal_loss
from chronotale.core.risk.runtime import Run, seeded
from chronotale.core.risk.training.loop import optimise
from chronotale.core.risk.training.next_visits import first_logits, visit_examples, visit_targets
from chronotale.core.risk.training.training import prepared

_TOPS = (5, 10, 20)
METRICS = (*(f"Acc@{top}" for top in _TOPS), "Macro F1", "Recall")


def next_visit_scores(
    cohort: Sequence[CohortPatient], config: RiskConfig, embed: Embed, run: Run
) -> list[float]:
    """Acc@K is the share of a visit's codes among the K likeliest, of as many as could be.

    For F1 and recall, a visit is predicted to have as many codes as it has. Both are means over codes.
    """
    config, codebook = prepared(of_split(cohort, Split.TRAIN), replace(config, task_demographics=True), embed)
    codebook.admit(patient.sequence for patient in cohort)
    codes = len(codebook.embeddings)
    examples, validation, tests = (
        visit_examples(of_split(cohort, split), codebook, config, run) for split in Split
    )
    if not (examples and tests):
        raise ChronotaleError("Too few patients have a second visit to predict. Import more.")

    def answers(batch: Batch) -> tuple[Tensor, Tensor]:
        is_visit, present = visit_targets(batch, codes)
        return network(batch)[0][is_visit], present[is_visit]

    def loss(batch: Batch) -> Tensor:
        return focal_loss(*answers(batch))

    with seeded(config.seed):
        network = new_network(config, codebook, [codes]).to(run.device)
        network.heads[0].start_at(first_logits(examples, codes))
        rates = [each._replace(rate=each.rate or config.task_rate) for each in network.rates(config)]
        optimise(
            rates,
            loss,
            examples,
            config,
            run,
            stage="Training",
            epochs=config.epochs_for(examples.questions, examples.events),
            validation=validation,
        )
    with torch.no_grad():
        return _scores([_tally(*answers(batch)) for batch in tests])


def _tally(logits: Tensor, present: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each visit's Acc@K, and each code's hits, predictions and occurrences."""
    logits, present = logits[present.any(1)], present[present.any(1)]
    rank, sizes = logits.argsort(1, descending=True).argsort(1), present.sum(1)
    accuracy = torch.stack([(present & (rank < top)).sum(1) / sizes.clamp(max=top) for top in _TOPS], dim=1)
    predicted = rank < sizes[:, None]
    return accuracy.cpu().numpy(), torch.stack([predicted & present, predicted, present]).sum(1).cpu().numpy()


def _scores(tallies: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    counts = np.sum([by_code for _, by_code in tallies], axis=0)
    hits, predicted, occurred = counts[:, counts[2] > 0]
    accuracy = np.concatenate([by_visit for by_visit, _ in tallies]).mean(0)
    return [
        *map(float, accuracy),
        float(np.mean(2 * hits / (predicted + occurred))),
        float(np.mean(hits / occurred)),
    ]
