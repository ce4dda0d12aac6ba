"""Imports an upload, and says in words what came of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.store import Store
from chronotale.pipelines.admin.uploads import new_rejects_file, upload_in, without_folder
from chronotale.pipelines.importing import ImportOptions, ImportReport, reading
from chronotale.pipelines.importing.report import counted, described
from chronotale.pipelines.sources.plans import Hints, UndecidedError

_NOUNS = {
    "patients": "patient record",
    "encounters": "visit record",
    "notes": "note",
    "problem": "problem",
    "allergy": "allergy record",
    "medication": "drug record",
    "procedure": "procedure",
    "test": "result",
}
_PARTS_NAMED = 8


def load_upload(
    store: Store, folder: Path, options: Mapping[str, Any], progress: Progress
) -> tuple[list[str], bool]:
    """What to say, and whether there were notes. The options are a source and the fields of `Hints`."""
    hints = Hints(**{name: value for name, value in options.items() if name != "source"})
    chosen = ImportOptions(source=options["source"], hints=hints)
    try:
        with reading([upload_in(folder)], chosen, new_rejects_file(store), progress) as read:
            (report,) = read.store_in(store, progress)
            nouns = _nouns(read.inputs[0].staging.batches())
    except ChronotaleError as error:
        said = error.doubt if isinstance(error, UndecidedError) else str(error)
        raise ChronotaleError(without_folder(said, folder)) from None
    if report.rejected:
        read.rejects.path.write_bytes(
            without_folder(read.rejects.path.read_bytes().decode(), folder).encode()
        )
    return [without_folder(line, folder) for line in _in_words(report, nouns)], "note" in nouns.values()


def _nouns(batches: Iterable[RecordBatch]) -> dict[str, str]:
    """What the rows of each table were."""
    of_events = pl.when(assertion="allergy").then(pl.lit("allergy")).otherwise(pl.col("kind").cast(pl.String))
    kinds = defaultdict(set)
    for batch in batches:
        for name, frame in batch.frames().items():
            kind = of_events if name == "events" else pl.lit(name)
            for table, own in frame.select("table", own=kind).drop_nulls().unique().iter_rows():
                kinds[table].add(own)
    return {table: _NOUNS.get(" ".join(own), "coded event") for table, own in kinds.items()}


def _in_words(report: ImportReport, nouns: Mapping[str, str]) -> Iterator[str]:
    stored: Counter[str] = Counter()
    for table in report.read:
        stored[nouns.get(table, "retraction")] += report.stored[table]
    amounts = [counted(number, noun) for noun, number in (+stored).most_common()]
    yield f"Stored {_listed(amounts) or 'nothing new'} in the source {report.source}."
    patients = {"new patient": report.new_patients, "earlier patient": report.changed_patients}
    if whose := [counted(number, noun) for noun, number in patients.items() if number]:
        yield f"This concerns {_listed(whose)}."
    if report.superseded:
        yield f"It corrected or withdrew {counted(report.superseded, 'earlier record')}."
    if repeated := sum(report.repeated[table] for table in report.read):
        yield f"{counted(repeated, 'row')} only repeated what was stored."
    if report.first_reject:
        rows = counted(report.rejected.total(), "row")
        yield f"{rows} could not be read. The first is {described(report.first_reject)}"
    if report.unread:
        more = len(report.unread) - _PARTS_NAMED
        yield f"Not read: {_listed(report.unread[:_PARTS_NAMED] + [f'{more:,} more'] * (more > 0))}."
    yield from report.cautions()[: -1 if report.first_reject else None]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
