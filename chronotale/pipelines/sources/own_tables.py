"""A user's own tables of events, notes, stays or patients, recognised by their headings."""

import hashlib
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files as resources

import polars as pl
from polars import col, lit

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import EncounterKind
from chronotale.pipelines.sources.declared import Records, converted, words
from chronotale.pipelines.sources.fields import AMOUNTS, Origin
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.habits import habits_of
from chronotale.pipelines.sources.plans import Hints, Piece, Plan
from chronotale.pipelines.sources.sheets import TABLE_SUFFIXES, Sheet, sheets_of, tidy
from chronotale.pipelines.sources.systems import KNOWN, LOCAL, system_named, systems_named

_WORDS = tomllib.loads((resources("chronotale") / "assets/lexicon/tables.toml").read_text("utf-8"))
HEADINGS: dict[str, list[str]] = {field: names.split() for field, names in _WORDS["headings"].items()}
HEADINGS["code"] += [
    name + end for name in KNOWN if name[:4] not in ("http", "urno", "9", "10") for end in ("", "code")
]

_DATES = ("time", "end", "known", "born", "died", "admitted", "discharged")
_STANDS_FOR = {  # a record's time, and the table's fields that may fill it
    "note_time": ["time"],
    "start": ["admitted", "time"],
    "time": ["time", "admitted"],
    "end": ["end", "discharged"],
    "known": ["known", "discharged"],
}
_PERSONAL = {"name", "first_name", "last_name", "sex", "born", "died"}


@dataclass(frozen=True)
class _Reading:
    records: Sequence[Records]
    origin: Origin


def plan(files: Sequence[File], hints: Hints, *, insist: bool = False) -> Plan:
    """A table that names no patient is left unread, unless it is all that the user gave."""
    if unknown := hints.columns.keys() - HEADINGS.keys():
        raise ChronotaleError(f"--column has no field {min(unknown)}. The fields are {', '.join(HEADINGS)}.")
    known = {name for names in HEADINGS.values() for name in names} | set(map(tidy, hints.columns.values()))
    made = Plan([], [], _convert)
    taken, readings, refusals = [], [], []
    for file in files:
        is_table = file.suffix in TABLE_SUFFIXES
        for sheet in sheets_of(file, known) if is_table or file.suffix == ".txt" or insist else []:
            columns = _columns(sheet, hints)
            if "patient_id" in columns if is_table or insist else {"patient_id", "time"} < columns.keys():
                taken.append(file)
                readings.append((sheet, _reading(sheet, file, columns, hints)))
            elif is_table or insist:
                refusals.append((file, sheet))
    headings = {name for _, sheet in refusals for name in sheet.columns}.union(
        *(s.columns for s, _ in readings)
    )
    if headings and (absent := [name for name in hints.columns.values() if tidy(name) not in headings]):
        raise ChronotaleError(f"No table has a column {absent[0]}. Check the heading in --column.")
    if refusals and not taken and (insist or all(file.suffix in TABLE_SUFFIXES for file in files)):
        raise _lacks(refusals[0][1], "patient_id", "the patient")
    made.passed_over.update(sheet.name for file, sheet in refusals if file in taken)
    made.files, made.chunks = taken, _chunks(readings)
    return made


def _chunks(readings: Sequence[tuple[Sheet, _Reading]]) -> Iterator[tuple[_Reading, pl.DataFrame]]:
    return ((reading, frame) for sheet, reading in readings for frame in sheet.frames())


def _convert(chunk: tuple[_Reading, pl.DataFrame]) -> Piece:
    reading, rows = chunk
    return converted(reading.records, rows, reading.origin, rows)


def _lacks(sheet: Sheet, field: str, what: str) -> ChronotaleError:
    if not sheet.columns:
        return ChronotaleError(f"{sheet.name} is empty. Give a table with a header and rows.")
    with_text = any(frame.height for frame in sheet.frames())  # which also finds a wrong encoding
    return ChronotaleError(
        f"{sheet.name} has no column for {what}{'' if with_text else ', and no rows'}.\n"
        f'Give the table a header, or name the column with --column "{field}=HEADING".'
    )


def _columns(sheet: Sheet, hints: Hints) -> dict[str, str]:
    """The column for each field. No column serves two."""
    columns = {field: tidy(name) for field, name in hints.columns.items() if tidy(name) in sheet.columns}
    for field, names in HEADINGS.items():
        free = [name for name in names if name in sheet.columns and name not in columns.values()]
        if free and field not in columns:
            columns[field] = free[0]
    if "patient_id" not in columns and "id" in columns and columns.keys() & _PERSONAL:
        columns["patient_id"] = columns.pop("id")
    if columns.get("name") == "name" and "code" in columns and "description" not in columns:
        columns["description"] = columns.pop("name")
    if "clock" in columns and "time" not in columns:
        columns["time"] = columns.pop("clock")
    return columns


