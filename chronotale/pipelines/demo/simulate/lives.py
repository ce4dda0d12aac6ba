"""Samples patients' histories from the declared hazards, exactly, in continuous time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import (
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Note,
    NoteDates,
    Patient,
    Record,
    Sex,
)
from chronotale.pipelines.demo.simulate.hazards import (
    COURSE_DAYS,
    DAYS_A_YEAR,
    DEATH,
    DISCHARGE,
    HAZARDS,
    ONLY_IN_NOTES,
    OUTCOMES,
    SLEEP_APNEA,
    TESTS,
    Hazard,
    Past,
)

_FIRST_DAY = datetime(2008, 1, 1)
_LAST_DAY = datetime(2024, 12, 1)
_DAY = timedelta(days=1)
_YEARS_BEFORE_ENTRY = 8  # of exposure, for the conditions that a patient arrives with
_CHANCE_OF_A_TEST = 0.6
_CHANCE_OF_RECODING = 0.3  # of each chronic disease, at a check-up
# Causes only fade between events, and ageing raises no hazard by this much before the next check-up.
_HEADROOM = 1.15
_CHANCE_OF_A_NOTE = 0.06  # at a check-up with nothing to tell
_DIAGNOSED = (
    "Obstructive sleep apnea was diagnosed {when}.",
    "A sleep clinic confirmed obstructive sleep apnea {when}.",
    "Was found to have sleep apnea {when}, and sleeps poorly.",
)
_NOT_DIAGNOSED = (
    "Sleeps well. No sleep apnea.",
    "The patient's father has obstructive sleep apnea.",
    "Seen for a check-up. Had a headache last week.",
)
_KINDS = {"ICD10CM": EventKind.PROBLEM, "ICD10PCS": EventKind.PROCEDURE, "RXNORM": EventKind.MEDICATION}
_CHRONIC = [hazard.code for hazard in HAZARDS if hazard.chronic and not hazard.stay_days]


def simulated_patients(count: int = 2000, seed: int = 0, *, notes: bool = False) -> Iterator[Record]:
    """Each patient, followed by their stays and events. A larger count only adds patients.

    With `notes`, some check-ups have one, and there is a further cause of disease that only they record.
    """
    for number in range(1, count + 1):
        yield from _Life(f"sim-{number:04}", Random(f"{seed}/{number}"), notes).records()


def true_hazard(task: str, history: History, time: datetime) -> float:
    """The yearly rate at which the simulator was drawing the task's outcome at `time`."""
    assert history.patient.born
    born = history.patient.born.start
    past = Past(male=history.patient.sex is Sex.MALE)
    for event in history.events:
        if event.time and event.time.start <= time:
            past.last_day[event.code.code] = (event.time.start - born) / _DAY
            if event.value is not None:
                past.last_value[event.code.code] = event.value
    for stay in history.encounters:
        if stay.end and stay.end.start <= time:
            past.last_day[DISCHARGE.code] = (stay.end.start - born) / _DAY
    return sum(hazard.rate(past, (time - born) / _DAY) for hazard in OUTCOMES[task])


