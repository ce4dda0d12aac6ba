"""One patient's timeline as CSV, JSON or a FHIR bundle."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields
from datetime import datetime
from pathlib import Path
from typing import TextIO

from chronotale.core.records import Code, CodedEvent, Encounter, Patient
from chronotale.core.timeline import Item, NoteSource
from chronotale.core.timeline.patient.as_of import known_on
from chronotale.db.audit import Action, record
from chronotale.db.patients import find_patient
from chronotale.db.store import Store
from chronotale.pipelines.common.format_names import TimelineFormat
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.export.fhir import bundle
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.formats.output import as_text, text_output
from chronotale.pipelines.notes.timeline import patient_timeline

_ITEM_COLUMNS = (
    "when",
    "kind",
    "label",
    "assertion",
    "basis",
    "status",
    "change",
    "timing",
    "earliest",
    "latest",
    "sensitive",
)
_RESULT_COLUMNS = ("value", "unit", "low", "high", "text")


def export_timeline(
    store: Store,
    patient_id: str,
    to: TimelineFormat | None,
    out: Path | None,
    *,
    source: str | None = None,
    as_known_on: str | None = None,
    warn: Callable[[str], None],
) -> int:
    """Returns the number of items. With no format, the file's suffix chooses between JSON and CSV."""
    to = to or (TimelineFormat.JSON if out and out.suffix.lower() == ".json" else TimelineFormat.CSV)
    moment = option_date("--as-known-on", as_known_on)
    cut = moment.known if moment else None
    person = find_patient(store, patient_id, source)
    record(store, Action.EXPORTED, [person.key], "timeline")
    timeline = patient_timeline(store, person, cut)
    patient = (known_on(timeline.history, [], cut)[0] if cut else timeline.history).patient
    if unread := sum(not note.extracted for note in timeline.notes):
        warn(f"Notes left out, for they have not been read yet: {unread:,}. Run `chronotale extract`.")
    # Without a byte order mark, Excel reads a CSV in the system's old code page.
    with text_output(out, "utf-8-sig" if to is TimelineFormat.CSV else "utf-8") as stream:
        if to is TimelineFormat.CSV:
            _write_csv(stream, patient, timeline.items)
        else:
            if to is TimelineFormat.FHIR:
                content = bundle(person.source, patient, timeline.items)
            else:
                content = _timeline_record(person.source, patient, timeline.items, cut)
            stream.write(json.dumps(content, ensure_ascii=False, indent=1, default=_plain) + "\n")
    return len(timeline.items)


def _timeline_record(source: str, patient: Patient, items: Sequence[Item], cut: datetime | None) -> Json:
    person = {
        name: getattr(patient, name) for name in ("id", "name", "sex", "born", "died", "synthetic", "mrn")
    }
    return {"patient": {"source": source, **person}, "as_known_on": cut, "items": list(map(_item, items))}


def _item(item: Item) -> Json:
    return {name: getattr(item, name) for name in _ITEM_COLUMNS} | {
        "offset": item.offset and asdict(item.offset),
        "conflict": [{"earliest": given.start, "latest": given.end} for given in item.conflict],
        "encounter": item.stay and _fields(item.stay),
        "coded": list(map(_fields, item.coded)),
        "notes": list(map(_note_source, item.sources)),
        "provenance": [each._asdict() for each in item.provenance],
    }


def _fields(record: CodedEvent | Encounter) -> Json:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    del values["patient_id"], values["provenance"]
    return {name: value for name, value in values.items() if value is not None}


def _note_source(source: NoteSource) -> Json:
    said = {name: getattr(source.mention, name) for name in ("start", "end", "text", "why", "corrected")}
    return {"id": source.note_id, "written": source.written, **said}


def _plain(value: object) -> object:
    if isinstance(value, Code):
        return asdict(value)
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)


def _write_csv(stream: TextIO, patient: Patient, items: Iterable[Item]) -> None:
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(
        ["patient_id", *_ITEM_COLUMNS, "codes", *_RESULT_COLUMNS, "notes", "why", "synthetic", "provenance"]
    )
    for item in items:
        result = item.coded[-1] if item.coded else None
        row = [
            patient.id,
            *(getattr(item, name) for name in _ITEM_COLUMNS),
            # With its system before it, a code such as 0389 or 1E10 is not taken for a number.
            _joined(f"{event.code.system} {event.code.code}" for event in item.coded),
            *(result and getattr(result, name) for name in _RESULT_COLUMNS),
            _joined(source.note_id for source in item.sources),
            _joined(source.mention.why for source in item.sources),
            patient.synthetic,
            _joined(map(str, item.provenance)),
        ]
        writer.writerow(map(_cell, row))


def _joined(parts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, parts)))


def _cell(value: object) -> str | float | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if value is None or isinstance(value, float) else as_text(str(_plain(value)))