def _reading(sheet: Sheet, file: File, columns: Mapping[str, str], hints: Hints) -> _Reading:
    times, amounts = ([columns[f] for f in fields if f in columns] for fields in (_DATES, sorted(AMOUNTS)))
    by_column = habits_of(sheet, times, amounts, hints)
    habits = {field: by_column[name] for field, name in columns.items() if name in by_column}
    for alias, fields in _STANDS_FOR.items():
        if given := [field for field in fields if field in columns]:
            habits[alias] = by_column[columns[given[0]]]
    table = sheet.name.replace(str(file), str(file.name), 1)
    return _Reading(_records(sheet, columns, hints), Origin(table, sheet.name, habits))


def _records(sheet: Sheet, columns: Mapping[str, str], hints: Hints) -> list[Records]:
    def cell(*fields: str) -> pl.Expr:
        return next((col(columns[field]) for field in fields if field in columns), lit(None, pl.String))

    def cells(*fields: str) -> dict[str, pl.Expr]:
        return {field: cell(field) for field in ("patient_id", *fields) if field in columns}

    time = (
        words(cell("time").str.strip_suffix(" 00:00:00"), _clock(cell("clock")))
        if "clock" in columns
        else cell("time")
    )
    name = pl.coalesce(cell("name"), words(cell("first_name"), cell("last_name")))
    patient = Records("patients", **cells("sex", "born", "died"), name=name)
    passing = [patient] if columns.keys() & _PERSONAL else []
    stay = Records(
        "encounters",
        **cells(),
        id=pl.coalesce(cell("encounter_id", "id"), cell("admitted", "time")),
        kind=_chosen(cell("kind"), "stays").fill_null(EncounterKind.INPATIENT.value),
        start=cell("admitted", "time"),
        end=cell("discharged", "end"),
        description=cell("description"),
    )
    if "text" in columns and not columns.keys() & {"code", "value"} and _is_note(columns):
        note_id = pl.coalesce(
            cell("id"), cell("text").map_elements(_fingerprint, pl.String) + time.fill_null("")
        )
        dates = cells("text", "encounter_id", "admitted", "discharged")
        return [
            Records("notes", **dates, id=note_id, title=cell("title", "kind", "description"), note_time=time),
            *passing,
        ]
    if columns.keys() & {"code", "description"} and (
        "time" in columns or "code" in columns or "admitted" not in columns
    ):
        if not columns.keys() & {"time", "admitted"}:
            raise _lacks(sheet, "time", "the date")
        fields = cells("encounter_id", "description", "end", "known", "unit", "low", "high", "text", "value")
        kind, system = _kind_and_system(columns, hints)
        billed = "time" not in columns and "discharged" in columns
        event = Records(
            "events",
            **fields | ({"known": cell("discharged")} if billed else {}),
            time=time if "time" in columns else cell("admitted"),
            kind=_chosen(cell("kind"), "kinds").fill_null(lit(kind, pl.String)),
            system=pl.when(cell("code").is_null())
            .then(lit(LOCAL))
            .otherwise(systems_named(cell("system")).fill_null(lit(system, pl.String))),
            code=pl.coalesce(cell("code"), cell("description")),
            status=_chosen(cell("status"), "statuses"),
            assertion=pl.coalesce(
                _chosen(cell("status"), "assertions"),
                _chosen(cell("kind"), "assertions"),
                lit(_WORDS["assertions_by_heading"].get(columns.get("description")), pl.String),
            ),
            billing=billed,
        )
        return [event, *passing]
    if "admitted" in columns or {"encounter_id", "time"} <= columns.keys():
        return [stay, *passing]
    if passing and "time" not in columns:
        return passing
    raise _lacks(sheet, "code", "a code, a description or a note's text")


def _is_note(columns: Mapping[str, str]) -> bool:
    """Beside a description, a column called Notes holds remarks on an event."""
    return "description" not in columns or columns["text"] not in ("note", "notes", "comment", "comments")


def _clock(written: pl.Expr) -> pl.Expr:
    """A workbook gives a bare clock time a day in 1899."""
    return written.str.replace(r"^18\d\d-\d\d-\d\d ", "")


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:12] + " "


def _chosen(written: pl.Expr, choices: str) -> pl.Expr:
    meanings = {word: meaning for meaning, each in _WORDS[choices].items() for word in each.split()}
    return (
        written.str.to_lowercase()
        .str.replace_all(r"[\W_]", "")
        .replace_strict(meanings, default=None, return_dtype=pl.String)
    )


def _kind_and_system(columns: Mapping[str, str], hints: Hints) -> tuple[str | None, str | None]:
    """From the flags, else from headings such as "Diagnosis" and "ICD-10 code"."""
    headings = [columns[field] for field in ("code", "description") if field in columns]
    kinds = (
        kind
        for kind, each in _WORDS["kinds"].items()
        if any(heading.startswith(tuple(each.split())) for heading in headings)
    )
    system = KNOWN.get(columns.get("code", "").removesuffix("code"))
    return str(hints.kind) if hints.kind else next(kinds, None), system_named(
        hints.system
    ) if hints.system else system
