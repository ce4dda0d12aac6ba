"""Stored notes with their times and events, as people have corrected them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Tagging
from chronotale.core.progress import Progress, silent
from chronotale.core.times import Settings
from chronotale.db.audit import Action, record
from chronotale.db.corrections import in_force
from chronotale.db.extractions import extractions_of
from chronotale.db.notes import StoredNote, patient_notes
from chronotale.db.patients import StoredPatient, find_patient
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import id_in_two_sources, patients_of
from chronotale.pipelines.formats import Document, Format, write_documents
from chronotale.pipelines.formats.documents import tagged, with_scate
from chronotale.pipelines.formats.notes import PlainNote
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes


def export_annotations(
    store: Store,
    to: Format,
    out: Path | None,
    *,
    patient_id: str | None = None,
    source: str | None = None,
    corrected_only: bool = False,
    warn: Callable[[str], None],
    progress: Progress = silent,
) -> int:
    """Returns the number of notes written."""
    people = (
        [find_patient(store, patient_id, source)]
        if patient_id
        else patients_of(store, [source] if source else [])
    )
    unread = 0

    def documents() -> Iterator[Document]:
        nonlocal unread
        for note in _notes(store, people, progress):
            unread += not note.extracted
            if note.extracted and (in_force(note.log) or not corrected_only):
                yield document_of(store, note.stored, note.tagging, scate=to is Format.SCATE)

    found = documents()
    first = next(found, None)
    if first is None:
        cure = "Run `chronotale extract` first." if unread or not corrected_only else "Leave out --corrected."
        raise ChronotaleError(f"There are no such notes with annotations in {store.name}. {cure}")
    count = write_documents(chain([first], found), to, out)
    if unread:
        warn(f"Notes left out, for they have not been read yet: {unread:,}. Run `chronotale extract`.")
    return count


def _notes(store: Store, people: Sequence[StoredPatient], progress: Progress) -> Iterator[TaggedNote]:
    writers: dict[str, StoredPatient] = {}
    for done, person in enumerate(people, 1):
        if notes := patient_notes(store, person.key):
            if (other := writers.setdefault(person.patient.id, person)) is not person:
                raise ChronotaleError(f"Cannot export, for {id_in_two_sources(other, person)}")
            record(store, Action.EXPORTED, [person.key], "annotations")
            yield from tagged_notes(store, notes)
        progress("Writing patients", done, len(people))


def document_of(store: Store, stored: StoredNote, tagging: Tagging, *, scate: bool) -> Document:
    key, note = stored.key, stored.note
    plain = PlainNote(
        id=note.id, text=note.text, dates=note.dates, patient_id=note.patient_id, title=note.title
    )
    document = tagged(plain, tagging)
    if not scate:
        return document
    return with_scate(document, Settings.from_json(dict(extractions_of(store, [key])[key].settings)))
