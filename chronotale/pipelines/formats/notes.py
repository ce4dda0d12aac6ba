"""Plain notes: JSON Lines, a text file, or a folder of them.

Readers stream, and yield a note or a fault for each entry. Text is kept as given, line ends
included, so that offsets into it hold for the user's own copy.
"""

import errno
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePath
from typing import IO, Any, cast

from chronotale.core.dates import read_date
from chronotale.core.records import NoteDates
from chronotale.core.times import MAX_NOTE_BYTES
from chronotale.pipelines.formats.dates import read_dates
from chronotale.pipelines.formats.decoding import NOT_TEXT, decoded

MAX_LINE_LENGTH = 8 * MAX_NOTE_BYTES  # JSON may spend six characters on one, and has other keys
READ_ERRORS = (OSError, EOFError, zlib.error)

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".note")
_PATIENT_KEYS = ("patient_id", "subject_id", "patient", "person_id", "mrn")
_SURROGATE = re.compile("[\ud800-\udfff]")
NOT_UTF8 = "not UTF-8 text. Save it as UTF-8."
_TOO_LONG = f"longer than the limit of {MAX_NOTE_BYTES // 10**6} MB a note. Split it."


@dataclass(frozen=True, slots=True, kw_only=True)
class PlainNote:
    id: str
    text: str
    dates: NoteDates = field(default_factory=NoteDates)
    patient_id: str | None = None
    title: str | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    """An entry that cannot be read. The reason gives the cure, and quotes no note text."""

    file: str
    reason: str
    line: int | None = None

    def __str__(self) -> str:
        location = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{location}: {self.reason}"


def read_text_file(file: Path, root: Path, *, day_first: bool = False) -> PlainNote | Fault:
    """A text file's note, named by its path below `root`, and dated by a NAME.dct beside it."""
    try:
        with open_bytes(file) as stream:
            note = read_text(stream, str(file), note_id=id_of(file, root))
        return note if isinstance(note, Fault) else _dated(note, file, day_first)
    except READ_ERRORS as error:
        return unreadable(file, error)


def read_json_lines(
    stream: IO[bytes], name: str, *, day_first: bool = False
) -> Iterator[tuple[int | None, PlainNote | Fault]]:
    """Each line's number and note. `name` is for messages."""
    for entry in json_records(stream, name):
        if isinstance(entry, Fault):
            yield entry.line, entry
            continue
        line, record = entry
        try:
            yield line, note_of(record, day_first=day_first)
        except ValueError as error:
            yield line, Fault(name, str(error), line)


def read_text(stream: IO[bytes], name: str, *, note_id: str | None = None) -> PlainNote | Fault:
    """An open text file as one note, whose id is the file's name unless one is given."""
    content = stream.read(MAX_NOTE_BYTES + 1)
    if len(content) > MAX_NOTE_BYTES:
        return Fault(name, _TOO_LONG)
    try:
        text = decoded(content).rstrip("\0")
    except UnicodeError:
        return Fault(name, NOT_TEXT)
    if text.count("\0") * 4 > len(text):  # UTF-16 without its mark
        return Fault(name, NOT_TEXT)
    if len(text.encode()) > MAX_NOTE_BYTES:
        return Fault(name, _TOO_LONG)
    return PlainNote(id=note_id or _stem(PurePath(name).name), text=text)


def json_records(stream: IO[bytes], name: str) -> Iterator[tuple[int, dict[str, Any]] | Fault]:
    """Each line's number and object. JSON is always Unicode, so a line in a code page is a fault."""
    encoding = json.detect_encoding(cast(io.BufferedReader, stream).peek(4)[:4])
    lines = io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "replace")
    started = False
    try:
        for number in count(1):
            line = lines.readline(MAX_LINE_LENGTH)
            if not line:
                return
            if len(line) == MAX_LINE_LENGTH and not line.endswith("\n"):
                yield Fault(name, _TOO_LONG, number)
                while line and not line.endswith("\n"):
                    line = lines.readline(MAX_LINE_LENGTH)
            elif line := line.strip().lstrip("\ufeff"):  # files that were joined keep their byte order marks
                if not started and (reason := _not_json_lines(line)):
                    yield Fault(name, reason)
                    return
                started = True
                try:
                    yield number, _record(line)
                except ValueError as error:
                    yield Fault(name, str(error), number)
    finally:
        if not lines.closed:
            lines.detach()  # the stream is the caller's to close


