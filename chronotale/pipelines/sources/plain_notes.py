"""Notes as JSON Lines or text files. A note with no patient id makes a patient of its own."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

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
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan, chunked

_TABLE = "notes"
_UNDATED = "notes: there is no note_time, so phrases such as “yesterday” may get no date"
_NOTES_A_CHUNK = 1000

_Entry = tuple[str, int | None, PlainNote | Fault]  # with its file and line


def plan(files: Sequence[File], hints: Hints) -> Plan:
    taken = [
        file for file in files if holds_notes(file.name.name) and (len(files) == 1 or not file.is_paperwork)
    ]
    dates = {file.plain_name.with_suffix(""): file for file in files if file.suffix == ".dct"}
    day_first = bool(hints.day_first)

    def entries() -> Iterator[_Entry]:
        for file in taken:
            with file.opened() as stream:
                if is_json_lines(file.name.name):
                    for line, entry in read_json_lines(stream, str(file), day_first=day_first):
                        yield str(file), line, entry
                    continue
                note = read_text(stream, str(file), note_id=id_of(file.name, PurePosixPath()))
            written = dates.get(file.plain_name) or dates.get(file.plain_name.with_suffix(""))
            yield str(file), None, _dated(_unless_empty(note, file), written, day_first)

    return Plan(
        [*taken, *dates.values()] if taken else [], chunked(entries(), _NOTES_A_CHUNK, _size), _convert
    )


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


def _size(entry: _Entry) -> int:
    return len(entry[2].text) if isinstance(entry[2], PlainNote) else 0


def _convert(chunk: Sequence[_Entry]) -> ParsedChunk:
    notes, patients, places, rejects = [], [], [], []
    for file, line, entry in chunk:
        if isinstance(entry, Fault):
            rejects.append(Reject(_TABLE, entry.file, entry.line, entry.reason))
            continue
        note_id, patient_id = (_storable(each).strip() for each in (entry.id, entry.patient_id or entry.id))
        if max(len(note_id.encode()), len(patient_id.encode())) > MAX_ID_LENGTH:
            content = json.dumps({"id": entry.id, "text": entry.text})
            rejects.append(Reject(_TABLE, file, line, f"its id is over {MAX_ID_LENGTH} bytes long", content))
            continue
        title = entry.title and _storable(entry.title)
        notes.append(
            Note(
                patient_id=patient_id, id=note_id, text=_storable(entry.text), dates=entry.dates, title=title
            )
        )
        patients.append(Patient(id=patient_id, born=entry.dates.born))
        places.append((file.encode(errors="replace").decode(), line))
    batch = RecordBatch.joined([RecordBatch.of_records(notes, _TABLE), RecordBatch.of_records(patients)])
    located = pl.DataFrame(places, {"file": pl.String, "row": pl.Int64}, orient="row")
    batch = replace(
        batch, notes=batch.notes.with_columns(located), patients=batch.patients.with_columns(located)
    )
    undated = sum(not note.dates.note_time for note in notes)
    return ParsedChunk(batch, Counter({_TABLE: len(chunk)}), rejects, +Counter({_UNDATED: undated}))


def _storable(text: str) -> str:
    """PostgreSQL cannot hold a NUL. Its stand-in is as long, so offsets hold."""
    return text.replace("\0", "\ufffd")
