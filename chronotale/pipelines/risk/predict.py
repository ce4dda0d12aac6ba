"""Stores a model's risks for the database's patients, and writes them as CSV."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TextIO

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.risk.data.samples import FollowUp
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.predictor import Predictor, Questions
from chronotale.core.risk.report import MOSTLY, ModelReport
from chronotale.db.audit import Action, record
from chronotale.db.jobs import running
from chronotale.db.models import Prediction, check_predicts, label_times, load_model, storing_risks
from chronotale.db.patients import StoredPatient, histories, unchanged_since_prediction
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import id_in_two_sources, patients_of
from chronotale.pipelines.formats.output import as_text, text_output
from chronotale.pipelines.risk.curves import within_ages
from chronotale.pipelines.risk.note_events import model_input
from chronotale.pipelines.risk.risk_tables import read_times

_PATIENTS_A_STEP = 200
_DECIMALS = 7
_COLUMNS = ("patient_id", "time", "task", "horizon_days", "risk")

# For each patient, the times asked, by the way that they were written.
Asked = Mapping[StoredPatient, Mapping[str, datetime]]


@dataclass
class Predicted:
    model_warnings: list[str]
    only_changed: bool = False
    patients: int = 0
    risks: int = 0
    unanswered: int = 0  # pairs of a task and a time in --at
    refused: int = 0  # pairs of a task and a time, for the patient's age
    mostly_unknown: int = 0  # patients

    def count(self, answers: Sequence[Prediction]) -> None:
        self.patients += len({answer.patient.key for answer in answers})
        self.risks += sum(len(answer.times) * len(answer.risks) for answer in answers)
        self.mostly_unknown += len(
            {answer.patient.key for answer in answers if answer.unknown_share > MOSTLY}
        )

    @property
    def warnings(self) -> list[str]:
        warnings = list(self.model_warnings)
        if self.mostly_unknown:
            warnings.append(
                f"Mostly unknown codes in {self.mostly_unknown:,} of {self.patients:,} patients: "
                "the model was not trained on them, and reads them by their descriptions alone."
            )
        if self.refused:
            warnings.append(
                f"Left out {self.refused:,} of the pairs of a time and a task: "
                "the patient was younger or older than any that the model learned from."
            )
        if self.unanswered:
            warnings.append(
                f"Left out {self.unanswered:,} of the pairs of a time and a task: "
                "by then the patient had the disease already, or had died."
            )
        elif not (self.risks or self.refused or self.only_changed):
            warnings.append("No patient has a time that this model predicts at. Name times with --at.")
        return warnings


def predict(
    store: Store,
    name: str,
    *,
    sources: Sequence[str] = (),
    at: Path | None = None,
    out: Path | None = None,
    monthly: bool = False,
    only_changed: bool = False,
    device: str = "auto",
    progress: Progress = silent,
) -> Predicted:
    """Predict at each task's own times, which replaces the patients' curves, or add those of `at`.

    With `monthly`, an onset's own times are each month's first day, which draws a finer curve.
    """
    model = load_model(store, name)
    check_predicts(name, model)
    people = patients_of(store, sources)
    asked: Asked | None = read_times(at, people) if at else None
    if only_changed:
        unchanged = unchanged_since_prediction(store, model.key)
        people = [person for person in people if person.key not in unchanged]
        asked = asked and {person: times for person, times in asked.items() if person.key not in unchanged}
    if out:
        _check_output(out, at, store)
    predictor = Predictor.load(model.settings, model.weights, device=device)
    if asked is None and predictor.tasks[0].outcome == "label":
        times = label_times(store, model)
        asked = {one: {t.isoformat(): t for t in times[one.key]} for one in people if one.key in times}
    chosen = people if asked is None else list(asked)
    result = Predicted(model.report.warnings, only_changed)
    with (
        text_output(out) if out else nullcontext() as stream,
        running(store, "predict", progress) as job,
        storing_risks(store, model, job, replacing=() if at else chosen) as add,
    ):
        if out:
            record(store, Action.EXPORTED, (person.key for person in chosen), "risks")
        table = _Table(stream, asked or {}) if stream else None
        for first in range(0, len(chosen), _PATIENTS_A_STEP):
            job.progress("Predicting", first, len(chosen))
            some = chosen[first : first + _PATIENTS_A_STEP]
            answers = list(_answers(store, predictor, model.report, some, asked, monthly, result))
            add(answers)
            result.count(answers)
            if table:
                table.write(answers)
        job.progress("Predicting", len(chosen), len(chosen))
    return result


def _check_output(out: Path, at: Path | None, store: Store) -> None:
    for other, words in ((at, "--at"), (Path(store.name) if store.is_sqlite else None, "the database")):
        if other and out.exists() and out.samefile(other):
            raise ChronotaleError(f"--out would overwrite {words}, {other}. Name another file.")


def _answers(
    store: Store,
    predictor: Predictor,
    report: ModelReport,
    people: Sequence[StoredPatient],
    asked: Asked | None,
    monthly: bool,
    result: Predicted,
) -> Iterator[Prediction]:
    """What gets no answer is counted in `result`."""
    sequences: list[EventSequence] = []
    questions: list[Questions] = []
    for person, history in zip(people, histories(store, people), strict=True):
        follow_up, named = FollowUp(history), sorted({*asked[person].values()}) if asked else []
        sequences.append(EventSequence.of(model_input(store, person, history, predictor.config)))
        questions.append({})
        for task, its_report in zip(predictor.tasks, report.tasks, strict=True):
            at_risk = follow_up.at_risk(task, named) if asked else follow_up.times(task, monthly=monthly)
            questions[-1][task.name] = within_ages(sequences[-1], its_report, at_risk)
            result.unanswered += len(named) - len(at_risk) if asked else 0
            result.refused += len(at_risk) - len(questions[-1][task.name])
    found = predictor.risks(sequences, questions)
    for person, sequence, its_times, risks in zip(people, sequences, questions, found, strict=True):
        unknown_share = predictor.codebook.vocabulary.unknown_share(sequence)
        for task in predictor.tasks:
            if its_times[task.name]:
                by_horizon = zip(task.horizons, risks[task.name].T.round(_DECIMALS).tolist(), strict=True)
                yield Prediction(person, task.name, its_times[task.name], dict(by_horizon), unknown_share)


class _Table:
    def __init__(self, stream: TextIO, asked: Asked) -> None:
        self._rows = csv.writer(stream, lineterminator="\n")
        self._rows.writerow(_COLUMNS)
        self._asked = asked
        self._owners: dict[str, StoredPatient] = {}

    def write(self, answers: Sequence[Prediction]) -> None:
        for person, task, times, risks, _ in answers:
            owner = self._owners.setdefault(person.patient.id, person)
            if owner.key != person.key:
                raise ChronotaleError(f"Cannot write the table: {id_in_two_sources(owner, person)}")
            row_of = {time: index for index, time in enumerate(times)}
            spelled = self._asked.get(person) or {time.isoformat(): time for time in times}
            patient, name = as_text(person.patient.id), as_text(task)
            self._rows.writerows(
                (patient, as_text(text), name, horizon, f"{its_risks[row_of[time]]:.{_DECIMALS}f}")
                for text, time in spelled.items()
                if time in row_of
                for horizon, its_risks in risks.items()
            )