def note_of(record: Mapping[str, Any], *, day_first: bool = False) -> PlainNote:
    """The note in one JSON object, whose other keys are ignored."""
    note_id, text = _label(record.get("id")), record.get("text")
    if note_id is None:
        raise ValueError('no "id". Give each note an "id" and its "text".')
    if not isinstance(text, str):
        raise ValueError('no "text". Give each note an "id" and its "text" as a string.')
    text = _SURROGATE.sub("\ufffd", text)  # half of a cut emoji, which no file or database can hold
    check_length(text)
    return PlainNote(
        id=note_id,
        text=text,
        dates=read_dates(record, day_first=day_first),
        patient_id=next(filter(None, (_label(record.get(key)) for key in _PATIENT_KEYS)), None),
        title=_label(record.get("title")),
    )


def check_length(text: str) -> None:
    if len(text.encode()) > MAX_NOTE_BYTES:
        raise ValueError(_TOO_LONG)


def is_json_lines(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_JSON_SUFFIXES)


def holds_notes(name: str) -> bool:
    """Whether a file in a folder is taken for notes. A number, as in APW19980213.1310, is no suffix."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    return suffix in _JSON_SUFFIXES + _TEXT_SUFFIXES or not re.fullmatch(r"\.\d?[a-z][a-z\d]*~?", suffix)


def files_below(path: Path) -> list[Path]:
    """The file itself, or a folder's files in order, without those that systems hide in it."""
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
    )


def id_of(file: PurePath, root: PurePath) -> str:
    """A text file's id: its path below the folder, less the suffix. Anafora's ID/ID is just ID."""
    if file == root or file.name == file.parent.name:
        return _stem(file.name)
    return _stem(file.relative_to(root).as_posix())


def open_bytes(file: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(file)) if file.suffix.lower() == ".gz" else file.open("rb")


def unreadable(file: Path, error: Exception) -> Fault:
    return Fault(str(file), f"{getattr(error, 'strerror', None) or error}. Check the file and try again.")


def _stem(name: str) -> str:
    name = _SURROGATE.sub("\ufffd", name).removesuffix(".gz")
    return name.rpartition(".")[0] if name.lower().endswith(_TEXT_SUFFIXES) else name


def _dated(note: PlainNote, file: Path, day_first: bool) -> PlainNote | Fault:
    creation_time = file.with_name(_stem(file.name) + ".dct")
    if not creation_time.is_file():
        return note
    try:
        note_time = read_date(decoded(creation_time.read_bytes()), day_first=day_first)
    except ValueError as error:
        return Fault(str(creation_time), str(error))
    return replace(note, dates=NoteDates(note_time=note_time))


def _not_json_lines(first_line: str) -> str | None:
    """Why a whole file is refused, rather than each of its lines."""
    if "\0" in first_line:
        return NOT_UTF8
    if first_line == "{" or re.match(r"\[\s*(\{|$)", first_line):
        return (
            "JSON, but not JSON Lines. Put each note's object on a line of its own, with no list around them."
        )
    return None


def _record(line: str) -> dict[str, Any]:
    if _SURROGATE.search(line):
        raise ValueError(NOT_UTF8)
    try:
        record = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower().removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"not JSON ({cause}). Put one whole object on each line.") from None
    except RecursionError:
        raise ValueError("nested too deeply. Leave out the keys that are not the note's.") from None
    if not isinstance(record, dict):
        raise ValueError('not an object. Write each note as {"id": ..., "text": ...}.')
    return record


def _label(value: object) -> str | None:
    """An id or a title as text. Data frames write the id 7 as 7.0 in a column that has gaps."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        return None
    return _SURROGATE.sub("\ufffd", str(value))
