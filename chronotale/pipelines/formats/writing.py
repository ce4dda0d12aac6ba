"""Writes documents in any format: to one file, to standard output, or as a folder."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.common.format_names import Format
from chronotale.pipelines.formats import anafora, brat, i2b2, jsonl, timeml
from chronotale.pipelines.formats.documents import Document
from chronotale.pipelines.formats.output import text_output
from chronotale.pipelines.formats.reading import ABOUT_SUFFIX
from chronotale.pipelines.formats.remarks import about

# A null marks a file as no text, and readers drop a byte order mark, which would move every offset.
_NOT_IN_TEXT_FILE = re.compile("\0|^\ufeff")
_LONGEST_NAME = 120  # bytes, which leaves room for Anafora's suffixes
_UNSAFE = re.compile(
    r"[^\w .,()+=-]|^[. ]|[. ]$|\.(?=gz$)|^_(?=_MACOSX)|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).",
    re.IGNORECASE,
)


def write_documents(
    documents: Iterable[Document],
    to: Format,
    out: Path | None,
    *,
    with_text: bool = True,
    inputs: Collection[Path] = (),
) -> int:
    """Write to `out`, or else to standard output, and return how many were written.

    `with_text` is for JSON Lines; the other formats always have the text. No file of `inputs` is replaced.
    """
    kept = {file.resolve() for file in inputs}
    if out:
        _refuse_to_replace(out, kept)
    if to is Format.JSONL:
        count = 0
        with text_output(out) as stream:
            for document in documents:
                stream.write(jsonl.write(document, with_text=with_text))
                count += 1
        return count
    if out and (out.is_dir() or out.suffix.lower() not in (".xml", ".tml", ".ann")):
        return sum(1 for _ in _write_folder(documents, to, out, kept))
    first = list(islice(documents, 2))
    if len(first) > 1:
        raise ChronotaleError(
            f"The {to} format holds one note a file, and there are more. Give --out FOLDER."
        )
    for document in first:
        with text_output(out) as stream:
            stream.write(next(iter(_files(document, to, file_name(document.id)).values())))
    return len(first)


def file_name(note_id: str) -> str:
    """A name that is safe on every system, and the id itself where that is."""
    name = _UNSAFE.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), note_id)
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:12]
    return f"{name.encode()[: _LONGEST_NAME - 13].decode(errors='ignore')}~{digest}"


def _write_folder(
    documents: Iterable[Document], to: Format, folder: Path, kept: set[Path]
) -> Iterator[Document]:
    if folder.is_file():
        raise ChronotaleError(f"{folder} is a file, and the {to} format needs a folder. Give another --out.")
    uses: dict[str, int] = {}
    for document in documents:
        name = file_name(document.id)
        # Ids may repeat, or differ only in case, which some file systems ignore.
        uses[name.casefold()] = use = uses.get(name.casefold(), 0) + 1
        files = _files(document, to, name if use == 1 else f"{name}~{use}")
        if to is Format.BRAT and not (folder / "annotation.conf").exists():
            files["annotation.conf"] = brat.CONFIGURATION
        for relative_path in files:
            _refuse_to_replace(folder / relative_path, kept)
        for relative_path, content in files.items():
            with text_output(folder / relative_path) as stream:
                stream.write(content)
        yield document


def _files(document: Document, to: Format, name: str) -> dict[str, str]:
    """A document's files by their path in the folder, with the annotations first."""
    if to is Format.TIMEML:
        return {f"{name}.tml": timeml.write(document)}
    if to is Format.I2B2:
        return {f"{name}.xml": i2b2.write(document)}
    text = _NOT_IN_TEXT_FILE.sub(" ", document.text)
    if to is Format.BRAT:
        return {
            f"{name}.ann": brat.write(replace(document, text=text)),
            f"{name}.txt": text,
            name + ABOUT_SUFFIX: about(document, _NOT_IN_TEXT_FILE) + "\n",
        }
    schema, write = (
        ("TimeNorm", anafora.write_scate) if to is Format.SCATE else ("Temporal", anafora.write_thyme)
    )
    files = {f"{name}/{name}.{schema}.system.completed.xml": write(document, name), f"{name}/{name}": text}
    if document.dates.note_time:
        files[f"{name}/{name}.dct"] = f"{document.dates.note_time}\n"
    return files


def _refuse_to_replace(file: Path, kept: set[Path]) -> None:
    if file.resolve() in kept:
        raise ChronotaleError(f"{file} is part of the input, and would be replaced. Give another --out.")
