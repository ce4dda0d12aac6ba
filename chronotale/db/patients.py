"""Reads patients with their stays and coded events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import sqlalchemy as sa

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Patient,
    Sex,
)
from chronotale.db.notes import is_current
from chronotale.db.store import Store
from chronotale.db.tables.columns import moment_from
from chronotale.db.tables.records import (
    Seconds,
    coded_events,
    codes,
    encounters,
    from_seconds,
    notes,
    patients,
)

_PATIENTS_A_QUERY = 200
_KINDS = {kind.value: kind for kind in EventKind}
_ASSERTIONS = {assertion.value: assertion for assertion in Assertion}


@dataclass(frozen=True, slots=True)
class StoredPatient:
    key: int
    source: str
    patient: Patient


def stored_patient(row: sa.RowMapping) -> StoredPatient:
    patient = Patient(
        id=row["id"],
        name=row["name"],
        sex=row["sex"] and Sex(row["sex"]),
        born=moment_from(row, "born"),
        died=moment_from(row, "died"),
        followed_until=row["followed_until"],
        synthetic=row["synthetic"],
    )
    return StoredPatient(row["key"], row["source"], patient)


def record_counts(store: Store) -> dict[str, int]:
    """An intensive care stay within an admission is not counted beside it."""
    count = sa.select(sa.func.count())
    queries = {
        "patients": count.select_from(patients),
        "encounters": count.select_from(encounters).where(encounters.c.part_of.is_(None)),
        "coded_events": count.select_from(coded_events),
        "notes": count.select_from(notes).where(is_current),
    }
    with store.reading() as connection:
        return {name: connection.execute(query).scalar_one() for name, query in queries.items()}


def sources(store: Store) -> list[str]:
    with store.reading() as connection:
        return sorted(connection.scalars(sa.select(patients.c.source).distinct()))


def all_patients(store: Store, source: str | None = None) -> list[StoredPatient]:
    query = patients.select().order_by(patients.c.key)
    if source is not None:
        query = query.where(patients.c.source == source)
    with store.reading() as connection:
        return [stored_patient(row) for row in connection.execute(query).mappings()]


def find_patient(store: Store, patient_id: str, source: str | None = None) -> StoredPatient:
    query = patients.select().where(patients.c.id == patient_id)
    if source is not None:
        query = query.where(patients.c.source == source)
    with store.reading() as connection:
        found = [stored_patient(row) for row in connection.execute(query).mappings()]
    if not found:
        raise ChronotaleError(f"No patient has the id {patient_id!r}. Use the id that the source gave.")
    if len(found) > 1:
        sources = " and ".join(sorted(patient.source for patient in found))
        raise ChronotaleError(f"The id {patient_id!r} is in the sources {sources}. Name one with --source.")
    return found[0]


def history(store: Store, patient: StoredPatient) -> History:
    return next(histories(store, [patient]))


def histories(store: Store, people: Sequence[StoredPatient]) -> Iterator[History]:
    """A history for each patient, in the order given, read a few patients at a time."""
    for first in range(0, len(people), _PATIENTS_A_QUERY):
        batch = people[first : first + _PATIENTS_A_QUERY]
        ids = {person.key: person.patient.id for person in batch}
        with store.reading() as connection:
            stays, events = _encounters(connection, ids), _events(connection, ids)
        for person in batch:
            yield History(person.patient, tuple(stays[person.key]), tuple(events[person.key]))


def _encounters(connection: sa.Connection, ids: dict[int, str]) -> dict[int, list[Encounter]]:
    query = encounters.select().where(encounters.c.patient_key.in_(ids))
    found = defaultdict(list)
    for row in connection.execute(query.order_by(encounters.c.start, encounters.c.key)).mappings():
        start = moment_from(row, "start")
        assert start is not None
        found[row["patient_key"]].append(
            Encounter(
                patient_id=ids[row["patient_key"]],
                id=row["id"],
                kind=EncounterKind(row["kind"]),
                start=start,
                end=moment_from(row, "end"),
                description=row["description"],
                ended_in_death=row["ended_in_death"],
                part_of=row["part_of"],
            )
        )
    return found


def _events(connection: sa.Connection, ids: dict[int, str]) -> dict[int, list[CodedEvent]]:
    mine = coded_events.c.patient_key.in_(ids)
    used = sa.union(*(sa.select(key).where(mine) for key in coded_events.c["code_key", "group_key"]))
    named = codes.select().where(codes.c.key.in_(used))
    code = {key: Code(*wording) for key, *wording in connection.execute(named)}

    # Cohorts have millions of events, and many of them share a time.
    instant = cache(from_seconds)
    moment = cache(lambda seconds, precision: Moment(instant(seconds), Precision(precision)))
    columns = (sa.type_coerce(c, sa.BigInteger) if isinstance(c.type, Seconds) else c for c in coded_events.c)
    query = sa.select(*columns).where(mine)
    query = query.order_by(coded_events.c.patient_key, coded_events.c.time.nulls_first(), coded_events.c.key)
    found = defaultdict(list)
    for (
        _, patient, kind, code_key, group_key, time, precision, known, end, end_precision,
        encounter_id, assertion, billing, principal, status, value, text, unit, low, high,
    ) in connection.execute(query).all():  # fmt: skip
        found[patient].append(
            CodedEvent(
                patient_id=ids[patient],
                kind=_KINDS[kind],
                code=code[code_key],
                group=code.get(group_key),
                time=precision and moment(time, precision),
                known=None if known is None else instant(known),
                end=end_precision and moment(end, end_precision),
                encounter_id=encounter_id,
                assertion=_ASSERTIONS[assertion],
                billing=billing,
                principal=principal,
                status=status and DrugStatus(status),
                value=value,
                text=text,
                unit=unit,
                low=low,
                high=high,
            )
        )
    return found
