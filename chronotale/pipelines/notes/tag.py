"""Tags notes in files, with no database."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.progress import Progress, silent
from chronotale.core.tagging import Tagger
from chronotale.pipelines.formats import Document, Format, write_documents
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.formats.documents import tagged, with_scate
from chronotale.pipelines.formats.notes import Fault, files_below
from chronotale.pipelines.formats.reading import Reader

STANDARD_INPUT = Path("-")

_BATCH_CHARACTERS = 100_000  # enough to fill the encoder's batches, and few enough for output to flow
_FILES_NAMED = 3


@dataclass(slots=True)
class TagCounts:
    notes: int = 0
    faults: int = 0


def tag_files(
    path: Path,
    load_tagger: Callable[[], Tagger],
    *,
    to: Format = Format.JSONL,
    out: Path | None = None,
    note_time: str | None = None,
    day_first: bool = False,
    warn: Callable[[str], None],
    progress: Progress = silent,
) -> TagCounts:
    """Tag the notes at `path`. `warn` hears of each that cannot be, and the rest go on.

    `note_time` is for notes that give none. The tagger is loaded only once there is a note for it.
    """
    default_time = option_date("--note-time", note_time, day_first=day_first)
    counts, unread = TagCounts(), list[Path]()
    files = [] if path == STANDARD_INPUT else _inputs(path, out)
    reader = Reader(path, day_first=day_first, with_annotations=False, unread=unread.append)

    def sound(entries: Iterable[Document | Fault]) -> Iterator[Document]:
        for entry in entries:
            if isinstance(entry, Fault):
                counts.faults += 1
                warn(str(entry))
            else:
                yield entry

    def counted(documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            yield document
            counts.notes += 1
            progress("Tagging", counts.notes, None)

    entries = reader.stream(sys.stdin.buffer) if path == STANDARD_INPUT else reader.entries(files)
    notes = (_dated(note, default_time) for note in sound(entries))
    if first := next(notes, None):
        found = tag_documents(chain([first], notes), load_tagger(), scate=to is Format.SCATE)
        write_documents(counted(sound(found)), to, out, with_text=False, inputs=files)
    if unread:
        names = ", ".join(str(file.relative_to(path)) for file in unread[:_FILES_NAMED])
        more = f" and {len(unread) - _FILES_NAMED} more" if unread[_FILES_NAMED:] else ""
        warn(f"Not read as notes: {names}{more}. To tag one as text, name it by itself.")
    if not first and not counts.faults:
        raise ChronotaleError(f"{path} holds no notes. Give a text file, a folder of them, or JSON Lines.")
    return counts


def tag_documents(
    notes: Iterable[Document], tagger: Tagger, *, scate: bool = False
) -> Iterator[Document | Fault]:
    """Each note with what the tagger finds in it, in order. Annotations that it came with are ignored."""
    for batch in _batches(notes):
        results = tagger.read_each([(note.text, note.dates) for note in batch])
        for note, result in zip(batch, results, strict=True):
            if isinstance(result, str):
                yield Fault(f"note {note.id}", result)
            else:
                document = tagged(note, result[1])
                yield with_scate(document, tagger.settings) if scate else document


def _batches(notes: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for note in notes:
        batch.append(note)
        size += len(note.text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _inputs(path: Path, out: Path | None) -> list[Path]:
    """An earlier run's output, in a folder within the input, is no input."""
    files = files_below(path)
    if out and out.is_dir() and path.resolve() in out.resolve().parents:
        return [file for file in files if out.resolve() not in file.resolve().parents]
    return files


def _dated(note: Document, note_time: Moment | None) -> Document:
    if note.dates.note_time or not note_time:
        return note
    return replace(note, dates=replace(note.dates, note_time=note_time))
