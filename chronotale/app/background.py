"""Runs the app's long jobs in a process of their own, which outlives the tab and the server."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.db.first_screens import long_records
from chronotale.db.jobs import running
from chronotale.db.store import Store
from chronotale.pipelines.admin.uploads import saved

_ORDER = "CHRONOTALE_JOB"  # in the environment, a password does not show in the list of processes


class Work(StrEnum):
    LOAD = "Load files"
    EXTRACT = "Read notes"
    LEARN = "Learn from corrections"
    TRAIN = "Train a model"
    PREDICT = "Predict risks"


def start(store: Store, work: Work, files: Iterable[tuple[str, bytes]] = (), **options: object) -> None:
    store.require(Role.ADMIN)
    folder = saved(files)
    database = store.engine.url.render_as_string(hide_password=False)
    order = {
        "database": database,
        "user": store.user,
        "work": work,
        "folder": str(folder),
        "options": options,
    }
    process = subprocess.Popen(
        [sys.executable, "-m", __name__],
        env=os.environ | {_ORDER: json.dumps(order)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()


def _load(store: Store, folder: Path, options: dict[str, Any], progress: Progress) -> str:
    from chronotale.pipelines.admin.upload_loading import load_upload

    said, has_notes = load_upload(store, folder, options, progress)
    if has_notes:
        return "\n".join([*said, _extract(store, progress)])
    _prepare_long_records(store, progress)
    return "\n".join(said)


def _extract(store: Store, progress: Progress) -> str:
    from chronotale.pipelines.notes.extract import chosen_settings, extract

    found = extract(store, chosen_settings(store, None, None), progress=progress)
    _prepare_long_records(store, progress)
    return "\n".join([str(found), *found.failures])


def _prepare_long_records(store: Store, progress: Progress) -> None:
    if keys := long_records(store):
        from chronotale.app.patient.first_screen import store_first_screens

        store_first_screens(store, keys, progress)


def _learn(store: Store, progress: Progress) -> str:
    from chronotale.pipelines.encoder.learn import learn

    return learn(store, progress=progress).as_text()


def _train(store: Store, options: dict[str, Any], progress: Progress) -> str:
    from chronotale.core.risk.config import RiskConfig
    from chronotale.pipelines.risk.train import Experiment, train

    name, epochs = options["name"], options["epochs"]
    experiment = Experiment(
        options["tasks"], config=RiskConfig().with_settings([f"epochs={epochs}"] * bool(epochs))
    )
    report = train(store, name, experiment, sources=options["sources"], progress=progress)
    return "\n".join([f"Stored the model {name}.", *([report.in_words, *report.warnings] if report else [])])


def _predict(store: Store, options: dict[str, Any], progress: Progress) -> str:
    from chronotale.pipelines.risk.predict import predict

    done = predict(store, **options, progress=progress)
    return "\n".join([f"Stored {done.risks:,} risks for {done.patients:,} patients.", *done.warnings])


def _carry_out(order: dict[str, Any]) -> None:
    work, folder = Work(order["work"]), Path(order["folder"])
    try:
        with (
            suppress(ChronotaleError),
            Store.open(order["database"]) as opened,
        ):  # the job's row has the error
            store = opened.as_user(order["user"])
            with running(store, work) as job:
                if work is Work.LOAD:
                    job.message = _load(store, folder, order["options"], job.progress)
                elif work in (Work.TRAIN, Work.PREDICT):
                    job.message = (_train if work is Work.TRAIN else _predict)(
                        store, order["options"], job.progress
                    )
                else:
                    job.message = (_extract if work is Work.EXTRACT else _learn)(store, job.progress)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    _carry_out(json.loads(os.environ.pop(_ORDER)))
