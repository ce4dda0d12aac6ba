"""Splits FHIR resources into chunks, and converts each chunk to records and rejected rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from chronotale.db.loading.counts import Reject
from chronotale.pipelines.sources.fhir.entries import BundleEntry, is_fhir, linked_entries
from chronotale.pipelines.sources.fhir.resources import READERS
from chronotale.pipelines.sources.fhir.values import UnusableError
from chronotale.pipelines.sources.fields import RowSource, parse_chunk
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.sheets import FAULT, ROW

_RESOURCES_A_CHUNK = 5000
_LINKED_ONLY = ("Medication", "Binary")
_FLAGS = ("synthetic", "principal", "withdrawn", "ended_in_death")
_MISSHAPEN = (AttributeError, TypeError, KeyError, IndexError, ValueError)
_IN_ERROR = "it was entered in error, and withdraws any earlier copy"


def plan(files: Sequence[File], hints: Hints) -> Plan:
    taken = [file for file in files if is_fhir(file)]
    passed_over: Counter[str] = Counter()

    def chunks() -> Iterator[list[BundleEntry]]:
        chunk: list[BundleEntry] = []
        for entry in linked_entries(taken):
            if entry.fault or entry.type in READERS:
                chunk.append(entry)
            elif entry.type not in _LINKED_ONLY:
                passed_over[f"{entry.type} resources"] += 1
            if len(chunk) == _RESOURCES_A_CHUNK:
                yield chunk
                chunk = []
        yield chunk

    return Plan(taken, chunks(), _convert, passed_over=passed_over)


def _convert(entries: Sequence[BundleEntry]) -> ParsedChunk:
    """A resource counts by its first record. Rows are numbered by entry here, and by file afterwards."""
    rejected = ParsedChunk()
    groups: dict[tuple[str, str, bool], list[dict[str, Any]]] = defaultdict(list)
    for number, entry in enumerate(entries):
        fault = entry.fault
        try:
            records = [] if fault else list(READERS[entry.type](entry.resource))
        except UnusableError as error:
            records, fault = [], str(error)
        except _MISSHAPEN:
            records, fault = [], f"it is not shaped as FHIR R4 shapes a {entry.type}"
        if records and records[0][1].get("withdrawn"):
            fault = _IN_ERROR
        if fault:
            rejected.read[entry.type] += 1
            rejected.rejects.append(_reject(entry, fault))
        for position, (kind, fields) in enumerate(records):
            groups[entry.type, kind, position == 0 and not fault].append(fields | {ROW: number})
    parsed_chunks = [rejected]
    for (table, kind, counted), rows in groups.items():
        frame = _frame(rows)
        parsed = parse_chunk(kind, frame, RowSource(table, table), frame if counted else None)
        parsed.rejects = [_reject(entries[each.row or 0], each.reason) for each in parsed.rejects]
        parsed.batch = parsed.batch.map(lambda records: _with_locations(records, entries))
        parsed_chunks.append(parsed)
    return ParsedChunk.joined(parsed_chunks)


def _reject(entry: BundleEntry, reason: str) -> Reject:
    return Reject(
        entry.type, entry.file, entry.row, reason, json.dumps(entry.resource) if entry.resource else None
    )


def _with_locations(frame: pl.DataFrame, entries: Sequence[BundleEntry]) -> pl.DataFrame:
    if "row" not in frame or frame.is_empty():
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
