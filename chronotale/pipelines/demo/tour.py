"""The patients that the demo's tour shows: a hit, a false alarm and a miss, all held out from training."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from chronotale.core.records import History
from chronotale.core.risk.data.samples import FollowUp, Status
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.db.models import patient_risks
from chronotale.db.patients import StoredPatient, all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo import MODEL, SIMULATED


class TourExample(NamedTuple):
    risk: float
    time: datetime
    onset: datetime | None
    patient_key: int


def simulated(store: Store, split: Split) -> dict[StoredPatient, History]:
    people = [one for one in all_patients(store, SIMULATED) if Split.of(one.patient.id) is split]
    return dict(zip(people, histories(store, people), strict=True))


def examples(store: Store, people: dict[StoredPatient, History], task: Task) -> dict[str, TourExample]:
    """At the longest horizon. A patient counts by their highest risk whose outcome is known."""
    horizon, highest = task.output_days[-1], []
    for person, history in people.items():
        curves = (
            each
            for each in patient_risks(store, person)
            if (each.model, each.task, each.horizon_days) == (MODEL, task.name, horizon)
        )
        risks = {time: risk for curve in curves for time, risk in zip(curve.times, curve.risks, strict=True)}
        samples = FollowUp(history).samples(task)
        is_case = any(one.status is Status.CASE for one in samples)
        known = [
            TourExample(risks[time], time, time + timedelta(days) if is_case else None, person.key)
            for time, days, _ in samples
            if time in risks and (days <= horizon) == is_case
        ]
        highest += sorted(known, key=lambda each: each.risk)[-1:]
    cases: Sequence[TourExample] = sorted(
        (each for each in highest if each.onset), key=lambda each: each.risk
    )
    others = sorted((each for each in highest if not each.onset), key=lambda each: each.risk)
    picks = {"A hit": cases[-1:], "A false alarm": others[-1:], "A miss": cases[:-1][:1]}
    return {name: found[0] for name, found in picks.items() if found}
