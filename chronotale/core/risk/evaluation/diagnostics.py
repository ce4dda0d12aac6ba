"""What a model has learned: its main causes and how they fade, and a map of patients (Appendices D and F)."""

import numpy as np
import torch
from sklearn.manifold import TSNE

from chronotale.core.risk.data.cohort import SampleTable
from chronotale.core.risk.data.samples import Status
from chronotale.core.risk.data.sequences import DAY, EventType, Floats, from_seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.fading import as_fadings, fading_curves, gaps_days
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import Fading, MapPoint, TimeWeights

_CODES_TRIED, _MAIN_CAUSES = 512, 8
_SMALLEST_RATIO = 1.2
_MAPPED_OF_EACH, _FEWEST_MAPPED, _MAPPED_AT_ONCE = 150, 10, 8


def main_causes(predictor: Predictor, age: float) -> dict[str, tuple[tuple[Fading, ...], TimeWeights]]:
    """For each task, the codes that are strong and common, and its w(t) with how those codes fade."""
    vocabulary, found = predictor.codebook.vocabulary, {}
    keys = vocabulary.commonest(_CODES_TRIED)
    event_types = [EventType(key, vocabulary.descriptions[key], None) for key in keys]
    commonness = np.sqrt([vocabulary.prevalence[key] for key in keys])
    for task, curves in zip(
        predictor.tasks, fading_curves(predictor, event_types, age).values(), strict=True
    ):
        order = np.argsort(-commonness * curves[:, 0])
        main = order[curves[order, 0] >= np.log(_SMALLEST_RATIO)][:_MAIN_CAUSES]
        effects = commonness[main] @ curves[main]
        weights = TimeWeights(
            tuple(gaps_days(predictor).round(4).tolist()),
            tuple(map(tuple, _query_weights(predictor, task).round(3).tolist())),
            tuple((effects / effects[0]).round(3).tolist()) if len(main) else (),
        )
        found[task.name] = (
            tuple(as_fadings(predictor, [event_types[at] for at in main], curves[main])),
            weights,
        )
    return found


@torch.no_grad()
def _query_weights(predictor: Predictor, task: Task) -> Floats:
    """Each query's curve is the mean over the ensemble's members, which all start from the same one."""
    gaps = torch.tensor(gaps_days(predictor) * DAY, device=predictor.table.device)[None, None]
    curves = [
        each.attention_of[predictor.tasks.index(task)].w(gaps).sigmoid()[0, :, 0]
        for each in predictor.networks
        if isinstance(each, TaleEhr)
    ]
    return torch.stack(curves).mean(0).double().cpu().numpy() if curves else np.empty((0, 0))


@torch.no_grad()
def patient_map(predictor: Predictor, task: Task, table: SampleTable) -> tuple[MapPoint, ...]:
    """The first ensemble member's h in two dimensions, by t-SNE, for one sample of each patient."""
    samples, owners, horizon = table.samples(task), table.patient[table.rows(task)], task.output_days[-1]
    random = np.random.default_rng(0)
    known = random.permutation(
        np.flatnonzero((samples.days >= horizon) | (samples.status != Status.CENSORED))
    )
    one_each = known[np.unique(owners[known], return_index=True)[1]]
    is_case = (samples.status == Status.CASE) & (samples.days <= horizon)
    chosen = np.concatenate([one_each[is_case[one_each] == side][:_MAPPED_OF_EACH] for side in (False, True)])
    if len(chosen) < _FEWEST_MAPPED:
        return ()
    passes = [
        predictor.passes(table.patients[owners[at]].sequence, [from_seconds(samples.times[at])])[0]
        for at in chosen.tolist()
    ]
    network, number = predictor.networks[0], predictor.tasks.index(task)
    batches = (
        predictor.batch(passes[at : at + _MAPPED_AT_ONCE]) for at in range(0, len(passes), _MAPPED_AT_ONCE)
    )
    h = np.concatenate([network.represent(batch)[number][:, 0].cpu().numpy() for batch in batches])
    h = h + random.normal(0, 1e-3, h.shape)  # patients with no events would coincide
    points = TSNE(perplexity=min(30, len(h) / 4), max_iter=400, random_state=0).fit_transform(h)
    return tuple(
        MapPoint(round(float(x), 2), round(float(y), 2), case)
        for (x, y), case in zip(points, is_case[chosen].tolist(), strict=True)
    )
