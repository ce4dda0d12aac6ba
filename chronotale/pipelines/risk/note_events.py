"""The events in a patient's notes, as coded events that a risk model can read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.intervals import Moment, Precision
from chronotale.core.mentions import DrugChange, EventMention
from chronotale.core.records import Code, CodedEvent, History
from chronotale.core.risk.config import RiskConfig
from chronotale.db.notes import patient_notes
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes

NOTE_SYSTEM = "NOTE"


def model_input(store: Store, person: StoredPatient, history: History, config: RiskConfig) -> History:
    """The record as a model with this config reads it. Labels and prediction times never come from this."""
    if not config.notes:
        return history
    events = note_events(tagged_notes(store, patient_notes(store, person.key)))
    return replace(history, events=(*history.events, *events))


def note_events(notes: Sequence[TaggedNote]) -> Iterator[CodedEvent]:
    """Each is named by its concept, lies at its own date or else at its note's, and is known with its note.

    Notes repeat each other, so only the first to tell of a concept on some day gives an event. An undated
    mention of a concept that an earlier note has named gives none.
    """
    dated = [(written, note) for note in notes if (written := note.stored.note.dates.note_time)]
    told: dict[str, set[object]] = {}
    for written, note in sorted(dated, key=lambda pair: pair[0].known):
        for mention in sorted(note.tagging.events, key=lambda each: not (each.earliest and each.latest)):
            concept = concept_by_id(mention.concept) if mention.concept and _happened(mention) else None
            own = _time(mention)
            if not concept or (own and own > written.known):
                continue
            days = told.setdefault(concept.id, set())
            if (own.date() in days) if own else days:
                continue
            time = own or written.start
            days.add(time.date())
            yield CodedEvent(
                patient_id=note.stored.note.patient_id,
                kind=mention.kind,
                code=Code(NOTE_SYSTEM, concept.id, concept.name),
                time=Moment(time, Precision.SECOND),
                known=written.known,
            )


def _happened(mention: EventMention) -> bool:
    return mention.assertion.happened and mention.change not in (DrugChange.STOPPED, DrugChange.HELD)


def _time(mention: EventMention) -> datetime | None:
    return mention.earliest if mention.latest else None
