"""Fine-tuning on the tasks' samples. The epoch that does best on the tuning split is kept."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from chronotale.core.progress import Progress
from chronotale.core.risk.charts import Floats, seconds
from chronotale.core.risk.cohort import Member
from chronotale.core.risk.config import Config
from chronotale.core.risk.losses import hazard_loss, weighted_loss
from chronotale.core.risk.model import TaleEhr
from chronotale.core.risk.optimising import optimise
from chronotale.core.risk.passes import Batch, Pass, by_length, make_passes, padded
from chronotale.core.risk.samples import Ending
from chronotale.core.risk.tasks import Task
from chronotale.core.risk.vocabulary import Codebook


@dataclass(frozen=True, slots=True)
class _Lesson:
    """A pass and, for each task, the losses' targets. They are zero where the task does not ask."""

    asked: Pass
    exposure: list[Floats]  # (q, horizons)
    endings: list[Floats]  # (q, horizons, 2)


def finetune(
    model: TaleEhr,
    training: Sequence[Member],
    tuning: Sequence[Member],
    tasks: Sequence[Task],
    codebook: Codebook,
    config: Config,
    progress: Progress,
) -> None:
    lessons = [lesson for member in training for lesson in _lessons(member, tasks, codebook, config)]
    checks = [lesson for member in tuning for lesson in _lessons(member, tasks, codebook, config)]
    device = next(model.parameters()).device
    table = codebook.table.to(device)

    case_weights = []
    for task, head in enumerate(model.heads):
        exposure = np.concatenate([lesson.exposure[task] for lesson in lessons])
        endings = np.concatenate([lesson.endings[task] for lesson in lessons])
        base_hazards = (endings.sum(0) + 0.5) / (exposure.sum(0)[:, None] + 1)
        head.readout.start_at(torch.from_numpy(np.log(base_hazards)))
        case_weights.append(float((exposure == 1).sum() / (endings[..., 0].cumsum(1).sum() + 1)))

    def loss(batch: Batch, some: Sequence[_Lesson]) -> Tensor:
        parts = []
        for task, log_hazards in enumerate(model(batch)):
            exposure = padded([lesson.exposure[task] for lesson in some], device)
            endings = padded([lesson.endings[task] for lesson in some], device)
            if config.loss == "weighted":
                parts.append(weighted_loss(log_hazards, exposure, endings, case_weights[task]))
            elif tasks[task].outcome == "label":  # it says whether, and not when
                parts.append(weighted_loss(log_hazards, exposure, endings, case_weight=1))
            else:
                parts.append(hazard_loss(log_hazards, exposure, endings))
        return torch.stack(parts).sum()

    @torch.no_grad()
    def tuning_loss() -> float:
        batches = ([checks[at] for at in chosen] for chosen in by_length([c.asked for c in checks], config))
        return sum(float(loss(Batch.of([one.asked for one in some], table), some)) for some in batches)

    best, least = None, math.inf
    for _ in optimise(
        [(model.events, config.text_rate)]
        + [(head.attention, config.attention_rate) for head in model.heads]
        + [(head.readout, config.task_rate) for head in model.heads],
        lambda batch, chosen: loss(batch, [lessons[index] for index in chosen]),
        [lesson.asked for lesson in lessons],
        table,
        config,
        epochs=config.epochs,
        step_name="Fine-tuning",
        progress=progress,
    ):
        if (now := tuning_loss()) <= least:
            best, least = copy.deepcopy(model.state_dict()), now
    if best:
        model.load_state_dict(best)


def _lessons(member: Member, tasks: Sequence[Task], codebook: Codebook, config: Config) -> Iterator[_Lesson]:
    """The tasks share their questions, and so their passes."""
    times = sorted({sample.time for task in tasks for sample in member.samples[task.name]})
    row = {time: index for index, time in enumerate(times)}
    exposures, endings = [], []
    for task in tasks:
        days, ending = np.zeros((len(times), 1)), np.zeros((len(times), 1, 1))
        for sample in member.samples[task.name]:
            days[row[sample.time]], ending[row[sample.time]] = sample.days, sample.ending
        edges = np.array([0, *task.reaches])
        exposures.append(((days - edges[:-1]) / np.diff(edges)).clip(0, 1))
        ends_here = (edges[:-1] < days) & (days <= edges[1:])
        endings.append((ends_here[..., None] & (ending == [Ending.CASE, Ending.DEATH])).astype(float))
    for asked in make_passes(member.chart, np.array(list(map(seconds, times))), codebook, config):
        part = asked.questions
        yield _Lesson(asked, [one[part] for one in exposures], [one[part] for one in endings])
