import time
from datetime import timedelta

import pytest

from chronotale.db import jobs
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.jobs import jobs as table


def rows(store, *conditions):
    with store.reading() as connection:
        return connection.execute(table.select().where(*conditions)).all()


def test_progress_reaches_the_watcher_and_the_row_while_the_job_runs(store, monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT", timedelta(milliseconds=10))
    watched = []
    with jobs.running(store.as_user("ada"), "extract", lambda *step: watched.append(step)) as job:
        job.progress("Reading", 3, 10)
        deadline = time.monotonic() + 10
        while not rows(store, jobs.alive(), table.c.done == 3):
            assert time.monotonic() < deadline
    assert watched == [("Reading", 3, 10)]
    [row] = rows(store)
    assert (row.kind, row.who, row.state, row.total) == ("extract", "ada", "done", 10)


def test_an_error_marks_the_job_failed(store):
    with pytest.raises(RuntimeError), jobs.running(store, "train"):
        raise RuntimeError
    assert [row.state for row in rows(store)] == ["failed"]


def test_a_job_whose_heartbeat_stopped_is_not_alive(store):
    with jobs.running(store, "import"):
        pass
    with store.writing() as connection:
        connection.execute(table.update().values(state="running", heartbeat=utc_now() - timedelta(minutes=5)))
    assert rows(store, jobs.alive()) == []
