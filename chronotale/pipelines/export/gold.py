"""Signed-off notes, as they were signed, with a manifest of who signed what."""

import hashlib
import json
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.db.audit import Action, record
from chronotale.db.layers import SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import NotGold, not_gold, sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.export.annotations import document_of
from chronotale.pipelines.formats import Document, Format, write_documents
from chronotale.pipelines.formats.output import replacing
from chronotale.pipelines.formats.reading import MANIFEST
from chronotale.pipelines.notes.layers import some_of
from chronotale.pipelines.notes.timeline import tagged_notes


def export_gold(store: Store, to: Format, folder: Path) -> tuple[int, list[NotGold]]:
    """Returns the number of notes, and those that were left out though people had taken them up."""
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise ChronotaleError(f"{folder} is in use. Give --out a new or an empty folder.")
    stored = notes_by_key(
        store, [key for key, layers in signed_layers(store).items() if SHARED_LAYER in layers]
    )
    left_out = not_gold(store)
    if not stored:
        advice = "No note is signed off yet. Sign some off on the app's Annotate page."
        raise ChronotaleError("\n".join([advice, *left_out_in_words(left_out)]))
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
        about: dict[str, object] = {"chronotale": version("chronotale"), "format": to, "notes": manifest}
        about["left_out"] = [each._asdict() for each in left_out]
        (part / MANIFEST).write_text(json.dumps(about, indent=2) + "\n", "utf-8")
    return count, left_out


def export_zipped_gold(store: Store, file: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="chronotale-") as scratch:
        export_gold(store, Format.JSONL, folder := Path(scratch, "gold"))
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for each in sorted(folder.iterdir()):
                archive.write(each, each.name)


def left_out_in_words(left_out: Sequence[NotGold]) -> list[str]:
    """A line for each reason."""
    ids = defaultdict(list)
    for each in left_out:
        ids[each.why].append(each.id)
    return [f"Left out {some_of(each)}: {why}." for why, each in ids.items()]
