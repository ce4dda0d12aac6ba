"""Reads patients with their stays and coded events."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import Any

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
    Provenance,
    Sex,
    Superseded,
)
from chronotale.core.versions import ALWAYS
from chronotale.db.notes import is_current
from chronotale.db.store import Store
from chronotale.db.tables.columns import Seconds, from_seconds, moment_from
from chronotale.db.tables.imports import spells
from chronotale.db.tables.models import predictions, risk_curves
from chronotale.db.tables.records import coded_events, codes, encounters, notes, patient_versions, patients
from chronotale.db.versions import files_by_key, spells_of, states_of

_PATIENTS_A_QUERY = 200
_EVENT_COLUMNS = (
    "key patient_key kind code_key group_key time time_precision known end end_precision encounter_id "
    "assertion billing principal status value text unit low high reason file_key row superseded"
)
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
        mrn=row["mrn"],
    )
    return StoredPatient(row["key"], row["source"], patient)


def record_counts(store: Store) -> dict[str, int]:
    """An intensive care stay within an admission is not counted beside it."""
    count = sa.select(sa.func.count())
    queries = {
        "patients": count.select_from(patients),
        "encounters": count.select_from(encounters).where(encounters.c.part_of.is_(None)),
        "coded_events": count.select_from(coded_events).where(~coded_events.c.superseded),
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
    """By their id or, if nobody has that id, by an alias: an MRN, or the id of a record that was merged."""
    query = patients.select() if source is None else patients.select().where(patients.c.source == source)
    merged = patients.c.key.in_(sa.select(patient_versions.c.patient_key).filter_by(id=patient_id))
    with store.reading() as connection:
        tries = (
            [stored_patient(row) for row in connection.execute(query.where(named)).mappings()]
            for named in (patients.c.id == patient_id, merged, patients.c.mrn == patient_id)
        )
        found = next(filter(None, tries), [])
    if not found:
        raise ChronotaleError(f"No patient has the id {patient_id!r}. Use the id that the source gave.")
    if len({patient.source for patient in found}) < len(found):
        raise ChronotaleError(
            f"Several patients have the MRN {patient_id!r}. Use the id that the source gave."
        )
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
        earlier: dict[int, list[Superseded]] = defaultdict(list)
        with store.reading() as connection:
            stays, events = _encounters(connection, ids, earlier), _events(connection, ids, earlier)
            _add_earlier_deaths(connection, batch, earlier)
        for person in batch:
            superseded = tuple(sorted(earlier[person.key], key=attrgetter("until")))
            yield History(person.patient, tuple(stays[person.key]), tuple(events[person.key]), superseded)


def unchanged_since_prediction(store: Store, model_key: int) -> set[int]:
    """The keys of the patients whom no import has changed since this model drew their curves."""
    drawn = sa.func.min(sa.func.coalesce(predictions.c.at, datetime.min))
    query = (
        sa.select(patients.c.key)
        .select_from(patients.join(risk_curves).join(predictions))
        .where(predictions.c.model_key == model_key, predictions.c.job_key.is_(None))
        .group_by(patients.c.key, patients.c.updated)
        .having(patients.c.updated.is_(None) | (patients.c.updated < drawn))
    )
    with store.reading() as connection:
        return set(connection.scalars(query))


def _add_earlier_deaths(
    connection: sa.Connection, people: Sequence[StoredPatient], earlier: dict[int, list[Superseded]]
) -> None:
    """Of a patient's own fields, only their death depends on what was known when."""
    by_identity = {(person.key, person.patient.id): person.patient for person in people}
    revised = sa.select(spells.c.patient_key).filter_by(kind="patients").distinct()
    keys = connection.scalars(revised.where(spells.c.patient_key.in_(person.key for person in people))).all()
    for identity, states in states_of(connection, "patients", keys).items():
        if (patient := by_identity.get(identity)) and len({each.values["died"] for each in states}) > 1:
            earlier[identity[0]] += [
                Superseded(replace(patient, died=moment_from(values, "died")), until)
                for values, until in states
                if until
            ]


def _encounters(
    connection: sa.Connection, ids: dict[int, str], earlier: dict[int, list[Superseded]]
) -> dict[int, list[Encounter]]:
    states = [
        state
        for own in states_of(connection, "encounters", ids).values()
        for state in own
        if state.values["start"]
    ]
    files = files_by_key(connection, (values["file_key"] for values, _ in states))
    found = defaultdict(list)
    for values, until in states:
        patient = values["patient_key"]
        stay = _encounter(ids[patient], values, files[values["file_key"]].provenance(values["row"]))
        if until:
            earlier[patient].append(Superseded(stay, until))
        else:
            found[patient].append(stay)
    for stays in found.values():
        stays.sort(key=lambda stay: (stay.start.start, stay.part_of is not None, stay.id))
    return found


def _encounter(patient_id: str, row: Mapping[str, Any], provenance: Provenance) -> Encounter:
    start = moment_from(row, "start")
    assert start is not None
    return Encounter(
        patient_id=patient_id,
        id=row["id"],
        kind=EncounterKind(row["kind"] or EncounterKind.OTHER),
        start=start,
        end=moment_from(row, "end"),
        description=row["description"],
        ended_in_death=bool(row["ended_in_death"]),
        part_of=row["part_of"],
        provenance=provenance,
    )


def _events(
    connection: sa.Connection, ids: dict[int, str], earlier: dict[int, list[Superseded]]
) -> dict[int, list[CodedEvent]]:
    mine = coded_events.c.patient_key.in_(ids)
    used = sa.union(*(sa.select(key).where(mine) for key in coded_events.c["code_key", "group_key"]))
    named = codes.select().where(codes.c.key.in_(used))
    code = {key: Code(*wording) for key, *wording in connection.execute(named)}
    files = files_by_key(
        connection, connection.scalars(sa.select(coded_events.c.file_key).where(mine).distinct())
    )
    stood = defaultdict(list)
    for key, spell in spells_of(connection, "events", ids):
        stood[key].append(spell)

    # Cohorts have millions of events, and many of them share a time.
    instant = cache(from_seconds)
    moment = cache(lambda seconds, precision: Moment(instant(seconds), Precision(precision)))
    columns = coded_events.c[*_EVENT_COLUMNS.split()]
    query = sa.select(
        *(sa.type_coerce(c, sa.BigInteger) if isinstance(c.type, Seconds) else c for c in columns)
    )
    query = query.order_by(coded_events.c.patient_key, coded_events.c.time.nulls_first(), coded_events.c.key)
    found = defaultdict(list)
    for (
        key, patient, kind, code_key, group_key, time, precision, known, end, end_precision, encounter_id,
        assertion, billing, principal, status, value, text, unit, low, high, reason, file, row, superseded,
    ) in connection.execute(query.where(mine)).all():  # fmt: skip
        for since, until in stood.get(key) or (() if superseded else (ALWAYS,)):
            event = CodedEvent(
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
                reason=reason,
                since=since,
                until=until,
                provenance=files[file].provenance(row),
            )
            if until is None:
                found[patient].append(event)
            elif since != until:
                earlier[patient].append(Superseded(event, until))
    return found
