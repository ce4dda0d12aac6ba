"""Trains a risk model on the database's patients, scores it and stores it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.records import History
from chronotale.core.risk.cohort import Member
from chronotale.core.risk.config import Config
from chronotale.core.risk.descriptions import TextEncoder
from chronotale.core.risk.report import Report
from chronotale.core.risk.samples import Sample
from chronotale.core.risk.splits import Split
from chronotale.core.risk.tasks import Task, find_tasks
from chronotale.core.risk.training import report_on, train_predictor
from chronotale.db.jobs import running
from chronotale.db.models import Seen, check_new_name, save_model
from chronotale.db.patients import StoredPatient, histories
from chronotale.db.store import Store
from chronotale.pipelines.cohorts import patients_of
from chronotale.pipelines.risk_tables import read_labels

Cohort = dict[StoredPatient, Member]


@dataclass(frozen=True, slots=True)
class Recipe:
    """What to learn, as the names of tasks or as a table of labels, and how."""

    tasks: Sequence[str] = ()
    labels: Path | None = None
    config: Config = field(default_factory=Config)


# The outcomes that the simulator plants causes for.
DEMO_RECIPE = Recipe(
    tasks=("type-2-diabetes", "heart-failure", "acute-kidney-injury", "hypertension", "readmission"),
)


def train(
    store: Store, name: str, recipe: Recipe, *, sources: Sequence[str] = (), progress: Progress = silent
) -> Report:
    """Nothing is stored until the model is whole. With no `sources`, it learns from all of them."""
    if bool(recipe.tasks) == bool(recipe.labels):
        raise ChronotaleError("Give either --task or --labels, such as --task readmission.")
    check_new_name(store, name)
    tasks = [_label_task(recipe.labels)] if recipe.labels else find_tasks(recipe.tasks)
    people = patients_of(store, sources)
    with running(store, "train", progress) as job:
        if recipe.labels:
            cohort = _labelled_cohort(store, people, recipe.labels, job.progress)
        else:
            cohort = _eligible_cohort(store, people, tasks, job.progress)
        members, embed = list(cohort.values()), TextEncoder(recipe.config.encoder, job.progress)
        predictor = train_predictor(members, tasks, recipe.config, embed, job.progress)
        report = report_on(predictor, members, tasks, sorted({person.source for person in cohort}))
        seen = {
            person.key: Seen(member.split, member.times(tasks[0]) if recipe.labels else ())
            for person, member in cohort.items()
        }
        save_model(store, name, report, *predictor.dump(), seen)
    return report


def _label_task(labels: Path) -> Task:
    return Task(name=labels.stem, title=labels.stem, outcome="label")


def _eligible_cohort(
    store: Store, people: Sequence[StoredPatient], tasks: Sequence[Task], progress: Progress
) -> Cohort:
    members = ((person, Member.of(history, tasks)) for person, history in _read(store, people, progress))
    return {person: member for person, member in members if any(member.samples.values())}


def _labelled_cohort(store: Store, people: Sequence[StoredPatient], path: Path, progress: Progress) -> Cohort:
    labelled, task = read_labels(path, people), _label_task(path)
    given = {theirs.split for theirs in labelled.values()}
    if not given & {None, Split.TRAIN}:
        raise ChronotaleError(f"{path} has no row whose split is train. Add some, or remove the column.")
    cohort = {}
    for person, history in _read(store, list(labelled), progress):
        split, usual = labelled[person].split, Split.of(person.patient.id)
        # Training needs a tuning split to stop and calibrate on, so it lends one if the table has none.
        if split is None or (split is Split.TRAIN and usual is Split.TUNING and usual not in given):
            split = usual
        samples = [Sample.labelled(*entry) for entry in sorted(labelled[person].labels.items())]
        cohort[person] = Member.labelled(history, task, samples, split)
    return cohort


def _read(
    store: Store, people: Sequence[StoredPatient], progress: Progress
) -> Iterator[tuple[StoredPatient, History]]:
    for done, pair in enumerate(zip(people, histories(store, people), strict=True), 1):
        yield pair
        progress("Reading patients", done, len(people))
