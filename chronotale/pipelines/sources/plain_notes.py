"""Notes as JSON Lines or text files. A note with no patient id makes a patient of its own."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from chronotale.core.dates import read_date
from chronotale.core.records import Note, NoteDates, Patient
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import Reject
from chronotale.pipelines.formats.notes import (
    Fault,
    PlainNote,
    holds_notes,
    id_of,
    is_json_lines,
    read_json_lines,
    read_text,
)
from chronotale.pipelines.sources.fields import MAX_ID_LENGTH
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan

_TABLE = "notes"
_UNDATED = "notes: there is no note_time, so phrases such as “yesterday” may get no date"
_NOTES_A_CHUNK = 1000
_CHARACTERS_A_CHUNK = 10**7


def plan(files: Sequence[File], hints: Hints) -> Plan:
    taken = [
        file for file in files if holds_notes(file.name.name) and (len(files) == 1 or not file.is_paperwork)
    ]
    dates = {file.plain_name.with_suffix(""): file for file in files if file.suffix == ".dct"}
    day_first = bool(hints.day_first)

    def entries() -> Iterator[PlainNote | Fault]:
        for file in taken:
            with file.opened() as stream:
                if is_json_lines(file.name.name):
                    yield from read_json_lines(stream, str(file), day_first=day_first)
                    continue
                note = read_text(stream, str(file), note_id=id_of(file.name, PurePosixPath()))
            written = dates.get(file.plain_name) or dates.get(file.plain_name.with_suffix(""))
            yield _dated(_unless_empty(note, file), written, day_first)

    return Plan([*taken, *dates.values()] if taken else [], _chunks(entries()), _convert)


def _unless_empty(note: PlainNote | Fault, file: File) -> PlainNote | Fault:
    is_empty = isinstance(note, PlainNote) and not note.text.strip()
    return Fault(str(file), "it is empty. Give a file with a note in it.") if is_empty else note


def _dated(note: PlainNote | Fault, written: File | None, day_first: bool) -> PlainNote | Fault:
    if isinstance(note, Fault) or not written:
        return note
    try:
        return replace(note, dates=NoteDates(note_time=read_date(written.head(), day_first=day_first)))
    except ValueError as error:
        return Fault(str(written), str(error))


def _chunks(entries: Iterator[PlainNote | Fault]) -> Iterator[list[PlainNote | Fault]]:
    chunk: list[PlainNote | Fault] = []
    size = 0
    for entry in entries:
        chunk.append(entry)
        size += len(entry.text) if isinstance(entry, PlainNote) else 0
        if len(chunk) == _NOTES_A_CHUNK or size > _CHARACTERS_A_CHUNK:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _convert(chunk: Sequence[PlainNote | Fault]) -> ParsedChunk:
    notes, patients, rejects = [], [], []
    for entry in chunk:
        if isinstance(entry, Fault):
            rejects.append(Reject(_TABLE, entry.file, entry.line, entry.reason))
            continue
        note_id, patient_id = (_storable(each).strip() for each in (entry.id, entry.patient_id or entry.id))
        if max(len(note_id.encode()), len(patient_id.encode())) > MAX_ID_LENGTH:
            content = json.dumps({"id": entry.id, "text": entry.text})
            rejects.append(
                Reject(_TABLE, _TABLE, None, f"its id is over {MAX_ID_LENGTH} bytes long", content)
            )
            continue
        title = entry.title and _storable(entry.title)
        notes.append(
            Note(
                patient_id=patient_id, id=note_id, text=_storable(entry.text), dates=entry.dates, title=title
            )
        )
        patients.append(Patient(id=patient_id, born=entry.dates.born))
    batch = RecordBatch.joined([RecordBatch.of_records(notes, _TABLE), RecordBatch.of_records(patients)])
    undated = sum(not note.dates.note_time for note in notes)
    return ParsedChunk(batch, Counter({_TABLE: len(chunk)}), rejects, +Counter({_UNDATED: undated}))


def _storable(text: str) -> str:
    """PostgreSQL cannot hold a NUL. Its stand-in is as long, so offsets hold."""
    return text.replace("\0", "\ufffd")
