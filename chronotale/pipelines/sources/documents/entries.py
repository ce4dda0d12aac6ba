"""Records as fields of text, and the data types that HL7 v2 and CDA share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from chronotale.core.concepts.systems import LOCAL, URIS
from chronotale.core.records import Assertion, EventKind
from chronotale.db.loading.counts import Reject
from chronotale.pipelines.sources.fields import RowSource, parse_chunk
from chronotale.pipelines.sources.plans import ParsedChunk
from chronotale.pipelines.sources.sheets import ROW
from chronotale.pipelines.sources.value_parsing import ColumnFormat, range_ends

Fields = dict[str, str | bool | None]

_KINDS = {"patients": "patients", "visits": "encounters", "notes": "notes"}  # any other tally is of events
_FLAGS = ("withdrawn", "complete", "ended_in_death", "principal")
_TIMESTAMP = re.compile(r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:\.\d+)?([+-]\d{4})?")
_FORMAT = ColumnFormat(midnight_is_day=True)  # senders pad a bare date with zeros


class Entry(NamedTuple):
    tally: str  # what the report counts it as
    line: int | None
    fields: Fields
    fault: str | None = None


class Coding(NamedTuple):
    system: str | None
    code: str | None
    description: str | None


def best_coding(codings: Iterable[Coding], words: str | None = None) -> Fields:
    """The first of a system that we know, else the first, else the words alone."""
    codings = list(codings)
    words = next((each.description for each in codings if each.description), words)
    best = min(
        (each for each in codings if each.code), key=lambda each: each.system not in URIS, default=None
    )
    if not best:
        return {"system": LOCAL, "code": words, "description": words}
    return {"system": best.system, "code": best.code, "description": best.description or words}


def allergy(allergen: Fields, *, to_a_drug: bool) -> Fields:
    kind = EventKind.MEDICATION if to_a_drug or allergen["system"] == "RXNORM" else EventKind.PROBLEM
    return allergen | {"kind": kind, "assertion": Assertion.ALLERGY}


def iso_time(timestamp: str | None) -> str | None:
    """202403132340-0500 is 2024-03-13T23:40-0500. What is no timestamp stays, to be rejected as it stands."""
    if not (parts := _TIMESTAMP.fullmatch(timestamp or "")):
        return timestamp or None
    day, clock = ("-".join(filter(None, parts.groups()[:3])), ":".join(filter(None, parts.groups()[3:6])))
    return day + (clock and f"T{clock}") + (parts[7] if parts[7] and parts[5] else "")


def identity(*parts: str | bool | None) -> str:
    return "/".join(str(part or "") for part in parts)


def converted(entries: Iterable[tuple[str, Entry]]) -> ParsedChunk:
    """Each entry comes with the name of its file."""
    faulty = ParsedChunk()
    groups: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
    for file, entry in entries:
        if entry.fault:
            faulty.read[entry.tally] += 1
            faulty.rejects.append(Reject(entry.tally, file, entry.line, entry.fault))
        else:
            groups[entry.tally].append((file, entry))
    return ParsedChunk.joined([faulty, *(_parsed(tally, group) for tally, group in groups.items())])


def _parsed(tally: str, group: list[tuple[str, Entry]]) -> ParsedChunk:
    """Rows are numbered by their place in the group here, and by file and line afterwards."""
    names = dict.fromkeys(name for _, entry in group for name in entry.fields)
    frame = pl.DataFrame([_column(name, (entry.fields for _, entry in group)) for name in names])
    frame = frame.with_columns(pl.int_range(len(group)).alias(ROW))
    if "range" in names:
        frame = frame.with_columns(**range_ends(pl.col("range")))
    parsed = parse_chunk(_KINDS.get(tally, "events"), frame, RowSource(tally, tally, usual=_FORMAT), frame)
    files = pl.Series([file.encode(errors="replace").decode() for file, _ in group], dtype=pl.String)
    lines = pl.Series([entry.line for _, entry in group], dtype=pl.Int64)
    parsed.batch = parsed.batch.map(
        lambda rows: rows.with_columns(file=files.gather(rows["row"]), row=lines.gather(rows["row"]))
    )
    parsed.rejects = [
        each._replace(file=files[each.row or 0], row=lines[each.row or 0]) for each in parsed.rejects
    ]
    return parsed


def _column(name: str, rows: Iterable[Mapping[str, object]]) -> pl.Series:
    cells = [row.get(name) for row in rows]
    if name in _FLAGS:
        return pl.Series(name, map(bool, cells), pl.Boolean)
    return pl.Series(name, (str(cell) if cell else None for cell in cells), pl.String)
