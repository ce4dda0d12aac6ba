"""The first records of an upload, as they would stand on a chart."""

from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from chronotale.app.clinical_names import shortened
from chronotale.app.markup import table, tag
from chronotale.app.wording import moment, words
from chronotale.core.concepts.systems import LOCAL
from chronotale.core.intervals import Moment, Precision
from chronotale.db.loading.batches import RecordBatch
from chronotale.pipelines.common.format_names import SourceFormat

FORMATS: Mapping[str, str] = {
    SourceFormat.TABLE: "A table",
    SourceFormat.NOTES: "Notes",
    SourceFormat.DOCUMENTS: "Documents. Each becomes the note of a patient of its own",
    SourceFormat.HL7: "HL7 v2 messages",
    SourceFormat.CDA: "C-CDA",
    SourceFormat.FHIR: "FHIR",
    SourceFormat.OMOP: "OMOP",
    SourceFormat.MIMIC: "MIMIC-IV",
    SourceFormat.PIC: "PIC",
    SourceFormat.MEDS: "MEDS",
    SourceFormat.SYNTHEA: "Synthea",
}
_SHOWN = 5

_Row = Mapping[str, Any]
_Cell = Callable[[_Row], object]


def first_records(batch: RecordBatch) -> Iterator[Markup]:
    """Columns that are blank throughout are left out, and so are patients of whom only the id is known."""
    for kind, (title, described) in _LISTS.items():
        columns: dict[str, _Cell] = {"Patient": itemgetter("patient_id"), **described}
        rows = (tuple(cell(row) for cell in columns.values()) for row in getattr(batch, kind).to_dicts())
        if shown := [row for row in dict.fromkeys(rows) if any(row[1:])][:_SHOWN]:
            filled = [at for at in range(len(columns)) if any(row[at] for row in shown)]
            headings = [heading for at, heading in enumerate(columns) if at in filled]
            yield tag("h4", title)
            yield table(headings, ([row[at] for at in filled] for row in shown), "small")


def _when(name: str) -> _Cell:
    return lambda row: row[name] and moment(Moment(row[name], Precision(row[f"{name}_precision"])))


def _result(row: _Row) -> str:
    number = None if row["value"] is None else f"{row['value']:.15g}"
    parts = [number, row["unit"], row["text"]] if number else [row["text"], row["text"] and row["unit"]]
    return shortened(" ".join(filter(None, parts)), 60)


def _standing(row: _Row) -> str:
    if row.get("withdrawn"):
        return "Withdrawn"
    said = [row.get("assertion"), row.get("status")]
    return words(", ".join(each for each in said if each and each != "present"))


_LISTS: dict[str, tuple[str, dict[str, _Cell]]] = {
    "events": (
        "First events",
        {
            "When": _when("time"),
            "Kind": lambda row: row["kind"] and words(row["kind"]),
            "What": lambda row: shortened(row["description"] or "", 70),
            "Code": lambda row: (
                f"{row['system']} {row['code']}" if row["system"] not in (None, LOCAL) else None
            ),
            "Details": _result,
            "Until": _when("end"),
            "Stored as": _standing,
        },
    ),
    "notes": (
        "First notes",
        {
            "Written": _when("note_time"),
            "Title": lambda row: row["title"],
            "Text": lambda row: shortened(" ".join((row["text"] or "")[:1000].split()), 200),
            "Stored as": _standing,
        },
    ),
    "encounters": (
        "First visits",
        {
            "Kind": lambda row: row["kind"] and words(row["kind"]),
            "From": _when("start"),
            "Until": _when("end"),
            "Stored as": _standing,
        },
    ),
    "patients": (
        "First patients",
        {
            "Other id": lambda row: row["mrn"],
            "Name": lambda row: row["name"],
            "Sex": lambda row: row["sex"],
            "Born": _when("born"),
            "Died": _when("died"),
            "Merged into": lambda row: row["replaced_by"],
        },
    ),
}
