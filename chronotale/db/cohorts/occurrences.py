"""Each time that a step happened to someone, from codes, stays and notes alike.

Times are seconds. An occurrence began between `early` and `late`, and ended between `early_end` and
`late_end`, all inclusive. Only a stay has an end of its own.
"""

from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from chronotale.core.cohorts import Step
from chronotale.core.intervals import Precision
from chronotale.core.records import Assertion
from chronotale.db.cohorts.subjects import Subject
from chronotale.db.concepts import inline
from chronotale.db.tables.noted import noted_events
from chronotale.db.tables.records import coded_events, encounters, patients

DAY = 86_400
NEVER = 4_000_000 * DAY  # stands for an unknown bound, and lies beyond any year that a record can hold

_Seconds = sa.ColumnElement[Any]
# A month and a year count as the longest that they can be, so no match is called certain that is not.
_LENGTHS = dict(zip(Precision, (366 * DAY, 31 * DAY, DAY, 3600, 60, 1), strict=True))


class Source(IntEnum):
    CODE = 0
    STAY = 1
    NOTE = 2
    DEATH = 3


def occurrences(step: Step, subject: Subject) -> sa.CTE:
    parts = [_noted(subject)]
    parts += [_coded(step, subject)] if subject.code_keys else []
    parts += [_stays(step)] if step.stay else []
    parts += [_deaths()] if step.is_death else []
    every = sa.union_all(*parts).subquery()
    found = sa.select(every)
    if step.first:
        order = every.c.late, every.c.early, every.c.source, every.c.id
        ranked = sa.select(
            every, sa.func.row_number().over(partition_by=every.c.patient_key, order_by=order).label("place")
        ).subquery()
        found = sa.select(*(ranked.c[each.name] for each in every.c)).where(ranked.c.place == 1)
    return found.cte().prefix_with("MATERIALIZED")


def epoch(time: sa.ColumnElement[Any]) -> _Seconds:
    return sa.cast(sa.extract("epoch", time), sa.BigInteger)


def as_seconds(column: sa.ColumnElement[Any]) -> _Seconds:
    return sa.type_coerce(column, sa.BigInteger)


def number(value: int) -> _Seconds:
    return sa.literal_column(str(value), sa.BigInteger)


def _last_second(start: _Seconds, precision: sa.ColumnElement[str]) -> _Seconds:
    return start + sa.case(
        {each.value: number(length - 1) for each, length in _LENGTHS.items()}, value=precision
    )


def _columns(
    table: sa.Table,
    source: Source,
    start: tuple[_Seconds, _Seconds],
    end: tuple[_Seconds, _Seconds],
    known: _Seconds,
) -> sa.Select[Any]:
    def bounds(pair: tuple[_Seconds, _Seconds], suffix: str) -> list[sa.Label[Any]]:
        early, late = sa.func.coalesce(pair[0], number(-NEVER)), sa.func.coalesce(pair[1], number(NEVER))
        return [early.label(f"early{suffix}"), late.label(f"late{suffix}")]

    identity = number(source).label("source"), table.c.key.label("id")
    owner = table.c.key.label("patient_key") if table is patients else table.c.patient_key
    return sa.select(owner, *identity, *bounds(start, ""), *bounds(end, "_end"), known.label("known"))


def _coded(step: Step, subject: Subject) -> sa.Select[Any]:
    """A bill dates a diagnosis only to its stay, and "history of" only says that it lies in the past."""
    event = coded_events.c
    time, known = as_seconds(event.time), as_seconds(event.known)
    late = _last_second(time, event.time_precision)
    start = (
        sa.case((event.assertion != Assertion.HISTORICAL.value, time)),
        sa.case((event.billing & (known > late), known), else_=late),
    )
    return _columns(coded_events, Source.CODE, start, start, known).where(
        event.code_key.in_(inline(subject.code_keys)),
        event.assertion.in_(step.assertions),
        ~event.superseded,
        *subject.of_values(coded_events),
    )


def _stays(step: Step) -> sa.Select[Any]:
    stay = encounters.c
    start, end = epoch(stay.start), epoch(stay.end)
    began = start, _last_second(start, stay.start_precision)
    ended = sa.func.coalesce(end, start), _last_second(end, stay.end_precision)
    known = sa.func.coalesce(ended[1], began[1])
    of_its_kind = stay.kind != "outpatient" if step.stay == "any" else stay.kind == step.stay
    return _columns(encounters, Source.STAY, began, ended, known).where(of_its_kind)


def _deaths() -> sa.Select[Any]:
    died = epoch(patients.c.died)
    bounds = died, _last_second(died, patients.c.died_precision)
    return _columns(patients, Source.DEATH, bounds, bounds, bounds[1]).where(patients.c.died.is_not(None))


def _noted(subject: Subject) -> sa.Select[Any]:
    event = noted_events.c
    start = as_seconds(event.earliest), as_seconds(event.latest) - number(1)
    ended = as_seconds(event.ended)
    end = sa.func.coalesce(ended, start[0]), sa.func.coalesce(ended + number(DAY - 1), start[1])
    found = _columns(noted_events, Source.NOTE, start, end, as_seconds(event.known))
    return found.where(subject.noted, *subject.of_values(noted_events))
