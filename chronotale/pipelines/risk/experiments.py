"""An experiment's tasks and config, and the study that is gathered for it from the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.core.records import History
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.samples import Sample
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.study import Study
from chronotale.core.risk.data.tasks import Task, find_tasks
from chronotale.db.patients import StoredPatient, histories
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import patients_of
from chronotale.pipelines.risk.note_events import model_input
from chronotale.pipelines.risk.risk_tables import read_labels

Members = dict[int, CohortPatient]  # by the patient's key in the database


@dataclass(frozen=True, slots=True)
class Experiment:
    """The names of tasks or a table of labels, and how to learn them."""

    tasks: Sequence[str] = ()
    labels: Path | None = None
    config: RiskConfig = field(default_factory=RiskConfig)
    device: str = "auto"
    paper_cut: bool = False  # which leaks, and is for comparison only
    start_from: str | None = None  # a pre-trained model's name


def study_of(
    store: Store, experiment: Experiment, sources: Sequence[str], progress: Progress
) -> tuple[Study, Members]:
    if bool(experiment.tasks) == bool(experiment.labels):
        raise ChronotaleError("Give either --task or --labels, such as --task readmission.")
    people = patients_of(store, sources)
    if experiment.labels:
        return _labelled(store, people, experiment.labels, experiment.config, progress)
    study, members = Study(find_tasks(experiment.tasks)), {}
    for person, history, sequence in _read(store, people, experiment.config, progress):
        if patient := study.add(history, sequence, paper_cut=experiment.paper_cut):
            members[person.key] = patient
            study.sources.add(person.source)
    return study, members


def unlabelled_study(
    store: Store, people: Sequence[StoredPatient], config: RiskConfig, progress: Progress
) -> tuple[Study, Members]:
    """With no task, so that all of `people` are its `unlabelled`, each in their usual split."""
    study, members = Study([]), Members()
    for person, history, sequence in _read(store, people, config, progress):
        study.unlabelled.append(members.setdefault(person.key, study.store.add(history, sequence=sequence)))
        study.sources.add(person.source)
    return study, members


def _labelled(
    store: Store, people: Sequence[StoredPatient], path: Path, config: RiskConfig, progress: Progress
) -> tuple[Study, Members]:
    labelled, task = read_labels(path, people), Task(name=path.stem, title=path.stem, outcome="label")
    given = {theirs.split for theirs in labelled.values()}
    if not given & {None, Split.TRAIN}:
        raise ChronotaleError(f"{path} has no row whose split is train. Add some, or remove the column.")
    study, members = Study([task], own_splits=None not in given), {}
    own_sources = {person.source for person in labelled}
    people = [person for person in people if person.source in own_sources]
    for person, history, sequence in _read(store, people, config, progress):
        theirs, usual = labelled.get(person), Split.of(person.patient.id)
        split = theirs.split if theirs else Split.TRAIN
        # Training needs a tuning split to stop and calibrate on, so it lends one if the table has none.
        if split is None or (
            theirs and split is Split.TRAIN and usual is Split.TUNING and usual not in given
        ):
            split = usual
        labels = [Sample.labelled(*entry) for entry in sorted(theirs.labels.items())] if theirs else []
        if patient := study.add_labelled(history, labels, split, sequence):
            members[person.key] = patient
            study.sources.add(person.source)
    if count := study.labels_after_death:
        study.remarks.append(f"Left out {count:,} of the labels, whose times are after the patient's death.")
    return study, members


def _read(
    store: Store, people: Sequence[StoredPatient], config: RiskConfig, progress: Progress
) -> Iterator[tuple[StoredPatient, History, EventSequence]]:
    has_note_events = False
    for done, (person, history) in enumerate(zip(people, histories(store, people), strict=True), 1):
        read = model_input(store, person, history, config)
        has_note_events |= len(read.events) > len(history.events)
        yield person, history, EventSequence.of(read)
        progress("Reading patients", done, len(people))
    if config.notes and not has_note_events:
        raise ChronotaleError("No dated note gives an event. Run `chronotale extract`, or leave out --notes.")
