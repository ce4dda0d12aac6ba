"""A query's counts, and its matches with their evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from chronotale.core.cohorts import Query
from chronotale.core.mentions import Span
from chronotale.core.records import Assertion, Code, CodedEvent, EventKind
from chronotale.db.cohorts.matching import matches
from chronotale.db.cohorts.occurrences import NEVER, Source
from chronotale.db.cohorts.subjects import Subject, subject_of
from chronotale.db.patients import StoredPatient, stored_patient
from chronotale.db.store import Store
from chronotale.db.tables.columns import from_seconds
from chronotale.db.tables.noted import noted_events
from chronotale.db.tables.records import coded_events, codes, encounters, notes, patients

_AT_ONCE = 500  # matches


class Count(NamedTuple):
    """Of patients, after one step."""

    certain: int
    possible: int
    meaning: str


@dataclass(frozen=True)
class Occurrence:
    label: str
    earliest: datetime | None
    latest: datetime | None  # exclusive
    coded: CodedEvent | None = None
    note_key: int | None = None
    span: Span | None = None
    text: str = ""  # of that note


@dataclass(frozen=True)
class Match:
    patient: StoredPatient
    is_certain: bool
    steps: Sequence[Occurrence | None]  # None for one that is absent


def subjects_of(connection: sa.Connection, query: Query) -> list[Subject]:
    return [subject_of(connection, step) for step in query.steps]


def counts(store: Store, query: Query) -> list[Count]:
    with store.reading() as connection:
        subjects, found = subjects_of(connection, query), []
        for at, subject in enumerate(subjects):
            best = matches(query.up_to(at + 1), subjects)
            certain, total = connection.execute(sa.select(sa.func.sum(best.c.certain), sa.func.count())).one()
            found.append(Count(int(certain or 0), total - int(certain or 0), subject.meaning))
    return found


def found_by(store: Store, query: Query, *, skip: int = 0, limit: int | None = None) -> Iterator[Match]:
    """The certain ones first."""
    with store.reading() as connection:
        best = matches(query, subjects_of(connection, query))
        chosen = sa.select(patients, best).join(best, best.c.patient_key == patients.c.key)
        chosen = chosen.order_by(best.c.certain.desc(), patients.c.key).offset(skip).limit(limit)
        for rows in connection.execute(chosen).mappings().partitions(_AT_ONCE):
            steps = [
                [None] * len(rows) if step.absent else _evidence(connection, rows, at)
                for at, step in enumerate(query.steps)
            ]
            for row, *own in zip(rows, *steps, strict=True):
                yield Match(stored_patient(row), bool(row["certain"]), own)


def _evidence(connection: sa.Connection, rows: Sequence[sa.RowMapping], at: int) -> list[Occurrence]:
    tables: dict[Source, sa.Select[Any]] = {
        Source.CODE: sa.select(
            *coded_events.c["key", "kind", "assertion", "value", "unit"],
            *codes.c["system", "code", "description"],
        ).join(codes, codes.c.key == coded_events.c.code_key),
        Source.STAY: sa.select(*encounters.c["key", "kind", "description"]),
        Source.DEATH: sa.select(patients.c.key),
        Source.NOTE: sa.select(noted_events, notes.c.text).join(
            notes, notes.c.key == noted_events.c.note_key
        ),
    }
    facts: dict[tuple[int, int], sa.Row[Any]] = {}
    for source, query in tables.items():
        if keys := [row[f"id_{at}"] for row in rows if row[f"source_{at}"] == source]:
            facts |= {
                (source, fact.key): fact
                for fact in connection.execute(query.where(query.selected_columns.key.in_(keys)))
            }
    return [_occurrence(row, at, facts[row[f"source_{at}"], row[f"id_{at}"]]) for row in rows]


def _occurrence(row: sa.RowMapping, at: int, fact: sa.Row[Any]) -> Occurrence:
    early, late = row[f"early_{at}"], row[f"late_{at}"]
    bounds = (
        None if early == -NEVER else from_seconds(early),
        None if late == NEVER else from_seconds(late + 1),
    )
    if row[f"source_{at}"] == Source.DEATH:
        return Occurrence("Death", *bounds)
    if row[f"source_{at}"] == Source.STAY:
        return Occurrence(fact.description or f"{fact.kind.replace('_', ' ')} stay", *bounds)
    result = "" if fact.value is None else f" {fact.value:g} {fact.unit or ''}".rstrip()
    if row[f"source_{at}"] == Source.NOTE:
        return Occurrence(
            fact.label + result, *bounds, None, fact.note_key, Span(fact.start, fact.end), fact.text
        )
    code, kind, assertion = (
        Code(fact.system, fact.code, fact.description),
        EventKind(fact.kind),
        Assertion(fact.assertion),
    )
    event = CodedEvent(
        patient_id=row["id"], kind=kind, code=code, time=None, known=None, assertion=assertion, unit=fact.unit
    )
    return Occurrence((fact.description or fact.code) + result, *bounds, event)
