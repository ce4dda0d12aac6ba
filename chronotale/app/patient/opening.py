"""Opens a stored patient. What was worked out is kept for as long as it holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from chronotale.app.patient.view import View
from chronotale.app.timeline.rows import KeyedNote, RowCache
from chronotale.core.errors import ChronotaleError
from chronotale.core.summary.verdicts import Verdict
from chronotale.core.timeline import known_on
from chronotale.db.jobs import last_ended
from chronotale.db.patient_search import patient_by_key, record_version
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.db.verdicts import verdicts_on
from chronotale.pipelines.notes.timeline import OpenRecord, TaggedNote

_PATIENTS_KEPT = 16


@dataclass(frozen=True)
class OpenPatient:
    key: int
    cut: datetime | None = None
    sensitive: bool = False

    def stored(self, store: Store) -> StoredPatient:
        if patient := patient_by_key(store, self.key):
            return patient
        raise ChronotaleError("There is no such patient in this database.")

    def note(self, store: Store, key: int) -> TaggedNote:
        if found := self._record(store)[0].notes(store, self.cut, only=key):
            return found[0]
        raise ChronotaleError("There is no such note, or it has a newer version.")

    def view(self, store: Store) -> View:
        record, version = self._record(store)
        notes, verdicts = record.notes(store, self.cut), verdicts_on(store, self.key)
        revisions = tuple(note.revision for note in notes)
        return _view(record, notes, version, revisions, verdicts, self.cut, self.sensitive)

    def _record(self, store: Store) -> tuple[OpenRecord, object]:
        version = self.key, last_ended(store, ["import", "extract", "demo"]), record_version(store, self.key)
        return _record(store, self.stored(store), version), version


@st.cache_resource(show_spinner=False, max_entries=_PATIENTS_KEPT)
def _record(_store: Store, _patient: StoredPatient, version: object) -> OpenRecord:
    return OpenRecord(_store, _patient)


@st.cache_resource(show_spinner=False, max_entries=_PATIENTS_KEPT)
def _row_cache(version: object, cut: datetime | None) -> RowCache:
    return RowCache()


@st.cache_resource(show_spinner=False, max_entries=2 * _PATIENTS_KEPT)
def _view(
    _record: OpenRecord,
    _notes: Sequence[TaggedNote],
    version: object,
    revisions: tuple[int, ...],
    verdicts: Sequence[Verdict],
    cut: datetime | None,
    sensitive: bool,
) -> View:
    return view_of(_record, _notes, verdicts, cut, sensitive, _row_cache(version, cut))


def view_of(
    record: OpenRecord,
    tagged: Sequence[TaggedNote],
    verdicts: Sequence[Verdict],
    cut: datetime | None = None,
    sensitive: bool = False,
    row_cache: RowCache | None = None,
) -> View:
    history, notes = record.history, [KeyedNote(n.stored.key, n.stored.note, n.tagging) for n in tagged]
    if cut:
        history, written = known_on(history, [(keyed.note, keyed.tagging) for keyed in notes], cut)
        ids = {note.id for note, _ in written}
        notes = [keyed for keyed in notes if keyed.note.id in ids]
    unread = sum(not note.extracted for note in tagged)
    undated = sum(not note.stored.note.dates.note_time for note in tagged) if cut else 0
    items = record.items(tagged, cut)
    summary = record.summary(tagged, items, verdicts, cut)
    return View(history, notes, items, summary, cut, sensitive, unread, undated, row_cache or RowCache())
