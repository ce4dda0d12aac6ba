"""Splits FHIR resources into chunks, and converts each chunk to records and rejected rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from chronotale.db.loading.counts import Reject
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import TARGET, BundleEntry, is_fhir, linked_entries
from chronotale.pipelines.sources.fhir.extensions import FLAGS
from chronotale.pipelines.sources.fhir.notes import with_notes_sorted_out
from chronotale.pipelines.sources.fhir.resources import is_read, records_of
from chronotale.pipelines.sources.fhir.values import UnusableError
from chronotale.pipelines.sources.fields import RowSource, parse_chunk
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.sheets import FAULT, ROW

_RESOURCES_A_CHUNK = 5000
_LINKED_ONLY = ("Medication", "Binary")
_FLAGS = (*FLAGS, "withdrawn", "corrects", "complete", "counter")
_MISSHAPEN = (AttributeError, TypeError, KeyError, IndexError, ValueError, RecursionError)


def plan(files: Sequence[File], hints: Hints) -> Plan:
    taken = [file for file in files if is_fhir(file)]
    passed_over: Counter[str] = Counter()

    def chunks() -> Iterator[list[BundleEntry]]:
        chunk: list[BundleEntry] = []
        for entry in linked_entries(taken):
            if entry.fault or _is_read(entry):
                chunk.append(entry)
            elif entry.type not in _LINKED_ONLY:
                passed_over[f"{entry.type} resources"] += 1
            if len(chunk) == _RESOURCES_A_CHUNK:
                yield chunk
                chunk = []
        yield chunk

    return Plan(taken, chunks(), _convert, complete=with_notes_sorted_out, passed_over=passed_over)


def _is_read(entry: BundleEntry) -> bool:
    try:
        return is_read(entry.resource)
    except _MISSHAPEN:
        return entry.type not in _LINKED_ONLY  # to be rejected


def _convert(entries: Sequence[BundleEntry]) -> ParsedChunk:
    """A resource counts by its first record. Rows are numbered by entry here, and by file afterwards."""
    rejected = ParsedChunk()
    groups: dict[tuple[str, str, bool], list[dict[str, Any]]] = defaultdict(list)
    for number, entry in enumerate(entries):
        fault = entry.fault
        try:
            records = [] if fault else records_of(entry.resource)
        except UnusableError as error:
            records, fault = [], str(error)
        except _MISSHAPEN:
            records, fault = [], f"it is not shaped as FHIR R4 shapes a {entry.type}"
        if fault:
            rejected.read[entry.type] += 1
            rejected.rejects.append(_reject(entry, fault))
        for position, (kind, fields) in enumerate(records):
            groups[entry.type, kind, position == 0].append(fields | {ROW: number})
    parsed_chunks = [rejected]
    refused: set[int | None] = set()
    for (table, kind, counted), rows in sorted(groups.items(), key=lambda group: not group[0][2]):
        frame = _frame(rows).filter(~pl.col(ROW).is_in(list(refused)))
        parsed = parse_chunk(kind, frame, RowSource(table, table), frame if counted else None)
        refused.update(each.row for each in parsed.rejects)
        parsed.rejects = [_reject(entries[each.row or 0], each.reason) for each in parsed.rejects]
        parsed.batch = parsed.batch.map(lambda records: _with_locations(records, entries))
        parsed_chunks.append(parsed)
    return ParsedChunk.joined(parsed_chunks)


def _reject(entry: BundleEntry, reason: str) -> Reject:
    return Reject(
        entry.type,
        entry.file,
        entry.row,
        reason,
        json.dumps(_as_written(entry.written)) if entry.written else None,
    )


def _as_written(resource: Json) -> Json:
    """Without what its references point at, which may be a whole attachment."""

    def unlinked(node: Json) -> Json:
        return {key: value for key, value in node.items() if key != TARGET}

    written: Json = json.loads(json.dumps(resource), object_hook=unlinked)
    return written


def _with_locations(frame: pl.DataFrame, entries: Sequence[BundleEntry]) -> pl.DataFrame:
    if frame.is_empty():
        return frame
    own = [entries[number] for number in frame["row"]]
    return frame.with_columns(file=pl.Series([e.file for e in own]), row=pl.Series([e.row for e in own]))


def _frame(rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    def column(name: str) -> pl.Series:
        cells = [row.get(name) for row in rows]
        if name == ROW:
            return pl.Series(name, cells, pl.Int64)
        if name in _FLAGS:
            return pl.Series(name, map(bool, cells), pl.Boolean)
        # JSON can spell half of a surrogate pair, which no database can hold.
        texts = (None if cell is None else str(cell).encode(errors="replace").decode() for cell in cells)
        return pl.Series(name, texts, pl.String)

    return pl.DataFrame([column(name) for name in {FAULT: None} | {n: None for row in rows for n in row}])
