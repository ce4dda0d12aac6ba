"""A query as a prediction task: its last step is the outcome, and the others choose the patients."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from chronotale.core.cohorts import Query
from chronotale.core.errors import ChronotaleError
from chronotale.db.cohorts.matching import day_of, matches, related
from chronotale.db.cohorts.occurrences import NEVER, as_seconds, epoch, number, occurrences
from chronotale.db.cohorts.results import subjects_of
from chronotale.db.store import Store
from chronotale.db.tables.columns import from_seconds
from chronotale.db.tables.records import coded_events, encounters, notes, patients


class LeftOut(StrEnum):
    UNCERTAIN = "only possibly match the steps before the outcome"
    UNKNOWN = "have no time at which those steps became known"
    TOO_LATE = "had the outcome, or their window had ended, by the prediction time"
    OPEN = "possibly had the outcome"
    NOT_FOLLOWED = "were not followed for the whole window"


class Outcome(NamedTuple):
    patient_key: int
    patient_id: str
    time: datetime | None
    label: bool | LeftOut


def outcomes(store: Store, query: Query) -> Iterator[Outcome]:
    """One for each patient, at their earliest match. The prediction time is when all of that was known."""
    *earlier, last = query.steps
    if not earlier or last.within_days_after is None or last.absent:
        raise ChronotaleError(
            "For labels, the last step is the outcome. Give it within_days_after, and no absent."
        )
    if any(step.absent and step.side != "before" for step in earlier):
        raise ChronotaleError("For labels, an absent step must lie before another, or it would look ahead.")
    present = [at for at, step in enumerate(earlier) if not step.absent]
    with store.reading() as connection:
        subjects = subjects_of(connection, query)
        cohort, outcome = matches(query.up_to(len(earlier)), subjects), occurrences(last, subjects[-1])
        possible, certain = related(cohort, present[-1], outcome, last)
        seen = sa.select(
            *cohort.c["patient_key", "certain"],
            *(cohort.c[f"known_{at}"] for at in present),
            (day_of(cohort.c[f"late_end_{present[-1]}"]) + number(last.within_days_after)).label("last_day"),
        )
        grouped = seen.add_columns(
            sa.func.count(outcome.c.id).label("outcomes"),
            sa.func.min(sa.case((certain, outcome.c.early))).label("first_outcome"),
        ).outerjoin_from(cohort, outcome, possible)
        found = grouped.group_by(*cohort.c).subquery()
        chosen = sa.select(found, patients.c.id, *_ends_of_follow_up()).join(
            patients, patients.c.key == found.c.patient_key
        )
        for row in connection.execute(chosen.order_by(patients.c.key)).mappings():
            known = [row[f"known_{at}"] for at in present]
            time = None if None in known else max(known)
            yield Outcome(
                row["patient_key"], row["id"], None if time is None else from_seconds(time), _label(row, time)
            )


def _label(row: sa.RowMapping, time: int | None) -> bool | LeftOut:
    if not row["certain"]:
        return LeftOut.UNCERTAIN
    if time is None:
        return LeftOut.UNKNOWN
    first, end = row["first_outcome"], (row["last_day"] + 1) * 86_400 - NEVER - 1
    if time >= end or (first is not None and first <= time):
        return LeftOut.TOO_LATE
    if row["outcomes"]:
        return LeftOut.OPEN if first is None else True
    last_heard = max(
        (row[name] for name in ("said", "coded", "stayed", "noted") if row[name] is not None), default=time
    )
    followed_until = last_heard if row["died"] is None else row["died"]
    return False if followed_until > end - 86_400 else LeftOut.NOT_FOLLOWED


def _ends_of_follow_up() -> list[sa.Label[Any]]:
    def last(table: sa.Table, time: sa.ColumnElement[Any]) -> sa.ScalarSelect[Any]:
        stands = [~table.c.superseded] if "superseded" in table.c else []
        own = table.c.patient_key == patients.c.key
        return sa.select(sa.func.max(time)).where(own, *stands).scalar_subquery()

    return [
        epoch(patients.c.died).label("died"),
        epoch(patients.c.followed_until).label("said"),
        last(coded_events, as_seconds(coded_events.c.known)).label("coded"),
        last(encounters, epoch(sa.func.coalesce(encounters.c.end, encounters.c.start))).label("stayed"),
        last(notes, epoch(notes.c.note_time)).label("noted"),
    ]
