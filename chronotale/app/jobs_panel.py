"""Starts long jobs, and shows how they are getting on."""

import time
from collections.abc import Iterable, Sequence

import streamlit as st

from chronotale.app.background import Work, start
from chronotale.app.markup import progress, show, tag
from chronotale.core.errors import ChronotaleError
from chronotale.db.jobs import JobState, latest_jobs
from chronotale.db.store import Store

_SHOWN = 3
_SECONDS_TO_APPEAR = 20  # a job has no row until its process has started
_STATES = {JobState.RUNNING: "running", JobState.DONE: "done", JobState.FAILED: "stopped"}


def job_button(
    store: Store,
    work: Work,
    files: Iterable[tuple[str, bytes]] = (),
    *,
    disabled: bool = False,
    primary: bool = False,
    **options: object,
) -> None:
    if st.button(work.value, disabled=disabled, type="primary" if primary else "secondary"):
        start(store, work, files, **options)
        st.session_state["job asked"] = time.monotonic(), latest_jobs(store, list(Work), 1)


def jobs_panel(store: Store, kinds: Sequence[Work]) -> None:
    def is_starting() -> bool:
        asked, before = st.session_state.get("job asked", (-_SECONDS_TO_APPEAR, None))
        is_recent: bool = time.monotonic() - asked < _SECONDS_TO_APPEAR
        return is_recent and bool(latest_jobs(store, list(Work), 1) == before)

    def is_busy() -> bool:
        return is_starting() or any(
            job.state is JobState.RUNNING for job in latest_jobs(store, kinds, _SHOWN)
        )

    was_busy = is_busy()

    @st.fragment(run_every=1 if was_busy else None)
    def panel() -> None:
        try:
            has_ended, starts, jobs = (
                was_busy and not is_busy(),
                is_starting(),
                latest_jobs(store, kinds, _SHOWN),
            )
        except ChronotaleError:  # the sign-in has ended, or the database is down, and the page will say so
            has_ended, starts, jobs = True, False, []
        if has_ended:
            st.rerun()
        if starts:
            show(tag("p", "Starting…", class_="quiet"))
        for job in jobs:
            parts = [tag("h3", f"{job.kind}: {_STATES[job.state]}")]
            if job.state is JobState.RUNNING:
                parts += [tag("p", f"{job.step or ''} ", progress(job.done, job.total))]
                parts += [tag("p", "It goes on if you close this tab.", class_="quiet small")]
            else:
                message = job.message or "It was cut short. Start it again to complete it."
                is_table = job.kind == Work.LEARN
                parts += (
                    [tag("pre", message)] if is_table else [tag("p", line) for line in message.splitlines()]
                )
            show(*parts)

    panel()
