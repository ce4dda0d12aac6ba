"""What a model has learned: each task's w(t), and a map of its patients (Appendices D and F)."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.manifold import TSNE

from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.samples import Ending
from chronotale.core.risk.data.sequences import DAY
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import MapPoint, TimeWeights

_GAPS = 40
_MAPPED_OF_EACH, _FEWEST_MAPPED = 150, 10


@torch.no_grad()
def time_weights(predictor: Predictor, task: Task) -> TimeWeights:
    """Each query's curve is the mean over the ensemble's members, which all start from the same one."""
    config, number = predictor.config, predictor.tasks.index(task)
    days = np.geomspace(config.time_unit_days / 2, config.longest_gap_days, _GAPS)
    gaps = torch.tensor(days * DAY, device=predictor.table.device)[None, None]
    curves = [
        each.attention_of[number].w(gaps).sigmoid()[0, :, 0]
        for each in predictor.networks
        if isinstance(each, TaleEhr)
    ]
    weights = torch.stack(curves).mean(0).double().round(decimals=3).tolist() if curves else []
    return TimeWeights(tuple(days.round(4).tolist()), tuple(map(tuple, weights)))


@torch.no_grad()
def patient_map(predictor: Predictor, task: Task, patients: Sequence[CohortPatient]) -> tuple[MapPoint, ...]:
    """The first ensemble member's h in two dimensions, by t-SNE, for one sample of each patient."""
    reach, chosen = task.reaches[-1], []
    for patient in patients:
        known = [
            one
            for one in patient.samples[task.name]
            if one.days >= reach or one.ending is not Ending.CENSORED
        ]
        if known:
            sample = known[patient.id_hash // 50 % len(known)]
            chosen.append((patient, sample.time, sample.ending is Ending.CASE and sample.days <= reach))
    chosen = [
        each for case in (False, True) for each in [c for c in chosen if c[2] is case][:_MAPPED_OF_EACH]
    ]
    if len(chosen) < _FEWEST_MAPPED:
        return ()
    table, network, number = predictor.table, predictor.networks[0], predictor.tasks.index(task)
    passes = [predictor.passes(patient.sequence, [time]) for patient, time, _ in chosen]
    h = np.stack([network.represent(Batch.of(one, table))[number][0, 0].cpu().numpy() for one in passes])
    h = h + np.random.default_rng(0).normal(0, 1e-3, h.shape)  # patients with no events would coincide
    points = TSNE(perplexity=min(30, len(h) / 4), max_iter=400, random_state=0).fit_transform(h)
    return tuple(
        MapPoint(round(float(x), 2), round(float(y), 2), c)
        for (x, y), (*_, c) in zip(points, chosen, strict=True)
    )
