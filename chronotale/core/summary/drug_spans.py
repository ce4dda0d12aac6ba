"""A drug's history as stretches of time: one for each dose and each hold."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from chronotale.core.summary.entries import ONGOING, Drug, DrugState, DrugStep


class DrugSpan(NamedTuple):
    start: datetime
    end: datetime | None  # None while it goes on
    step: DrugStep  # that began it
    dose: str
    ended_by: str  # such as "stopped: GI bleed"

    @property
    def is_held(self) -> bool:
        return self.step.action == DrugState.HELD


def drug_spans(drug: Drug) -> Iterator[DrugSpan]:
    """A drug that is only listed is drawn from the first note that lists it, since its start is not known."""
    steps = [step for step in drug.history if step.time != datetime.min]
    dose = ""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if not (step.leaves_it_taken or step.action == DrugState.HELD):
            continue
        dose, start = step.dose or dose, step.time
        end, action, reason = (
            (following.time, following.action, following.reason) if following else _end(drug)
        )
        if end is None or end >= start:
            yield DrugSpan(start, end, step, dose, ": ".join(filter(None, [action, reason])))


def _end(drug: Drug) -> tuple[datetime | None, str, str]:
    if drug.status in ONGOING:
        return drug.until, "planned end" if drug.until else "", ""
    last_known = drug.evidence[-1].time if drug.evidence else datetime.min
    return drug.since.start if drug.since else last_known, drug.status, drug.reason
