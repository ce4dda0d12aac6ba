"""Finds the documents in a file or a folder, whatever their format."""

import codecs
import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.formats import anafora, brat, i2b2, jsonl, notes, timeml, xmltext
from chronotale.pipelines.formats.decoding import NOT_TEXT, decoded
from chronotale.pipelines.formats.documents import Document, unannotated
from chronotale.pipelines.formats.notes import Fault, PlainNote
from chronotale.pipelines.formats.offsets import aligned
from chronotale.pipelines.formats.remarks import About

MAX_FILE_BYTES = 100_000_000  # of one note's annotations
MAX_ZIP_BYTES = 2 * 10**9
ABOUT_SUFFIX = ".about"
MANIFEST = "manifest.json"  # of exported gold

_STANDARD_INPUT = "standard input"
_XML_SUFFIXES = (".xml", ".tml")
_COMPANION_SUFFIXES = (".dct", ABOUT_SUFFIX, ".conf", ".extent", ".tlink")
_OTHER_FILES = {
    **dict.fromkeys(
        (".csv", ".tsv", ".xlsx", ".xls", ".parquet"),
        "a table. Load it with `chronotale import`, or save it as JSON Lines.",
    ),
    **dict.fromkeys(
        (".pdf", ".doc", ".docx", ".rtf", ".odt", ".hl7"),
        "a document. Load it with `chronotale import`, or save it as a .txt file.",
    ),
    **dict.fromkeys((".zip", ".tar", ".tgz"), "an archive. Unpack it, and give the folder."),
}


def read_corpus(
    path: Path, *, day_first: bool = False, needs_text: bool = True, exact: bool = False
) -> Iterator[Document]:
    """The annotated documents in a file, a folder or a zip. Any fault is raised, so none is read in part.

    Predictions may come without their text: pass `needs_text=False`, and such a text is empty. With `exact`,
    offsets that are still in doubt after repair are a fault too.
    """
    found = False
    with _unzipped(path) as root:
        for entry in Reader(root, day_first=day_first, needs_text=needs_text, exact=exact).entries():
            if isinstance(entry, Fault):
                raise ChronotaleError(str(entry).replace(str(root), str(path), 1))
            if (entry.times, entry.events, entry.scate) != (None, None, None):
                found = True
                yield entry
    if not found:
        raise ChronotaleError(
            f"{path} holds no annotations. Give JSON Lines, TimeML, i2b2 XML, Anafora or brat files."
        )


