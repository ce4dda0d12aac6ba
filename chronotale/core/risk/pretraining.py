"""Pre-training: a record is a marked point process, and the model learns its visits' times and codes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from chronotale.core.progress import Progress
from chronotale.core.risk.charts import DAY, Chart, Floats, Integers
from chronotale.core.risk.config import Config
from chronotale.core.risk.losses import focal_loss, point_process_loss
from chronotale.core.risk.model import NextVisitHead, TaleEhr
from chronotale.core.risk.optimising import optimise
from chronotale.core.risk.passes import Batch, Pass, make_passes, padded
from chronotale.core.risk.vocabulary import Codebook

_FOCAL_FLOOR = 0.17  # about where the smoothed focal loss is least for a code that is absent


@dataclass(frozen=True, slots=True)
class _Lesson:
    """A pass and its answers, for each question."""

    asked: Pass
    between: Floats
    at_visit: Floats
    codes: list[Integers]  # none at a time between visits


def pretrain(
    model: TaleEhr, charts: Sequence[Chart], codebook: Codebook, config: Config, progress: Progress
) -> None:
    """Train the event encoder, and start each task's attention from the pre-trained one."""
    visits = [_visit_starts(chart, config) for chart in charts]
    gaps = [gap for chart, at in zip(charts, visits, strict=True) for gap in np.diff(chart.known[at])]
    if not gaps or not config.pretraining_epochs:
        return
    unit = float(np.median(gaps))  # as λ's unit of time, it keeps the two losses of like size
    random = np.random.default_rng(config.seed)
    lessons = [
        lesson
        for chart, starts in zip(charts, visits, strict=True)
        if len(starts) > 1
        for lesson in _lessons(chart, starts, unit, codebook, config, random)
    ]

    device = next(model.parameters()).device
    codes = len(codebook.embeddings)
    head = NextVisitHead(config, codes).to(device)
    head.f.start_at(torch.logit(_frequencies(lessons, codes).clamp(_FOCAL_FLOOR, 0.5)))

    def loss(batch: Batch, chosen: list[int]) -> Tensor:
        some = [lessons[index] for index in chosen]
        intensity, logits = head(model.events(batch), batch)
        at_visit = padded([lesson.at_visit for lesson in some], device)
        time_loss = point_process_loss(intensity, padded([one.between for one in some], device), at_visit)
        visited = [rows for lesson in some for rows in lesson.codes if len(rows)]
        present = np.zeros((len(visited), codes), dtype=bool)
        for marks, rows in zip(present, visited, strict=True):
            marks[rows] = True
        code_loss = focal_loss(logits[at_visit > 0], torch.from_numpy(present).to(device))
        return time_loss + config.code_weight * code_loss / config.visits

    for _ in optimise(
        [(model.events, config.pretraining_rate), (head, config.pretraining_rate)],
        loss,
        [lesson.asked for lesson in lessons],
        codebook.table.to(device),
        config,
        epochs=config.pretraining_epochs,
        step_name="Pre-training",
        progress=progress,
    ):
        pass
    for task in model.heads:
        task.attention.load_state_dict(head.attention.state_dict())


def _visit_starts(chart: Chart, config: Config) -> Integers:
    """The first event of each visit: a day's events, or less in records as short as one stay.

    What has always been known belongs to no visit.
    """
    period = math.ceil(min(config.time_unit_days, 1) * DAY)
    periods, starts = np.unique(chart.known // period, return_index=True)
    return starts[periods > 0]


def _lessons(
    chart: Chart,
    starts: Integers,
    unit: float,
    codebook: Codebook,
    config: Config,
    random: np.random.Generator,
) -> Iterator[_Lesson]:
    """Ask a second before some of the visits after the first, and at uniform times for ‖λ‖²."""
    first, last = chart.known[starts[[0, -1]]]
    later = np.arange(1, len(starts))
    chosen = random.permutation(later)[: config.visits]
    uniform = random.integers(first, last, config.visits)
    visit_codes = np.split(codebook.rows(chart), starts)[1:]
    codes = [visit_codes[visit] for visit in chosen] + [np.empty(0, dtype=np.int64)] * len(uniform)

    times = np.concatenate([chart.known[starts[chosen]] - 1, uniform])
    order = np.argsort(times, kind="stable")
    is_visit = order < len(chosen)
    T = max((last - first) / unit, 1.0)
    between, at_visit = ~is_visit / len(uniform), is_visit * len(later) / len(chosen) / T
    for asked in make_passes(chart, times[order], codebook, config):
        part = asked.questions
        yield _Lesson(asked, between[part], at_visit[part], [codes[index] for index in order[part]])


def _frequencies(lessons: Sequence[_Lesson], codes: int) -> Tensor:
    visits = [np.unique(rows) for lesson in lessons for rows in lesson.codes if len(rows)]
    return torch.from_numpy(np.bincount(np.concatenate(visits), minlength=codes) / len(visits))
