"""A patient's notes as people should see them: the machine's output with corrections laid over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from chronotale.core.mentions import Tagging
from chronotale.core.records import History
from chronotale.core.tagging import interpret
from chronotale.core.timeline import Item, build_timeline
from chronotale.core.times import Settings, parse
from chronotale.db.corrections import LoggedCorrection, corrections_of
from chronotale.db.extractions import Extraction, extractions_of
from chronotale.db.notes import StoredNote, patient_notes
from chronotale.db.patients import StoredPatient, history
from chronotale.db.store import Store


@dataclass(frozen=True, slots=True)
class TaggedNote:
    stored: StoredNote
    tagging: Tagging
    log: Sequence[LoggedCorrection]
    extracted: bool

    @property
    def revision(self) -> int:
        """What a new correction gives as `seen`."""
        return self.log[-1].key if self.log else 0


@dataclass(frozen=True, slots=True)
class PatientTimeline:
    history: History
    notes: Sequence[TaggedNote]
    items: Sequence[Item]


def patient_timeline(
    store: Store, patient: StoredPatient, as_known_on: datetime | None = None
) -> PatientTimeline:
    """Only the items are cut at `as_known_on`."""
    record = history(store, patient)
    notes = tagged_notes(store, patient_notes(store, patient.key))
    items = build_timeline(record, [(note.stored.note, note.tagging) for note in notes], as_known_on)
    return PatientTimeline(record, notes, items)


def tagged_notes(store: Store, notes: Sequence[StoredNote]) -> list[TaggedNote]:
    extractions = extractions_of(store, [stored.key for stored in notes])
    logs = corrections_of(store, notes)
    return [_tagged(stored, extractions.get(stored.key), logs.get(stored.key, [])) for stored in notes]


def _tagged(stored: StoredNote, extraction: Extraction | None, log: list[LoggedCorrection]) -> TaggedNote:
    if extraction is None:
        return TaggedNote(stored, Tagging(), log, extracted=False)
    tagging = extraction.tagging
    if log:
        settings = Settings.from_json(dict(extraction.settings))
        corrections = [logged.correction for logged in log]
        note = parse(stored.note.text, settings)
        tagging = interpret(note, stored.note.dates, extraction.reading, settings, corrections)
    return TaggedNote(stored, tagging, log, extracted=True)
