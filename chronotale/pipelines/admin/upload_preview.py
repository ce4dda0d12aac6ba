"""Reads the start of an upload as an import would, and stores nothing."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.admin.uploads import saved, upload_in, without_folder
from chronotale.pipelines.importing.code_enrichment import CodeEnricher
from chronotale.pipelines.importing.report import described
from chronotale.pipelines.sources.custom_tables import Table, tables_in
from chronotale.pipelines.sources.fhir.entries import is_fhir
from chronotale.pipelines.sources.files import File, files_at
from chronotale.pipelines.sources.plans import NOT_READ, RESULTS, Hints, ParsedChunk, Plan, UndecidedError
from chronotale.pipelines.sources.recognising import data_set_in, plans_for

_ROWS, _EXAMPLES = 50, 2
_CHUNKS = 3  # a data set's first may hold only its patients


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    field: str  # or NOT_READ or RESULTS
    examples: list[str]


@dataclass
class Part:
    """One of the user's own tables, or all the files of another format."""

    name: str
    format: str
    columns: list[Column] = field(default_factory=list)
    sample: ParsedChunk = field(default_factory=ParsedChunk)
    rejected: list[str] = field(default_factory=list)
    fault: str | None = None
    hint: str | None = None  # the one that would settle the fault

    @property
    def is_left_out(self) -> bool:
        """As an import leaves out a table that names no patient."""
        return bool(self.columns) and all(column.field != "patient_id" for column in self.columns)


@dataclass(frozen=True)
class Preview:
    parts: list[Part]
    unread: list[str]  # files

    @property
    def can_load(self) -> bool:
        read = [part for part in self.parts if not part.is_left_out]
        return any(len(part.sample.batch) for part in read) and not any(part.fault for part in read)


def preview(upload: Iterable[tuple[str, bytes]], hints: Hints) -> Preview:
    folder = saved(upload)
    try:
        files = files_at(upload_in(folder))
        is_own = not (data_set_in(files) or any(map(is_fhir, files)))
        tables = list(tables_in(files, hints)) if is_own else []
        others = [file for file in files if all(table.file != file for table in tables)]
        plans = plans_for([file for file in others if not (tables and file.is_paperwork)], None, hints)
        parts = [_table(table, folder) for table in tables] + [
            _sampled(Part(_names(plan.files), format_), partial(_start, plan), folder)
            for format_, plan in plans.items()
        ]
        taken = {file for plan in plans.values() for file in plan.files}
        return Preview(parts, [str(file.name) for file in others if file not in taken])
    except ChronotaleError as error:
        raise ChronotaleError(without_folder(str(error), folder)) from None
    finally:
        shutil.rmtree(folder)


def _table(table: Table, folder: Path) -> Part:
    part = Part(table.name, "table")

    def read() -> ParsedChunk:
        part.columns = list(_columns(table))
        return table.sample(_ROWS)

    return _sampled(part, read, folder)


def _columns(table: Table) -> Iterator[Column]:
    fields = dict.fromkeys(table.event_columns, RESULTS) | {name: own for own, name in table.columns.items()}
    top = next(table.sheet.frames(), None)
    for name, heading in table.sheet.headings.items():
        examples = (
            [] if top is None else top[name].drop_nulls().unique(maintain_order=True)[:_EXAMPLES].to_list()
        )
        if heading or examples:
            yield Column(name, heading, fields.get(name, NOT_READ), examples)


def _start(plan: Plan) -> ParsedChunk:
    return ParsedChunk.joined([plan.convert(chunk) for chunk in islice(plan.chunks, _CHUNKS)])


def _sampled(part: Part, read: Callable[[], ParsedChunk], folder: Path) -> Part:
    try:
        parsed = read()
    except UndecidedError as error:
        part.fault, part.hint = without_folder(error.doubt, folder), error.hint
    except ChronotaleError as error:
        part.fault = without_folder(str(error), folder)
    else:
        start = ParsedChunk(parsed.batch.map(lambda frame: frame.head(_ROWS)), warnings=parsed.warnings)
        part.sample = CodeEnricher({}, frozenset())(start)
        part.rejected = [without_folder(described(reject), folder) for reject in parsed.rejects[:_ROWS]]
    return part


def _names(files: Sequence[File]) -> str:
    return str(files[0].name) + (f" and {len(files) - 1:,} more" if files[1:] else "")
