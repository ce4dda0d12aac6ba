"""Small records to summarise. The notes are model-written."""

from chronotale import tag
from chronotale.core.intervals import Moment
from chronotale.core.records import (
    Code,
    CodedEvent,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Note,
    NoteDates,
    Patient,
)
from chronotale.core.summary import Summariser
from chronotale.core.timeline import build_timeline

DAY = "2024-03-13"
at = Moment.parse


def tagged(day, text):
    note = Note(patient_id="p", id=f"note of {day}", text=text, dates=NoteDates(note_time=at(day)))
    return note, tag(text, note_time=day)


def coded(kind, system, code, description, day, end=None, **more):
    code, time = Code(system, code, description), at(day)
    return CodedEvent(
        patient_id="p",
        kind=EventKind(kind),
        code=code,
        time=time,
        known=time.known,
        end=end and at(end),
        **more,
    )


def order(name, day, status, end=None):
    return coded("medication", "NAME", name, name, day, end, status=status)


def stay(start, end, **more):
    return Encounter(
        patient_id="p", id=start, kind=EncounterKind.INPATIENT, start=at(start), end=at(end), **more
    )


def summary_of(*facts, known_on=None, verdicts=()):
    """Each fact is a coded event, a stay, a note's text, or its day and its text."""
    texts = [(DAY, each) if isinstance(each, str) else each for each in facts]
    notes = [tagged(*each) for each in texts if isinstance(each, tuple)]
    stays, events = (
        tuple(each for each in facts if isinstance(each, kind)) for kind in (Encounter, CodedEvent)
    )
    history, cut = History(Patient(id="p"), stays, events), known_on and at(known_on).known
    return Summariser(history, cut).summary(notes, build_timeline(history, notes, cut), verdicts)


def statuses(entries):
    """By the name of each entry's concept."""
    return {(each.concept.name if each.concept else each.label).lower(): str(each.status) for each in entries}
