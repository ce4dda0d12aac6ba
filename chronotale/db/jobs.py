"""A row for each long job, with its progress and a heartbeat."""

import re
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.jobs import jobs

HEARTBEAT = timedelta(seconds=2)
PRESUMED_DEAD = timedelta(seconds=30)
_FOLDERS = re.compile(r"(?<![\w.:/)])(?:/|[A-Za-z]:\\)(?:[^\s/\\]+[/\\])+")  # of an absolute path


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass
class Job:
    key: int
    watcher: Progress
    latest: dict[str, object] = field(default_factory=dict)
    message: str | None = None

    def progress(self, step: str, done: int, total: int | None) -> None:
        """Writes nothing itself, so it is cheap, and safe inside a transaction."""
        self.latest = {"step": step, "done": done, "total": total}
        self.watcher(step, done, total)


@contextmanager
def running(store: Store, kind: str, progress: Progress = silent) -> Iterator[Job]:
    now = utc_now()
    row = {"kind": kind, "who": store.user, "state": JobState.RUNNING, "done": 0}
    with store.writing() as connection:
        insert = jobs.insert().values(**row, started=now, heartbeat=now).returning(jobs.c.key)
        job = Job(connection.execute(insert).scalar_one(), progress)
    ended = threading.Event()

    def record(state: JobState) -> None:
        # A missed beat does no harm, and must not hide the job's own error.
        with suppress(ChronotaleError), store.writing() as connection:
            message = job.message and _FOLDERS.sub("", job.message)
            values = {**job.latest, "state": state, "heartbeat": utc_now(), "message": message}
            connection.execute(jobs.update().where(jobs.c.key == job.key).values(values))

    def beat() -> None:
        while not ended.wait(HEARTBEAT.total_seconds()):
            record(JobState.RUNNING)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    final_state = JobState.FAILED
    try:
        yield job
        final_state = JobState.DONE
    except ChronotaleError as error:
        job.message = str(error)
        raise
    except Exception as error:  # its own words may quote a patient's data
        frame = traceback.extract_tb(error.__traceback__)[-1]
        job.message = f"Chronotale failed with a {type(error).__name__} in {frame.name}. Please report this."
        raise
    finally:
        ended.set()
        heart.join()
        record(final_state)


@dataclass(frozen=True, slots=True)
class JobStatus:
    kind: str
    who: str
    state: JobState
    step: str | None
    done: int
    total: int | None
    message: str | None


def latest_jobs(store: Store, kinds: Sequence[str], limit: int) -> list[JobStatus]:
    """The newest first. One that was killed has failed."""
    state = sa.case(
        (~alive() & (jobs.c.state == JobState.RUNNING), JobState.FAILED.value), else_=jobs.c.state
    )
    query = sa.select(*jobs.c["kind", "who"], state, *jobs.c["step", "done", "total", "message"])
    with store.reading() as connection:
        rows = connection.execute(
            query.where(jobs.c.kind.in_(kinds)).order_by(jobs.c.key.desc()).limit(limit)
        )
        return [JobStatus(kind, who, JobState(state), *rest) for kind, who, state, *rest in rows]


def last_ended(store: Store, kinds: Sequence[str]) -> datetime | None:
    ended = sa.select(sa.func.max(jobs.c.heartbeat)).where(jobs.c.kind.in_(kinds), ~alive())
    with store.reading() as connection:
        last: datetime | None = connection.scalar(ended)
        return last


def has_finished(store: Store, kind: str) -> bool:
    done = sa.exists().where(jobs.c.kind == kind, jobs.c.state == JobState.DONE)
    with store.reading() as connection:
        return connection.execute(sa.select(done)).scalar_one()


def refuse_during(connection: sa.Connection, *kinds: str) -> None:
    """For work that removes rows which such a job may be about to use."""
    if kind := connection.scalar(sa.select(jobs.c.kind).where(alive(), jobs.c.kind.in_(kinds)).limit(1)):
        raise ChronotaleError(f"`{kind}` is running. Let it end, or stop it and wait a minute.")


def alive() -> sa.ColumnElement[bool]:
    """Holds for jobs that still run. A killed job never says so, but its heartbeat stops."""
    return (jobs.c.state == JobState.RUNNING) & (jobs.c.heartbeat > utc_now() - PRESUMED_DEAD)
