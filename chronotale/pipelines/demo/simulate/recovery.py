"""Measures how well a model recovers the causes that were planted in the simulated patients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

import numpy as np

from chronotale.core.records import History
from chronotale.core.risk.data.samples import FollowUp
from chronotale.core.risk.data.sequences import EventSequence, EventType, known_from
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.explaining import explain
from chronotale.core.risk.predictor import Predictor
from chronotale.pipelines.demo.simulate.hazards import OUTCOMES, Cause, Level
from chronotale.pipelines.risk.explain import Edit, what_if

LAGS_DAYS = (7, 30, 90, 180, 365, 730, 1460, 2920)
_PATIENTS_ASKED = 12
_STILL_ACTING = 1.5  # the hazard ratio from which a cause counts as one at a given time


@dataclass(frozen=True, slots=True)
class Recovered:
    """The ratio of the hazard over the next year, for a cause that lies each of LAGS_DAYS back."""

    cause: Cause
    planted: list[float]
    recovered: list[float]


def recovered_causes(predictor: Predictor, task: Task, histories: Sequence[History]) -> list[Recovered]:
    """Each cause is added, by what-if, to patients who never had it."""
    found = []
    for cause in (cause for cause in OUTCOMES[task.name][0].causes if isinstance(cause, Cause)):
        event_type = EventType(f"{cause.code.system}/{cause.code.code}", cause.code.description, None)
        without = (each for each in histories if all(event.code != cause.code for event in each.events))
        asked = [(each, times[-1]) for each in without if (times := FollowUp(each).times(task))][
            :_PATIENTS_ASKED
        ]

        def log_hazard(
            lag: int | None, event_type: EventType = event_type, asked: list[tuple[History, datetime]] = asked
        ) -> float:
            edits = ([Edit(event_type, added_at=time - timedelta(lag))] if lag else [] for _, time in asked)
            risks = [
                what_if(predictor, h, e, task.name, [time])[0, 0]
                for (h, time), e in zip(asked, edits, strict=True)
            ]
            return fmean(math.log(-math.log1p(-risk)) for risk in risks)

        if asked:
            usual = log_hazard(None)
            planted = [fmean(_ratio(cause, lag + day) for day in range(task.output_days[0])) for lag in LAGS_DAYS]
            found.append(Recovered(cause, planted, [math.exp(log_hazard(lag) - usual) for lag in LAGS_DAYS]))
    return found


def days_to_halve(ratios: Sequence[float]) -> float | None:
    """When the logarithm of the ratio has fallen to half of its first, if it does."""
    logs = np.minimum.accumulate(np.log(ratios))
    if logs[0] <= 0 or logs[-1] > logs[0] / 2:
        return None
    return float(np.exp(np.interp(-logs[0] / 2, -logs, np.log(LAGS_DAYS))))


def first_places(predictor: Predictor, task: Task, histories: Sequence[History]) -> dict[str, float]:
    """How often each way of ranking a patient's concepts puts a planted cause first, where there is one."""
    hits: dict[str, list[float]] = {"effects": [], "attention": [], "random": []}
    for history in histories:
        times = FollowUp(history).times(task)
        if times and (acting := _acting(task, history, times[-1])):
            concepts = explain(
                predictor, EventSequence.of(history), task, times[-1], each_event=False
            ).concepts
            hits["effects"].append(max(concepts, key=lambda each: each.effect[0]).event_type.key in acting)
            hits["attention"].append(max(concepts, key=lambda each: each.share).event_type.key in acting)
            hits["random"].append(len(acting) / len(concepts))
    return {way: fmean(its) for way, its in hits.items() if its}


def _ratio(cause: Cause, days: float) -> float:
    return math.pow(cause.ratio, 0.5 ** (days / cause.half_life_days))


def _acting(task: Task, history: History, time: datetime) -> set[str]:
    last = {event.code: event for event in history.events if known_from(event) <= time}
    acting = set()
    for cause in OUTCOMES[task.name][0].causes:
        if event := last.get(cause.code):
            if isinstance(cause, Level):
                ratio = cause.ratio ** ((event.value or 0) - cause.above)
            else:
                ratio = _ratio(cause, (time - known_from(event)).days)
            acting |= {EventType.of(event).key} if ratio >= _STILL_ACTING else set()
    return acting
