"""Reads a patient's notes, timeline and summary from the database, with people's corrections applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial

from chronotale.core.corrections import corrected_dates
from chronotale.core.mentions import Tagging
from chronotale.core.records import History
from chronotale.core.summary import Summariser, Summary
from chronotale.core.summary.verdicts import Verdict
from chronotale.core.tagging import interpret
from chronotale.core.timeline import Item, Timeline
from chronotale.core.timeline.patient.as_of import TaggedNotes
from chronotale.core.times import Settings, parse, stated_dates
from chronotale.db.corrections import LoggedCorrection, corrections_of, in_force, revision_of
from chronotale.db.extractions import Extraction, extractions_of
from chronotale.db.layers import SHARED_LAYER
from chronotale.db.notes import StoredNote, note_versions
from chronotale.db.patients import StoredPatient, history
from chronotale.db.store import Store

_CUTS_KEPT = 3


@dataclass(frozen=True, slots=True)
class TaggedNote:
    stored: StoredNote  # with its dates as corrected, and its header's time if it came with none
    tagging: Tagging
    log: Sequence[LoggedCorrection]
    extracted: bool
    layer: str = SHARED_LAYER

    @property
    def revision(self) -> int:
        return revision_of(self.log)


@dataclass(frozen=True, slots=True)
class PatientTimeline:
    history: History
    notes: Sequence[TaggedNote]
    items: Sequence[Item]


class OpenRecord:
    """A patient who is read once. Asked again, it redoes only what new corrections have touched."""

    def __init__(self, store: Store, patient: StoredPatient) -> None:
        self.history = history(store, patient)
        self._versions = note_versions(store, patient.key)
        self._extractions = extractions_of(store, [stored.key for stored, _ in self._versions])
        self._tagged: dict[int, TaggedNote] = {}
        self._timeline = lru_cache(_CUTS_KEPT)(partial(Timeline, self.history))
        self._summariser = lru_cache(_CUTS_KEPT)(partial(Summariser, self.history))

    def notes(
        self, store: Store, as_known_on: datetime | None = None, only: int | None = None
    ) -> list[TaggedNote]:
        """Each in the version that stood on that day, whenever it was written. `only` is the key of one."""
        standing = [stored for stored in self._standing(as_known_on) if only in (None, stored.key)]
        logs, found = corrections_of(store, standing), []
        for stored in standing:
            log, note = logs.get(stored.key, []), self._tagged.get(stored.key)
            if note is None or note.log != log:
                note = self._tagged[stored.key] = _tagged(stored, self._extractions.get(stored.key), log)
            found.append(note)
        return found

    def items(self, notes: Sequence[TaggedNote], as_known_on: datetime | None = None) -> list[Item]:
        return self._timeline(as_known_on).items(self._read(notes, as_known_on))

    def summary(
        self,
        notes: Sequence[TaggedNote],
        items: Sequence[Item],
        verdicts: Sequence[Verdict],
        as_known_on: datetime | None = None,
    ) -> Summary:
        read = self._read([note for note in notes if note.extracted], as_known_on)
        return self._summariser(as_known_on).summary(read, items, verdicts)

    def _standing(self, time: datetime | None) -> list[StoredNote]:
        return [
            stored for stored, stood in self._versions if any(s.holds(time or datetime.max) for s in stood)
        ]

    def _read(self, notes: Sequence[TaggedNote], time: datetime | None) -> TaggedNotes:
        standing = {stored.key for stored in self._standing(time)}
        return [(note.stored.note, note.tagging) for note in notes if note.stored.key in standing]


def patient_timeline(
    store: Store, patient: StoredPatient, as_known_on: datetime | None = None
) -> PatientTimeline:
    """The items are cut at `as_known_on`, and the notes are in the versions that stood then."""
    record = OpenRecord(store, patient)
    notes = record.notes(store, as_known_on)
    return PatientTimeline(record.history, notes, record.items(notes, as_known_on))


def tagged_notes(store: Store, notes: Sequence[StoredNote], layer: str = SHARED_LAYER) -> list[TaggedNote]:
    extractions = extractions_of(store, [stored.key for stored in notes])
    logs = corrections_of(store, notes, layer)
    return [
        replace(_tagged(stored, extractions.get(stored.key), logs.get(stored.key, [])), layer=layer)
        for stored in notes
    ]


def _tagged(stored: StoredNote, extraction: Extraction | None, log: list[LoggedCorrection]) -> TaggedNote:
    if extraction is None:
        return TaggedNote(stored, Tagging(), log, extracted=False)
    tagging, note, corrections = extraction.tagging, stored.note, in_force(log)
    if corrections or not note.dates.note_time:
        settings = Settings.from_json(dict(extraction.settings))
        parsed, dates = parse(note.text, settings), corrected_dates(note.dates, corrections)
        if corrections:
            tagging = interpret(parsed, note.dates, extraction.reading, settings, corrections)
        dates = replace(dates, note_time=dates.note_time or stated_dates(parsed, dates).note_time)
        stored = replace(stored, note=replace(note, dates=dates))
    return TaggedNote(stored, tagging, log, extracted=True)
