"""Measures how well a model recovers the causes that were planted in the simulated patients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from statistics import fmean

import numpy as np

from chronotale.core.records import Code, History
from chronotale.core.risk.data.samples import FollowUp, Status
from chronotale.core.risk.data.sequences import (
    DAY,
    EventType,
    in_seconds,
    known_from,
)
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import LONGEST_FADING_DAYS
from chronotale.pipelines.demo.simulate.hazards import OUTCOMES, Cause, Level
from chronotale.pipelines.risk.explain import Edit, edited_sequence

LAGS_DAYS = (7, 30, 90, 180, 365, 730, 1460, LONGEST_FADING_DAYS)
_A_MONTH = LAGS_DAYS.index(30)
_PATIENTS_ASKED = 12
_STILL_ACTING = 1.5  # the hazard ratio from which a cause counts as one at a given time
_RECENT_DAYS = 120


@dataclass(frozen=True, slots=True)
class Recovered:
    """The ratio of the hazard over the next year, for a cause that lies each of LAGS_DAYS back."""

    cause: Cause
    planted: list[float]
    recovered: list[float]
    cases: int  # of the training patients, those in whom it was acting shortly before their onset
    observed_ratio: float | None  # their crude rate in the year after it, over the rate without it

    @property
    def planted_ratio(self) -> float:
        """A month after the cause."""
        return self.planted[_A_MONTH]

    @property
    def recovered_ratio(self) -> float:
        return self.recovered[_A_MONTH]

    @property
    def planted_half_life(self) -> float | None:
        return days_to_halve(self.planted)

    @property
    def recovered_half_life(self) -> float | None:
        return days_to_halve(self.recovered)

    @property
    def effect_is_close(self) -> bool:
        """Within a factor of 2. Finding no effect is a miss, however small the planted one."""
        return 0.5 <= self.recovered_ratio / self.planted_ratio <= 2 and self.recovered_ratio >= 1.1

    @property
    def half_life_is_close(self) -> bool:
        planted, recovered = self.planted_half_life, self.recovered_half_life
        return 0.5 <= recovered / planted <= 2 if planted and recovered else planted == recovered


def recovered_causes(
    predictor: Predictor, task: Task, histories: Sequence[History], training: Sequence[History] = ()
) -> list[Recovered]:
    """Each cause is added, by what-if, to some of `histories` that never had it."""
    found = []
    for cause in (cause for cause in OUTCOMES[task.name][0].causes if isinstance(cause, Cause)):
        event_type = EventType(f"{cause.code.system}/{cause.code.code}", cause.code.description, None)
        without = (each for each in histories if all(event.code != cause.code for event in each.events))
        with_times = ((each, times[-1]) for each in without if (times := FollowUp(each).times(task)))
        if not (asked := list(islice(with_times, _PATIENTS_ASKED))):
            continue
        lags = (None, *LAGS_DAYS)
        sequences = [
            edited_sequence(history, [Edit(event_type, added_at=time - timedelta(lag))] if lag else [])
            for history, time in asked
            for lag in lags
        ]
        answers = predictor.risks(sequences, [{task.name: [time]} for _, time in asked for _ in lags])
        risks = np.array([each[task.name][0, 0] for each in answers]).reshape(len(asked), len(lags))
        usual, *with_it = np.log(-np.log1p(-risks)).mean(0)
        planted = [fmean(_ratio(cause, lag + day) for day in range(task.output_days[0])) for lag in LAGS_DAYS]
        recovered = [math.exp(each - usual) for each in with_it]
        found.append(Recovered(cause, planted, recovered, *_evidence(cause, task, training)))
    return found


def _evidence(cause: Cause, task: Task, histories: Sequence[History]) -> tuple[int, float | None]:
    """`Recovered.cases` and `Recovered.observed_ratio`."""
    horizon, cases, totals = task.output_days[0], 0, np.zeros((2, 2))  # cases and days, after it and without
    for history in histories:
        samples = FollowUp(history).samples(task)
        occurred = np.sort(in_seconds(known_from(each) for each in history.events if each.code == cause.code))
        last = np.concatenate([[-np.inf], occurred])[np.searchsorted(occurred, samples.times, side="right")]
        since, is_case = (
            (samples.times - last) / DAY,
            (samples.status == Status.CASE) & (samples.days <= horizon),
        )
        cases += any(_ratio(cause, days) >= _STILL_ACTING for days in since[is_case & np.isfinite(since)])
        groups = np.array([since <= _RECENT_DAYS, np.isinf(since)])
        totals += groups @ np.stack([is_case, samples.days.clip(max=horizon)], axis=1)
    return cases, float(totals[0, 0] / totals[0, 1] * totals[1, 1] / totals[1, 0]) if totals.all() else None


def days_to_halve(ratios: Sequence[float]) -> float | None:
    """When the logarithm of the ratio has fallen to half of its first, if it does."""
    logs = np.minimum.accumulate(np.log(ratios))
    if logs[0] <= 0 or logs[-1] > logs[0] / 2:
        return None
    return float(np.exp(np.interp(-logs[0] / 2, -logs, np.log(LAGS_DAYS))))


def _ratio(cause: Cause, days: float) -> float:
    return math.pow(cause.ratio, 0.5 ** (days / cause.half_life_days))


def acting_causes(task: Task, history: History, time: datetime) -> dict[str, Code]:
    """The planted causes that are raising the patient's hazard at `time`, by their event type's key."""
    last = {event.code: event for event in history.events if known_from(event) <= time}
    acting = {}
    for cause in OUTCOMES[task.name][0].causes:
        if event := last.get(cause.code):
            if isinstance(cause, Level):
                ratio = cause.ratio ** ((event.value or 0) - cause.above)
            else:
                ratio = _ratio(cause, (time - known_from(event)).days)
            if ratio >= _STILL_ACTING:
                acting[EventType.of(event).key] = cause.code
    return acting
