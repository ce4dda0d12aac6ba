"""Reads patients with their stays and coded events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from chronotale.core.errors import ChronotaleError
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
from chronotale.db.store import Store
from chronotale.db.tables.columns import moment_from
from chronotale.db.tables.records import coded_events, codes, encounters, patients, visible

_PATIENTS_A_QUERY = 200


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


def all_patients(store: Store, source: str | None = None) -> list[StoredPatient]:
    query = patients.select().where(visible(patients)).order_by(patients.c.key)
    if source is not None:
        query = query.where(patients.c.source == source)
    with store.reading() as connection:
        return [stored_patient(row) for row in connection.execute(query).mappings()]


def find_patient(store: Store, patient_id: str, source: str | None = None) -> StoredPatient:
    query = patients.select().where(visible(patients), patients.c.id == patient_id)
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
    query = encounters.select().where(visible(encounters), encounters.c.patient_key.in_(ids))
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
            )
        )
    return found


def _events(connection: sa.Connection, ids: dict[int, str]) -> dict[int, list[CodedEvent]]:
    query = coded_events.select().where(visible(coded_events), coded_events.c.patient_key.in_(ids))
    rows = connection.execute(query).mappings().all()
    used = {row[name] for row in rows for name in ("code_key", "group_key")} - {None}
    code = {
        key: Code(*rest) for key, *rest in connection.execute(codes.select().where(codes.c.key.in_(used)))
    }
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["time"] or datetime.min, row["key"])):
        found[row["patient_key"]].append(
            CodedEvent(
                patient_id=ids[row["patient_key"]],
                kind=EventKind(row["kind"]),
                code=code[row["code_key"]],
                group=code.get(row["group_key"]),
                time=moment_from(row, "time"),
                end=moment_from(row, "end"),
                assertion=Assertion(row["assertion"]),
                status=row["status"] and DrugStatus(row["status"]),
                **{name: row[name] for name in _PLAIN},
            )
        )
    return found


_PLAIN = ("known", "encounter_id", "billing", "principal", "value", "text", "unit", "low", "high")
