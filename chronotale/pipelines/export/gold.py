"""Signed-off notes, as they were signed, with a manifest of who signed what."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.db.audit import Action, record
from chronotale.db.corrections import SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.export.annotations import document_of
from chronotale.pipelines.formats import Document, Format, write_documents
from chronotale.pipelines.formats.output import replacing
from chronotale.pipelines.notes.timeline import tagged_notes


def export_gold(store: Store, to: Format, folder: Path) -> int:
    """Returns the number of notes."""
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise ChronotaleError(f"{folder} is in use. Give --out a new or an empty folder.")
    stored = notes_by_key(
        store, [key for key, layers in signed_layers(store).items() if SHARED_LAYER in layers]
    )
    if not stored:
        raise ChronotaleError("No note is signed off yet. Sign some off on the app's Annotate page.")
    record(store, Action.EXPORTED, {each.patient_key for each in stored}, "gold annotations")
    manifest = []

    def documents() -> Iterator[Document]:
        for each in stored:
            (note,) = tagged_notes(store, [each])
            for signed in sign_offs_of(store, each.key, SHARED_LAYER):
                manifest.append(
                    {
                        "id": each.note.id,
                        "patient_id": each.note.patient_id,
                        "version": each.version,
                        "text_sha256": hashlib.sha256(each.note.text.encode()).hexdigest(),
                        "signed_by": signed.who,
                        "signed_at": signed.at.isoformat(timespec="seconds") + "Z",
                        "corrected_by": sorted({logged.who for logged in note.log}),
                    }
                )
                yield document_of(store, note.stored, signed.tagging, scate=to is Format.SCATE)

    with replacing(folder) as part:
        part.mkdir()
        count = write_documents(documents(), to, part / ("gold.jsonl" if to is Format.JSONL else "gold"))
        about = {"chronotale": version("chronotale"), "format": to, "notes": manifest}
        (part / "manifest.json").write_text(json.dumps(about, indent=2) + "\n", "utf-8")
    return count
