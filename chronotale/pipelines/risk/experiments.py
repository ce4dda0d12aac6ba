"""An experiment's tasks and config, and the cohort that is built for it from the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.core.records import History
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.memmap import MemmapStore
from chronotale.core.risk.data.samples import Sample
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.data.tasks import Task, find_tasks
from chronotale.db.patients import StoredPatient, histories
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import patients_of
from chronotale.pipelines.risk.risk_tables import read_labels


@dataclass(frozen=True, slots=True)
class Experiment:
    """The names of tasks or a table of labels, and how to learn them."""

    tasks: Sequence[str] = ()
    labels: Path | None = None
    config: RiskConfig = field(default_factory=RiskConfig)
    device: str = "auto"
    paper_cut: bool = False  # which leaks, and is for comparison only


@dataclass(frozen=True, slots=True)
class Study:
    tasks: Sequence[Task]
    cohort: dict[StoredPatient, CohortPatient]
    considered: int  # patients
    own_splits: bool = False

    @classmethod
    def of(cls, store: Store, experiment: Experiment, sources: Sequence[str], progress: Progress) -> "Study":
        if bool(experiment.tasks) == bool(experiment.labels):
            raise ChronotaleError("Give either --task or --labels, such as --task readmission.")
        if experiment.labels:
            return _labelled(store, patients_of(store, sources), experiment.labels, progress)
        tasks = find_tasks(experiment.tasks)
        everyone = cohort_patients(
            store, patients_of(store, sources), tasks, progress, paper_cut=experiment.paper_cut
        )
        return cls(
            tasks,
            {person: one for person, one in everyone.items() if any(one.samples.values())},
            len(everyone),
        )


def cohort_patients(
    store: Store,
    people: Sequence[StoredPatient],
    tasks: Sequence[Task],
    progress: Progress,
    *,
    paper_cut: bool = False,
) -> dict[StoredPatient, CohortPatient]:
    memmap = MemmapStore()
    return {
        person: _memory_mapped(CohortPatient.of(history, tasks, paper_cut=paper_cut), memmap)
        for person, history in _read(store, people, progress)
    }


def _labelled(store: Store, people: Sequence[StoredPatient], path: Path, progress: Progress) -> Study:
    labelled, task = read_labels(path, people), Task(name=path.stem, title=path.stem, outcome="label")
    given = {theirs.split for theirs in labelled.values()}
    if not given & {None, Split.TRAIN}:
        raise ChronotaleError(f"{path} has no row whose split is train. Add some, or remove the column.")
    cohort, memmap = {}, MemmapStore()
    for person, history in _read(store, list(labelled), progress):
        split, usual = labelled[person].split, Split.of(person.patient.id)
        # Training needs a tuning split to stop and calibrate on, so it lends one if the table has none.
        if split is None or (split is Split.TRAIN and usual is Split.TUNING and usual not in given):
            split = usual
        samples = [Sample.labelled(*entry) for entry in sorted(labelled[person].labels.items())]
        cohort[person] = _memory_mapped(CohortPatient.labelled(history, task, samples, split), memmap)
    return Study([task], cohort, len(people), own_splits=None not in given)


def _memory_mapped(patient: CohortPatient, memmap: MemmapStore) -> CohortPatient:
    return replace(patient, sequence=memmap.keep(patient.sequence))


def _read(
    store: Store, people: Sequence[StoredPatient], progress: Progress
) -> Iterator[tuple[StoredPatient, History]]:
    for done, pair in enumerate(zip(people, histories(store, people), strict=True), 1):
        yield pair
        progress("Reading patients", done, len(people))
