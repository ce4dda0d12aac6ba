"""Joins a query's steps in time, and keeps each patient's best match: a certain one first, then the earliest.

A match is certain if it holds wherever within their bounds the times lie, and possible if it holds somewhere.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from chronotale.core.cohorts import Query, Step
from chronotale.db.cohorts.occurrences import DAY, NEVER, epoch, number, occurrences
from chronotale.db.cohorts.subjects import Subject
from chronotale.db.tables.records import patients

FIELDS = (
    "source",
    "id",
    "early",
    "late",
    "early_end",
    "late_end",
    "known",
)  # of each step that is not absent
_YEAR = round(365.25 * DAY)

_Condition = sa.ColumnElement[bool]
_Bounds = tuple[sa.ColumnElement[Any], sa.ColumnElement[Any]]


def matches(query: Query, subjects: Sequence[Subject]) -> sa.Subquery:
    """It has `patient_key`, `certain`, and the `FIELDS` of step n as `source_n` and so on, from 0."""
    first = occurrences(query.steps[0], subjects[0])
    chain = sa.select(
        first.c.patient_key,
        number(1).label("certain"),
        *(first.c[name].label(f"{name}_0") for name in FIELDS),
    )
    if filters := _of_the_person(query, first):
        chain = chain.join(patients, patients.c.key == first.c.patient_key).where(*filters)
    found, anchor = chain.subquery(), 0
    for at, step in enumerate(query.steps[1:], 1):
        if at > 1:  # later steps hang only on the anchor, so one way to reach it is enough
            found = _best(found, found.c[f"source_{anchor}"], found.c[f"id_{anchor}"])
        following = occurrences(step, subjects[at])
        found = (
            _without(found, anchor, following, step)
            if step.absent
            else _with(found, anchor, following, step, at)
        )
        anchor = anchor if step.absent else at
    return _best(found)


def related(chain: sa.Subquery, anchor: int, other: sa.CTE, step: Step) -> tuple[_Condition, _Condition]:
    """Whether `other` possibly, and certainly, stands to the anchor as the step asks."""
    own = {name: chain.c[f"{name}_{anchor}"] for name in FIELDS}
    possible = [
        other.c.patient_key == chain.c.patient_key,
        (other.c.id != own["id"]) | (other.c.source != own["source"]),
    ]
    certain: list[_Condition] = []
    # What follows a stay counts from its end.
    forwards: tuple[_Bounds, _Bounds] = (own["early_end"], own["late_end"]), (other.c.early, other.c.late)
    backwards: tuple[_Bounds, _Bounds] = (other.c.early_end, other.c.late_end), (own["early"], own["late"])
    ways = {"after": [forwards], "before": [backwards], None: [forwards, backwards]}[step.side]
    for (first_early, first_late), (second_early, second_late) in ways:
        if step.side:
            possible.append(second_late >= first_early)
            if not (step.is_death and step.side == "after"):  # which comes last, however vague the rest
                certain.append(second_early > first_late)
        if step.days is not None:
            possible.append(day_of(second_early) - day_of(first_late) <= number(step.days))
            certain.append(day_of(second_late) - day_of(first_early) <= number(step.days))
    return sa.and_(*possible), sa.and_(sa.true(), *certain)


def day_of(seconds: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Shifted, since SQL divides a negative number towards zero."""
    return (seconds + number(NEVER)).op("/", precedence=8)(number(DAY))


def _with(chain: sa.Subquery, anchor: int, other: sa.CTE, step: Step, at: int) -> sa.Subquery:
    possible, certain = related(chain, anchor, other, step)
    sure = sa.case((certain, chain.c.certain), else_=number(0)).label("certain")
    added = (other.c[name].label(f"{name}_{at}") for name in FIELDS)
    return sa.select(*_but_certain(chain), sure, *added).join_from(chain, other, possible).subquery()


def _without(chain: sa.Subquery, anchor: int, other: sa.CTE, step: Step) -> sa.Subquery:
    """What may have happened leaves its absence only possible."""
    possible, certain = related(chain, anchor, other, step)
    sure = sa.case((sa.func.count(other.c.id) == 0, chain.c.certain), else_=number(0)).label("certain")
    never = sa.func.count(sa.case((certain, other.c.id))) == 0
    joined = sa.select(*_but_certain(chain), sure).outerjoin_from(chain, other, possible)
    return joined.group_by(*chain.c).having(never).subquery()


def _but_certain(chain: sa.Subquery) -> list[sa.ColumnElement[Any]]:
    return [column for column in chain.c if column.name != "certain"]


def _best(chain: sa.Subquery, *within: sa.ColumnElement[Any]) -> sa.Subquery:
    times = [column for column in chain.c if column.name.startswith("late_") and "end" not in column.name]
    ids = [column for column in chain.c if column.name.startswith(("source_", "id_"))]
    place = sa.func.row_number().over(
        partition_by=[chain.c.patient_key, *within], order_by=[chain.c.certain.desc(), *times, *ids]
    )
    ranked = sa.select(chain, place.label("place")).subquery()
    return sa.select(*(ranked.c[column.name] for column in chain.c)).where(ranked.c.place == 1).subquery()


def _of_the_person(query: Query, first: sa.CTE) -> list[_Condition]:
    age = sa.case((first.c.late < number(NEVER), first.c.late)) - epoch(patients.c.born)
    filters = [patients.c.sex == query.sex] if query.sex else []
    filters += [age >= number(query.min_age * _YEAR)] if query.min_age is not None else []
    return filters + ([age < number((query.max_age + 1) * _YEAR)] if query.max_age is not None else [])