@contextmanager
def _unzipped(path: Path) -> Iterator[Path]:
    """A zipped folder reads as the folder does."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="chronotale-") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(each.file_size for each in archive.infolist()) > MAX_ZIP_BYTES:
                    raise ChronotaleError(
                        f"{path} unpacks to over {MAX_ZIP_BYTES // 10**9} GB. Unpack it, and give the folder."
                    )
                archive.extractall(scratch)
        except (zipfile.BadZipFile, RuntimeError, zlib.error, EOFError):
            raise ChronotaleError(
                f"{path} is damaged or has a password. Unpack it, and give the folder."
            ) from None
        yield Path(
            os.path.commonpath([file.parent for file in notes.files_below(Path(scratch))] or [Path(scratch)])
        )


@dataclass(frozen=True, slots=True)
class Reader:
    path: Path
    day_first: bool = False
    with_annotations: bool = True  # without them, only the notes are read, and no fault in a gold key matters
    needs_text: bool = True
    exact: bool = False
    unread: Callable[[Path], None] = lambda file: None

    def entries(self, files: list[Path] | None = None) -> Iterator[Document | Fault]:
        files = notes.files_below(self.path) if files is None else files
        annotated = _annotation_files(files)
        texts = set(annotated.values())
        chosen = {annotated[file]: file for file in sorted(annotated, key=_standing)}
        for file in files:
            if text := annotated.get(file):
                if chosen[text] == file and (entry := self._annotated(file, text)):
                    yield entry
                else:
                    self.unread(file)
            elif file not in texts and not _is_manifest(file):
                yield from self._notes(file)

    def stream(self, stream: IO[bytes]) -> Iterator[Document | Fault]:
        """Standard input, which is JSON Lines if it opens an object and else one note."""
        buffered = io.BufferedReader(cast(io.RawIOBase, stream))
        if buffered.peek().removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            yield from self._json_lines(buffered, _STANDARD_INPUT)
        else:
            note = notes.read_text(buffered, _STANDARD_INPUT, note_id="stdin")
            yield note if isinstance(note, Fault) else unannotated(note)

    def _json_lines(self, stream: IO[bytes], name: str) -> Iterator[Document | Fault]:
        for entry in notes.json_records(stream, name):
            if isinstance(entry, Fault):
                yield entry
                continue
            line, record = entry
            try:
                note = notes.note_of(
                    record if self.needs_text else {"text": ""} | record, day_first=self.day_first
                )
                document = jsonl.read(note, record) if self.with_annotations else unannotated(note)
                yield self._aligned(document)
            except ValueError as error:
                yield Fault(name, str(error), line)

    def _aligned(self, document: Document, slips: float = 0) -> Document:
        return (
            aligned(document, exact=self.exact, slips=slips) if document.text or self.needs_text else document
        )

    def _notes(self, file: Path) -> Iterator[Document | Fault]:
        if _is_anafora_text(file) or (notes.holds_notes(file.name) and not notes.is_json_lines(file.name)):
            yield self._text(file)
        elif notes.is_json_lines(file.name):
            try:
                with notes.open_bytes(file) as stream:
                    yield from self._json_lines(stream, str(file))
            except notes.READ_ERRORS as error:
                yield notes.unreadable(file, error)
        elif file == self.path:
            reason = _OTHER_FILES.get(file.suffix.lower())
            yield Fault(str(file), reason) if reason else self._text(file)
        elif file.suffix not in _COMPANION_SUFFIXES:
            self.unread(file)

    def _text(self, file: Path) -> Document | Fault:
        note = notes.read_text_file(file, self.path if self.path.is_dir() else file, day_first=self.day_first)
        return note if isinstance(note, Fault) else unannotated(note)

    def _annotated(self, file: Path, text: Path) -> Document | Fault | None:
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB a note. Split it.")
            document = self._brat(file, text) if file.suffix.lower() == ".ann" else self._xml(file, text)
            if isinstance(document, Document):
                document = document if self.with_annotations else unannotated(document)
                notes.check_length(document.text)
                is_xml = file.suffix.lower() in _XML_SUFFIXES  # of which only i2b2's quotes its text
                return self._aligned(document, i2b2.SLIPS if is_xml else 0)
            return document
        except UnicodeDecodeError:
            return Fault(str(file), NOT_TEXT)
        except ValueError as error:
            return Fault(str(file), str(error))
        except OSError as error:
            return notes.unreadable(file, error)

    def _brat(self, file: Path, text: Path) -> Document | Fault:
        note = self._standoff_text(file, text)
        if isinstance(note, Fault):
            return note
        document = brat.read(decoded(file.read_bytes()), note) if self.with_annotations else unannotated(note)
        about = file.with_suffix(ABOUT_SUFFIX)
        return About.read(about.read_text("utf-8-sig")).laid_over(document) if about.is_file() else document

    def _xml(self, file: Path, text: Path) -> Document | Fault | None:
        xml = xmltext.parse(file.read_bytes())
        name = file.stem if file == self.path else file.relative_to(self.path).with_suffix("").as_posix()
        if xml.root.tag == timeml.ROOT:
            return timeml.read(xml, name)
        if xml.root.tag == i2b2.ROOT:
            return i2b2.read(xml, name)
        if xml.root.tag == anafora.ROOT:
            note = self._standoff_text(file, text)
            return note if isinstance(note, Fault) else anafora.read(xml, note, file.name)
        if file == self.path:
            raise ValueError(
                "XML, but not TimeML, i2b2 or Anafora. Give one of those, or the note as plain text."
            )
        return None

    def _standoff_text(self, file: Path, text: Path) -> PlainNote | Fault:
        if text.is_file():
            return self._text(text)
        if self.needs_text:
            return Fault(str(file), f"its text is missing. Put it beside this file, as {text.name}.")
        return PlainNote(id=notes.id_of(text, self.path if self.path.is_dir() else text), text="")


def _annotation_files(files: list[Path]) -> dict[Path, Path]:
    """Each annotation file, with the file where its text is or would be."""
    texts = {}
    for file in files:
        if _is_anafora_text(file):
            continue
        if file.suffix.lower() == ".ann":
            texts[file] = file.with_suffix(".txt")
        elif file.suffix.lower() in _XML_SUFFIXES:
            parts = file.name.rsplit(".", 4)  # NAME.SCHEMA.ANNOTATOR.STATE.xml
            if len(parts) == 5 and parts[3] in ("completed", "inprogress"):
                texts[file] = file.with_name(parts[0])
            elif file.with_name(file.parent.name).is_file():
                texts[file] = file.with_name(file.parent.name)
            else:
                texts[file] = file.with_name(file.name + ".txt")  # the i2b2 corpus has such a copy
    return texts


def _is_manifest(file: Path) -> bool:
    if file.name != MANIFEST:
        return False
    with file.open("rb") as stream:
        return b'"chronotale":' in stream.read(40)


def _is_anafora_text(file: Path) -> bool:
    return file.name == file.parent.name


def _standing(file: Path) -> tuple[bool, ...]:
    """Which of a text's Anafora files is read: gold, then completed, then the one with the relations."""
    return tuple(word in file.name for word in (".gold.", ".completed.", "Relation"))
