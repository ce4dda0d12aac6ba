"""Finds HL7 feeds, CDA documents and notes in PDF, Word, RTF or HTML among files, and plans their reading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from chronotale.pipelines.formats.notes import holds_notes, is_json_lines
from chronotale.pipelines.sources.documents.attachments import CDA, attachment_text
from chronotale.pipelines.sources.documents.cda.header import document_records
from chronotale.pipelines.sources.documents.cda.narrative import parse_cda
from chronotale.pipelines.sources.documents.entries import Entry, converted
from chronotale.pipelines.sources.documents.hl7.admissions import Admissions
from chronotale.pipelines.sources.documents.hl7.messages import FEED, messages_in
from chronotale.pipelines.sources.documents.hl7.records import message_records
from chronotale.pipelines.sources.documents.limits import MAX_DOCUMENT_BYTES, UnreadableError, check_size
from chronotale.pipelines.sources.documents.pdf import SCANNED_PAGE
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan, chunked

_TYPES = {
    ".pdf": "application/pdf",
    ".docx": "application/msword",
    ".doc": "application/msword",
    ".rtf": "text/rtf",
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "text/html",
}
_PICTURES = (".tif", ".tiff", ".png", ".jpg", ".jpeg")
_OF_FEEDS = (".hl7", ".er7", ".msg", ".dat", ".log", ".adt", ".oru", ".mdm")
_OF_CDA = (".xml", ".cda", ".ccd", ".ccda")
_PARTLY_SCANNED = "notes: some pages are scans with no text layer, and were not read"
_ENTRIES_A_CHUNK, _DOCUMENTS_A_CHUNK = 20_000, 100


class _Document(NamedTuple):
    file: str
    name: str  # for its note
    content: bytes
    content_type: str | None


def plan_feeds(files: Sequence[File], hints: Hints) -> Plan:
    taken = [
        file for file in files if (file.suffix in _OF_FEEDS or _is_text(file)) and FEED.match(file.head())
    ]
    passed_over: Counter[str] = Counter()
    admissions: Admissions = {}
    entries = (
        (str(file), entry)
        for file in taken
        for message in messages_in(file.lines())
        for entry in message_records(message, admissions, passed_over)
    )
    chunks = chunked(entries, _ENTRIES_A_CHUNK, lambda each: len(str(each[1].fields.get("text"))))
    return Plan(taken, chunks, _convert_entries, passed_over=passed_over)


def plan_cda(files: Sequence[File], hints: Hints) -> Plan:
    taken = [file for file in files if file.suffix in _OF_CDA and CDA.search(file.head())]
    return Plan(taken, _documents(taken), _convert_cda)


def plan_documents(files: Sequence[File], hints: Hints) -> Plan:
    """Each makes a patient of its own, as a text file does. Pictures are taken only to be named as scans."""
    taken = [
        file
        for file in files
        if (file.suffix in _TYPES or (_is_text(file) and file.head().startswith("{\\rtf")))
        and (len(files) == 1 or not file.is_paperwork)
    ]
    if all(file.suffix in _PICTURES for file in files):
        taken = list(files)
    return Plan(taken, _documents(taken), _convert_documents)


def _is_text(file: File) -> bool:
    return holds_notes(file.name.name) and not is_json_lines(file.name.name)


def _documents(files: Sequence[File]) -> Iterator[list[_Document]]:
    stems = Counter(file.name.with_suffix("") for file in files)

    def read(file: File) -> _Document:
        stem = file.name.with_suffix("")
        with file.opened() as stream:
            content = stream.read(MAX_DOCUMENT_BYTES + 1)
        name = str(stem if stems[stem] == 1 else file.name).encode(errors="replace").decode()
        return _Document(str(file), name, content, _TYPES.get(file.suffix))

    return chunked(map(read, files), _DOCUMENTS_A_CHUNK, lambda each: len(each.content))


def _convert_entries(entries: Iterable[tuple[str, Entry]]) -> ParsedChunk:
    parsed = converted(entries)
    parsed.warnings += Counter(
        {_PARTLY_SCANNED: int(parsed.batch.notes["text"].str.contains(SCANNED_PAGE).sum())}
    )
    return parsed


def _convert_cda(documents: Sequence[_Document]) -> ParsedChunk:
    def entries(document: _Document) -> list[Entry]:
        try:
            check_size(len(document.content))
            return list(document_records(parse_cda(document.content), document.name))
        except UnreadableError as error:
            return [Entry("notes", None, {}, str(error))]

    return _convert_entries((each.file, entry) for each in documents for entry in entries(each))


def _convert_documents(documents: Sequence[_Document]) -> ParsedChunk:
    def entry(document: _Document) -> Entry:
        try:
            text = attachment_text(document.content, document.content_type)
        except UnreadableError as error:
            return Entry("notes", None, {}, str(error))
        return Entry("notes", None, {"patient_id": document.name, "id": document.name, "text": text})

    return _convert_entries((each.file, entry(each)) for each in documents)
