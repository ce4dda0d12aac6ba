"""Trained risk models and their curves. Nothing here needs torch."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, TypeAdapter, ValidationError

from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.report import ModelReport, TaskReport, unknown_code_warnings
from chronotale.db.jobs import Job, alive
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.jobs import jobs
from chronotale.db.tables.models import model_patients, models, predictions, risk_curves
from chronotale.db.tables.records import patients

_REPORT = TypeAdapter(ModelReport)
_LONGEST_NAME = 100
_ROWS_AT_ONCE = 10_000
OUT_OF_DATE = "The record has changed since this was worked out. Run “chronotale predict” again."


class _Definitions(BaseModel):
    """The part of a model's settings that can be read without torch."""

    tasks: tuple[Task, ...]


@dataclass(frozen=True, slots=True)
class StoredModel:
    key: int
    report: ModelReport
    settings: str
    weights: bytes


@dataclass(frozen=True, slots=True)
class ModelSummary:
    """What must stand beside any of a model's risks. Each task has further warnings of its own."""

    name: str
    cohort: str
    synthetic: bool
    warnings: tuple[str, ...]
    tasks: tuple[TaskReport, ...]
    scored_by: str = ""
    folds: int = 0  # of cross-validation, whose models gave the tasks' `scores`
    training: str = ""
    definitions: Mapping[str, Task] = field(default_factory=dict)  # of its tasks, by name


@dataclass(frozen=True, slots=True)
class RiskCurve:
    model: str
    task: str
    horizon_days: int | None
    times: tuple[datetime, ...]
    risks: tuple[float, ...]
    warnings: tuple[str, ...]  # about this patient
    onset: datetime | None = None  # of the disease, before which the curve stops


class SeenPatient(NamedTuple):
    """A patient's part in a model's training."""

    key: int
    split: Split
    label_times: Sequence[datetime] = ()


class Prediction(NamedTuple):
    """One task's risks for one patient."""

    patient: StoredPatient
    task: str
    times: Sequence[datetime]
    risks: Mapping[int | None, Sequence[float]]  # by horizon, one for each time
    unknown_share: float


def model_count(store: Store) -> int:
    with store.reading() as connection:
        return connection.execute(sa.select(sa.func.count()).select_from(models)).scalar_one()


def check_new_name(store: Store, name: str) -> None:
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise ChronotaleError(f"A model's name is 1 to {_LONGEST_NAME} printable characters. Change --name.")
    if name in _names(store):
        raise ChronotaleError(f"There is a model named {name} already. Choose another --name.")


def save_model(
    store: Store,
    name: str,
    report: ModelReport,
    settings: str,
    weights: bytes,
    seen: Iterable[SeenPatient],
) -> None:
    written = _REPORT.dump_json(report).decode()
    parts = {"report": written, "settings": settings, "weights": weights}
    row = {
        "name": name,
        "who": store.user,
        "at": utc_now(),
        "checksum": _checksum(written, settings, weights),
    }
    try:
        with store.writing() as connection:
            key = connection.execute(models.insert().returning(models.c.key), row | parts).scalar_one()
            patient_rows = (
                {"patient_key": patient, "split": split, "label_times": _written(times) or None}
                for patient, split, times in seen
            )
            while some := list(islice(patient_rows, _ROWS_AT_ONCE)):
                connection.execute(model_patients.insert().values(model_key=key), some)
    except sa.exc.IntegrityError:
        check_new_name(store, name)  # it was taken while this model trained
        raise


def load_model(store: Store, name: str) -> StoredModel:
    if name not in (names := _names(store)):
        cure = f"Choose from {', '.join(names)}." if names else "Run `chronotale train` first."
        raise ChronotaleError(f"There is no model named {name}. {cure}")
    with store.reading() as connection:
        row = connection.execute(models.select().where(models.c.name == name)).one()
    if row.checksum != _checksum(row.report, row.settings, row.weights):
        raise ChronotaleError(_damaged(name))
    return StoredModel(row.key, _REPORT.validate_json(row.report), row.settings, row.weights)


def check_predicts(name: str, model: StoredModel) -> None:
    if not model.report.tasks:
        raise ChronotaleError(
            f"The model {name} is only pre-trained, and gives no risk.\n"
            f"Teach it a task first, with `chronotale train --from {name}`."
        )


def label_times(store: Store, model: StoredModel) -> dict[int, list[datetime]]:
    """By the patient's key, the times of the labels that the model was given."""
    query = sa.select(*model_patients.c["patient_key", "label_times"])
    with store.reading() as connection:
        rows = connection.execute(query.where(model_patients.c.model_key == model.key))
        return {patient: list(map(datetime.fromisoformat, times)) for patient, times in rows if times}


def seen_patients(store: Store, model: StoredModel) -> set[int]:
    """Their keys."""
    query = sa.select(model_patients.c.patient_key).where(model_patients.c.model_key == model.key)
    with store.reading() as connection:
        return set(connection.scalars(query))


def model_checksums(store: Store) -> dict[str, str]:
    with store.reading() as connection:
        return dict(connection.execute(sa.select(*models.c["name", "checksum"])).all())