class _Life:
    """One patient's life. `day` is the clock, in days since birth."""

    def __init__(self, patient_id: str, random: Random, notes: bool) -> None:
        self.id = patient_id
        self.random = random
        entered = _FIRST_DAY + random.randrange(5 * 365) * _DAY
        self.day = float(round(random.uniform(35, 75) * DAYS_A_YEAR))
        self.born = entered - self.day * _DAY
        self.last_day = min((_LAST_DAY - self.born) / _DAY, self.day + random.uniform(7, 24) * DAYS_A_YEAR)
        self.past = Past(male=random.random() < 0.5)
        self.levels = [random.gauss(test.mean, test.between_patients) for test in TESTS]
        self.stays: list[Encounter] = []
        self.events: list[CodedEvent] = []
        self.hazards = (*HAZARDS, ONLY_IN_NOTES) if notes else HAZARDS
        self.notes: list[Note] = []
        self.noted = False  # whether a note has told of the sleep apnea

    def records(self) -> Iterator[Record]:
        self._arrive()
        died = self._live()
        yield Patient(
            id=self.id,
            sex=Sex.MALE if self.past.male else Sex.FEMALE,
            born=Moment(self.born, Precision.DAY),
            died=died,
            followed_until=self._now().start,
            synthetic=True,
        )
        yield from self.stays
        yield from self.events
        yield from self.notes

    def _arrive(self) -> None:
        for hazard in self.hazards:
            if hazard.chronic and not hazard.stay_days:
                exposure = hazard.rate(self.past, self.day) * _YEARS_BEFORE_ENTRY
                if self.random.random() > math.exp(-exposure):
                    self._befall(hazard)

    def _live(self) -> Moment | None:
        """Run to the end of follow-up. Returns the time of death, if that comes first."""
        while self.day < self.last_day:
            self._check_up()
            next_check_up = min(self.day + self.random.uniform(300, 500), self.last_day)
            while hazard := self._next_event(next_check_up):
                if hazard.code == DEATH:
                    return self._now()
                self._befall(hazard)
        return None

    def _next_event(self, until: float) -> Hazard | None:
        """Move the clock to the next event, or to `until`. Draws by Ogata's thinning."""
        ceiling = _HEADROOM * sum(hazard.rate(self.past, self.day) for hazard in self.hazards)
        while (day := self.day + self.random.expovariate(ceiling) * DAYS_A_YEAR) < until:
            self.day = day
            draw = self.random.uniform(0, ceiling)
            for hazard in self.hazards:
                draw -= hazard.rate(self.past, day)
                if draw < 0:
                    return hazard
        self.day = max(self.day, until)
        return None

    def _check_up(self) -> None:
        now = self._now()
        if self.hazards is not HAZARDS:
            self._write_note(now)
        for code in _CHRONIC:
            earlier = self.past.last_day.get(code.code, self.day) < self.day
            if earlier and self.random.random() < _CHANCE_OF_RECODING:
                self.events.append(replace(self._event(code), billing=True))
        for test, level in zip(TESTS, self.levels, strict=True):
            if self.random.random() < _CHANCE_OF_A_TEST:
                shift = sum(shift for code, shift in test.shifts.items() if code.code in self.past.last_day)
                value = round(self.random.gauss(level + shift, test.noise), 1)
                self.past.last_value[test.code.code] = value
                self.events.append(
                    CodedEvent(
                        patient_id=self.id,
                        kind=EventKind.TEST,
                        code=test.code,
                        time=now,
                        known=now.known,
                        value=value,
                        unit=test.unit,
                        low=test.low,
                        high=test.high,
                    )
                )

    def _write_note(self, now: Moment) -> None:
        began = self.past.last_day.get(SLEEP_APNEA.code)
        if began is not None and not self.noted:
            weeks, self.noted = round((self.day - began) / 7), True
            text = self.random.choice(_DIAGNOSED).format(
                when=f"{weeks} weeks ago" if weeks > 1 else "this week"
            )
        elif began is None and self.random.random() < _CHANCE_OF_A_NOTE:
            text = self.random.choice(_NOT_DIAGNOSED)
        else:
            return
        note_id = f"{self.id}-note-{len(self.notes) + 1}"
        self.notes.append(Note(patient_id=self.id, id=note_id, text=text, dates=NoteDates(note_time=now)))

    def _befall(self, hazard: Hazard) -> None:
        if hazard is ONLY_IN_NOTES:
            self.past.last_day[hazard.code.code] = self.day
            return
        given = [code for code, chance in hazard.treatments.items() if self.random.random() < chance]
        events = [self._event(code) for code in (hazard.code, *given)]
        self.events += self._in_hospital(events, hazard.stay_days) if hazard.stay_days else events

    def _in_hospital(self, events: list[CodedEvent], mean_days: float) -> Iterator[CodedEvent]:
        """Nothing else befalls a patient during a stay, and its diagnosis is billed at discharge."""
        admitted = self._now()
        self.day += 1 + min(self.random.expovariate(1 / (mean_days - 1)), 28)
        self.past.last_day[DISCHARGE.code] = self.day
        stay = Encounter(
            patient_id=self.id,
            id=f"{self.id}-{len(self.stays) + 1}",
            kind=EncounterKind.INPATIENT,
            start=admitted,
            end=self._now(),
        )
        self.stays.append(stay)
        for event in events:
            if event.kind is EventKind.PROBLEM:
                event = replace(event, known=self._now().known, billing=True, principal=True)
            yield replace(event, encounter_id=stay.id)

    def _event(self, code: Code) -> CodedEvent:
        self.past.last_day[code.code] = self.day
        now, kind, days = self._now(), _KINDS[code.system], COURSE_DAYS.get(code)
        return CodedEvent(
            patient_id=self.id,
            kind=kind,
            code=code,
            time=now,
            known=now.known,
            end=Moment(now.start + days * _DAY, now.precision) if days else None,
            status=DrugStatus.ACTIVE if kind is EventKind.MEDICATION and not days else None,
        )

    def _now(self) -> Moment:
        return Moment(self.born + timedelta(minutes=round(self.day * 1440)), Precision.MINUTE)
