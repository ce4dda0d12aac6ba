"""A patient's stored risks as they hold now, and the reason wherever there is none. This loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from chronotale.core.records import History
from chronotale.core.risk.data.samples import FollowUp
from chronotale.core.risk.data.sequences import EventSequence, in_seconds
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.report import TaskReport
from chronotale.db.models import ModelSummary, RiskCurve, patient_risks
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store


@dataclass(frozen=True, slots=True)
class NoRisk:
    model: str
    task: TaskReport
    reason: str  # a whole sentence


def current_risks(
    store: Store, patient: StoredPatient, history: History, models: Sequence[ModelSummary]
) -> tuple[list[RiskCurve], list[NoRisk]]:
    """A curve stops at the onset or death in `history`, even one that was imported after it was computed.

    `history` may be the record as it was known on some day. A task has a `NoRisk` only if it has no curve,
    and only where predicting again would not give one.
    """
    follow_up, stored, curves, absent = FollowUp(history), patient_risks(store, patient), [], []
    for model in models:
        for report in model.tasks:
            task = model.definitions[report.name]
            own = [curve for curve in stored if (curve.model, curve.task) == (model.name, task.name)]
            kept = [_until_onset(curve, follow_up, task) for curve in own]
            curves += [curve for curve in kept if curve.times]
            if not any(curve.times for curve in kept) and (
                reason := _reason(history, follow_up, task, report)
            ):
                absent.append(NoRisk(model.name, report, reason))
    return curves, absent


def within_ages(sequence: EventSequence, report: TaskReport, times: Sequence[datetime]) -> list[datetime]:
    """Those of `times` at which the patient is of an age that the model learned from."""
    ages = sequence.ages(in_seconds(times)).tolist()
    return [time for time, age in zip(times, ages, strict=True) if not report.refusal(age)]


def _until_onset(curve: RiskCurve, follow_up: FollowUp, task: Task) -> RiskCurve:
    count, onset = len(follow_up.at_risk(task, curve.times)), follow_up.onset(task)[0]
    is_cut_by_death = count < len(curve.times) and not onset
    warnings = (*curve.warnings, *["The risk stops at a death that was imported later."] * is_cut_by_death)
    return replace(
        curve, times=curve.times[:count], risks=curve.risks[:count], warnings=warnings, onset=onset
    )


def _reason(history: History, follow_up: FollowUp, task: Task, report: TaskReport) -> str | None:
    times, person = follow_up.times(task), EventSequence.of(History(history.patient, (), ()))
    if not times and follow_up.onset(task)[0]:
        return f"{task.title} is on record already."
    asked = times or [time for time in [follow_up.last_record] if time > datetime.min]
    if asked and not within_ages(person, report, asked):
        return report.refusal(float(person.ages(in_seconds(asked))[-1]))
    if not times and task.outcome != "label":
        return "The record has no time at which this is predicted."
    return None