def model_summaries(store: Store) -> list[ModelSummary]:
    """The newest first."""
    with store.reading() as connection:
        rows = connection.execute(
            sa.select(*models.c["name", "report", "settings"]).order_by(models.c.key.desc())
        )
        return [_summary(*row) for row in rows]


@contextmanager
def storing_risks(
    store: Store, model: StoredModel, job: Job, *, replacing: Sequence[StoredPatient]
) -> Iterator[Callable[[Sequence[Prediction]], None]]:
    """Gives a function that stores a few answers. They all appear as the block ends well, or none does.

    The patients in `replacing` then lose this model's earlier curves. Those of the others gain points.
    """
    key = job.key
    with store.writing() as connection:
        connection.execute(predictions.insert().values(key=key, model_key=model.key, job_key=job.key))
        at_work = sa.exists().where(jobs.c.key == predictions.c.job_key, alive())
        killed = predictions.c.job_key.is_not(None) & ~at_work & (predictions.c.key < key)
        connection.execute(predictions.delete().where(killed))

    def add(answers: Sequence[Prediction]) -> None:
        if rows := [_curve_row(answer) for answer in answers]:
            with store.writing() as connection:
                connection.execute(risk_curves.insert().values(prediction_key=key), rows)

    try:
        yield add
        _publish(store, model, key, replacing)
    except sa.exc.IntegrityError:
        raise ChronotaleError(
            "This run stood still for so long that another cleared it. Run it again."
        ) from None
    except BaseException:
        with suppress(ChronotaleError), store.writing() as connection:  # else the next run clears it
            connection.execute(predictions.delete().where(predictions.c.key == key))
        raise


def patient_risks(store: Store, patient: StoredPatient) -> list[RiskCurve]:
    """A curve for each model, task and horizon. Of two risks at one time, the later run's stands."""
    updated = sa.select(patients.c.updated).where(patients.c.key == patient.key).scalar_subquery()
    query = (
        sa.select(models.c.name, risk_curves, predictions.c.at, updated.label("updated"))
        .select_from(risk_curves.join(predictions).join(models))
        .where(risk_curves.c.patient_key == patient.key, predictions.c.job_key.is_(None))
        .order_by(models.c.key.desc(), risk_curves.c.task, predictions.c.key)
    )
    points: dict[tuple[str, str, int | None], dict[datetime, float]] = defaultdict(dict)
    warnings, out_of_date = {}, set()
    with store.reading() as connection:
        for row in connection.execute(query):
            times = list(map(datetime.fromisoformat, row.times))
            warnings[row.name] = tuple(unknown_code_warnings(row.unknown_share))
            if row.updated and row.updated > (row.at or datetime.min):
                out_of_date.add((row.name, row.task))
            for horizon, risks in row.risks:
                points[row.name, row.task, horizon].update(zip(times, risks, strict=True))
    curves = []
    for (model, task, horizon), by_time in points.items():
        in_order, its_risks = zip(*sorted(by_time.items()), strict=True)
        own = (*[OUT_OF_DATE] * ((model, task) in out_of_date), *warnings[model])
        curves.append(RiskCurve(model, task, horizon, in_order, its_risks, own))
    return curves


def _publish(store: Store, model: StoredModel, key: int, replacing: Sequence[StoredPatient]) -> None:
    complete = (predictions.c.model_key == model.key) & predictions.c.job_key.is_(None)
    old_curves = risk_curves.delete().where(
        risk_curves.c.prediction_key.in_(sa.select(predictions.c.key).where(complete)),
        risk_curves.c.patient_key == sa.bindparam("patient"),
    )
    has_curves = sa.exists().where(risk_curves.c.prediction_key == predictions.c.key)
    with store.writing() as connection:
        if replacing:
            connection.execute(old_curves, [{"patient": patient.key} for patient in replacing])
        connection.execute(predictions.update().where(predictions.c.key == key).values(job_key=None))
        connection.execute(predictions.delete().where(complete, ~has_curves))


def _curve_row(answer: Prediction) -> dict[str, object]:
    return {
        "patient_key": answer.patient.key,
        "task": answer.task,
        "times": _written(answer.times),
        "risks": list(answer.risks.items()),
        "unknown_share": answer.unknown_share,
    }


def _summary(name: str, written: str, settings: str) -> ModelSummary:
    try:
        report, tasks = _REPORT.validate_json(written), _Definitions.model_validate_json(settings).tasks
    except ValidationError:  # one damaged model must not hide the others
        return ModelSummary(name, "an unknown cohort", False, (_damaged(name),), ())
    return ModelSummary(
        name=name,
        cohort=report.cohort,
        synthetic=bool(report.synthetic_patients),
        warnings=tuple(report.cohort_warnings),
        tasks=report.tasks,
        scored_by=report.scored_by,
        folds=report.folds,
        training=report.training,
        definitions={task.name: task for task in tasks},
    )


def _names(store: Store) -> list[str]:
    with store.reading() as connection:
        return sorted(connection.scalars(sa.select(models.c.name)))


def _damaged(name: str) -> str:
    return f"The model {name} is damaged. Restore the database from a backup, or train under a new name."


def _checksum(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()


def _written(times: Sequence[datetime]) -> list[str]:
    return [time.isoformat() for time in times]
