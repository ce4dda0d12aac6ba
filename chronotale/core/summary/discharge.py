"""How the last stay in hospital changed what the patient takes at home."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from chronotale.core.summary.entries import Drug, DrugState, DrugStep, Stay

_WRITTEN_UP = timedelta(days=2)  # a discharge summary may be signed this long after the stay


def last_discharge(stays: Sequence[Stay]) -> Stay | None:
    return next((stay for stay in reversed(stays) if stay.end), None)


def changes_at(stay: Stay, drugs: Iterable[Drug]) -> list[tuple[Drug, DrugStep]]:
    """A drug that was both started and stopped in hospital is no change, nor one held and resumed."""
    assert stay.end
    start, end = stay.start or stay.end - _WRITTEN_UP, stay.end + _WRITTEN_UP
    found = []
    for drug in drugs:
        steps = [step for step in drug.history if step.evidence.time < end]
        during = [step for step in steps if step.time >= start and step.action != "listed"]
        if not during or drug.status is DrugState.INPATIENT:
            continue
        before, last = [step for step in steps if step not in during], during[-1]
        was_taken = before[-1].leaves_it_taken if before else during[0].action not in ("started", "given")
        if last.action in ("stopped", "held") and was_taken:
            found.append((drug, last))
        elif last.leaves_it_taken and not was_taken:
            found.append((drug, replace(last, action="started")))
        elif last.action == "changed":
            found.append((drug, last))
    return sorted(found, key=lambda change: change[1].action, reverse=True)
