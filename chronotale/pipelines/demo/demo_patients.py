"""The demo's eight fictional patients, whose stays and codes agree with their notes.

Each is a TOML file in `assets/demo/patients`, which names its codes by the rows of `assets/demo/codes.csv`.
"""

import csv
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

from chronotale.core.intervals import Moment
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    Note,
    NoteDates,
    Patient,
    Record,
    Sex,
)

_FOLDER = files("chronotale") / "assets" / "demo"
_FOLLOWED_UNTIL = Moment.parse("2024-12-31").known

TomlTable = Mapping[str, Any]


def fictional_patients() -> Iterator[Record]:
    """Each patient, followed by their stays, coded events and notes."""
    with (_FOLDER / "codes.csv").open(encoding="utf-8") as rows:
        codes = {row["name"]: row for row in csv.DictReader(rows)}
    for file in sorted((_FOLDER / "patients").iterdir(), key=lambda file: file.name):
        spec = tomllib.loads(file.read_text(encoding="utf-8"))
        yield from _PatientFile(file.name.removesuffix(".toml"), spec, codes).records()


def _moment(text: str | None) -> Moment | None:
    return Moment.parse(text) if text else None


class _PatientFile:
    """One patient's file, read as records."""

    def __init__(self, patient_id: str, spec: TomlTable, codes: Mapping[str, Mapping[str, str]]) -> None:
        self.spec, self.codes = spec, codes
        died = _moment(spec.get("died"))
        self.patient = Patient(
            id=patient_id,
            name=spec["name"],
            sex=Sex(spec["sex"]),
            born=Moment.parse(spec["born"]),
            died=died,
            followed_until=died.known if died else _FOLLOWED_UNTIL,
            synthetic=True,
        )
        self.encounters: Sequence[Encounter] = [
            Encounter(
                patient_id=patient_id,
                id=f"{patient_id}-visit-{number}",
                kind=EncounterKind(visit.get("kind", EncounterKind.OUTPATIENT)),
                start=Moment.parse(visit["start"]),
                end=Moment.parse(visit.get("end", visit["start"])),
                ended_in_death=died is not None and _moment(visit.get("end")) == died,
            )
            for number, visit in enumerate(spec["visits"], 1)
        ]

    def records(self) -> Iterator[Record]:
        yield self.patient
        yield from self.encounters
        for encounter, visit in zip(self.encounters, self.spec["visits"], strict=True):
            yield from self._diagnoses(encounter, visit.get("diagnoses", ()))
            for name, value in visit.get("results", {}).items():
                yield self._event(EventKind.TEST, name, visit["start"], value=value)
        for row in self.spec.get("results", ()):
            yield self._event(EventKind.TEST, row["of"], row["time"], value=row["value"])
        for row in self.spec.get("procedures", ()):
            yield self._event(EventKind.PROCEDURE, row["of"], row["time"], end=_moment(row.get("end")))
        for row in self.spec.get("drugs", ()):
            order = {"end": _moment(row.get("end")), "text": row["dose"], "status": DrugStatus(row["status"])}
            yield self._event(EventKind.MEDICATION, row["of"], row["start"], **order)
        for row in self.spec.get("allergies", ()):
            substance = self._event(EventKind.OTHER, row["to"], row["recorded"], text=row["reaction"])
            yield replace(substance, assertion=Assertion.ALLERGY)
        for row in self.spec.get("code_status", ()):
            yield self._event(EventKind.OTHER, "code_status", row["time"], text=row["status"])
        for number, row in enumerate(self.spec["notes"], 1):
            yield self._note(number, row)

    def _diagnoses(self, encounter: Encounter, names: Sequence[str]) -> Iterator[CodedEvent]:
        """Billing codes, known once the stay is over. The first is the principal one."""
        for position, name in enumerate(names):
            event = self._event(EventKind.PROBLEM, name, str(encounter.start), billing=True)
            yield replace(
                event,
                known=(encounter.end or encounter.start).known,
                principal=position == 0 and event.assertion is Assertion.PRESENT,
            )

    def _event(self, kind: EventKind, name: str, when: str, **details: Any) -> CodedEvent:
        row, time = self.codes[name], Moment.parse(when)
        encounter = self._encounter_at(time)
        return CodedEvent(
            patient_id=self.patient.id,
            kind=kind,
            code=Code(row["system"], row["code"], row["description"]),
            time=time,
            known=time.known,
            encounter_id=encounter.id if encounter else None,
            assertion=Assertion(row["assertion"] or Assertion.PRESENT),
            unit=row["unit"] or None,
            low=float(row["low"]) if row["low"] else None,
            high=float(row["high"]) if row["high"] else None,
            **details,
        )

    def _note(self, number: int, row: TomlTable) -> Note:
        time = Moment.parse(row["time"])
        encounter = self._encounter_at(time)
        dates = NoteDates(note_time=time, born=self.patient.born)
        if encounter and encounter.kind is not EncounterKind.OUTPATIENT:
            # Only a note written on the day of discharge can know of it.
            last_day = encounter.end is not None and encounter.end.start.date() == time.start.date()
            dates = replace(dates, admitted=encounter.start, discharged=encounter.end if last_day else None)
        return Note(
            patient_id=self.patient.id,
            id=f"{self.patient.id}-note-{number}",
            text=row["text"],
            dates=dates,
            title=row["title"],
            encounter_id=encounter.id if encounter else None,
        )

    def _encounter_at(self, time: Moment) -> Encounter | None:
        day = time.start.date()
        for encounter in self.encounters:
            if encounter.start.start.date() <= day <= (encounter.end or encounter.start).start.date():
                return encounter
        return None
