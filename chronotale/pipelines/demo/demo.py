"""Fills a database with the demo, through the same pipelines that real data takes."""

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.jobs import has_finished, running
from chronotale.db.models import model_summaries
from chronotale.db.patients import sources
from chronotale.db.store import Store

DEMO_FILE = "chronotale-demo.db"
SIMULATED_PATIENTS = 2000
SIMULATED, FICTIONAL = "demo-simulated", "demo-fictional"
MODEL = "demo"
_JOB = "demo"


def build_demo(store: Store, *, simulated: int = SIMULATED_PATIENTS, progress: Progress = silent) -> None:
    """Does nothing where the demo is built, and completes one that was interrupted."""
    if others := [source for source in sources(store) if source not in (SIMULATED, FICTIONAL)]:
        raise ChronotaleError(
            f"{store.name} holds other patients (from {others[0]}), and the demo would mix with them.\n"
            "Name another database with --db, or open this one with `chronotale serve`."
        )
    if not has_finished(store, _JOB):
        with running(store, _JOB, progress) as job:
            _build(store, simulated, job.progress)


def _build(store: Store, simulated: int, progress: Progress) -> None:
    # Imported here, so that a built demo opens without torch.
    from chronotale.core.risk.config import RiskConfig
    from chronotale.core.times import Settings
    from chronotale.db.loading import load_records
    from chronotale.pipelines.demo.demo_patients import fictional_patients
    from chronotale.pipelines.demo.simulate import simulated_patients
    from chronotale.pipelines.demo.simulate.hazards import OUTCOMES
    from chronotale.pipelines.notes.extract import extract
    from chronotale.pipelines.risk.predict import predict
    from chronotale.pipelines.risk.train import Experiment, train

    progress("Making patients", 0, 2)
    load_records(store, FICTIONAL, fictional_patients())
    progress("Making patients", 1, 2)
    load_records(store, SIMULATED, simulated_patients(simulated))
    progress("Making patients", 2, 2)
    extract(store, Settings(), progress=progress)
    if MODEL not in (model.name for model in model_summaries(store)):
        experiment = Experiment(tuple(OUTCOMES), config=RiskConfig(members=1))
        train(store, MODEL, experiment, sources=[SIMULATED], progress=progress)
    predict(store, MODEL, sources=[SIMULATED], progress=progress)
    predict(store, MODEL, sources=[FICTIONAL], monthly=True, progress=progress)
