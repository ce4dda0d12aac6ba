"""What `--notes` gains. Here sleep apnea causes atrial fibrillation, and only notes record it.

python -m benchmarks.risk_notes
"""

import tempfile
from pathlib import Path

from chronotale.core.risk.config import RiskConfig
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.store import Store
from chronotale.pipelines.demo.simulate import simulated_patients
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.risk.train import Experiment, train

PATIENTS = 2000


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(str(Path(folder, "notes.db")), create=True) as store,
    ):
        load_records(store, "simulated", simulated_patients(PATIENTS, notes=True))
        extract(store, Settings())
        for name, notes in (("codes", False), ("codes and notes", True)):
            (task,) = train(
                store, name, Experiment(["atrial-fibrillation"], config=RiskConfig(notes=notes))
            ).tasks
            causes = ", ".join(f"{each.description} ×{each.ratio:.1f}" for each in task.causes[:3])
            print(f"{name:17}AUROC {task.scores[-1].ranking.auroc}. {causes}", flush=True)


if __name__ == "__main__":
    main()
