"""Writes a query's matches as a table, or its outcomes as MEDS labels."""

import csv
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from chronotale.core.access import Role
from chronotale.core.cohorts import Query, read_query
from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.core.text.sections import segment
from chronotale.db.audit import Action, record
from chronotale.db.cohorts.outcomes import LeftOut, outcomes
from chronotale.db.cohorts.results import Match, Occurrence, counts, found_by
from chronotale.db.store import Store
from chronotale.pipelines.cohorts.noted_events import update_noted_events
from chronotale.pipelines.formats.decoding import decoded
from chronotale.pipelines.formats.output import as_text, replacing, text_output

_LARGEST = 100_000  # bytes


def query_in(file: Path) -> Query:
    if file.stat().st_size > _LARGEST:
        raise ChronotaleError(f"{file} is too large to be a query.")
    try:
        return read_query(tomllib.loads(decoded(file.read_bytes())))
    except (ValueError, ChronotaleError) as error:
        raise ChronotaleError(f"{file}: {error}\ndocs/find.md has examples.") from None


def write_matches(store: Store, query: Query, out: Path | None, progress: Progress) -> list[str]:
    """Gives the count after each step, in words."""
    store.require(Role.ADMIN)
    update_noted_events(store, progress)
    after_each, keys = counts(store, query), []
    with text_output(out) as stream:
        table = csv.writer(stream)
        steps = [at for at, step in enumerate(query.steps, 1) if not step.absent]
        parts = ("", "_earliest", "_latest", "_sentence")
        table.writerow(
            ["patient_id", "source", "match", *(f"step_{at}{part}" for at in steps for part in parts)]
        )
        for match in found_by(store, query):
            table.writerow(map(as_text, _cells(match)))
            keys.append(match.patient.key)
        record(store, Action.EXPORTED, keys or [None], "the matches of a query")
    return [
        f"{at}. {step}: {count.certain:,} certain, {count.possible:,} possible. It counts {count.meaning}."
        for at, (step, count) in enumerate(zip(query.steps, after_each, strict=True), 1)
    ]


def write_labels(store: Store, query: Query, out: Path | None, progress: Progress) -> list[str]:
    """Gives, in words, how many have each label and why the others were left out."""
    store.require(Role.ADMIN)
    update_noted_events(store, progress)
    found = list(outcomes(store, query))
    kept = [each for each in found if isinstance(each.label, bool)]
    schema = {"subject_id": pl.String, "prediction_time": pl.Datetime("us"), "boolean_value": pl.Boolean}
    labels = pl.DataFrame([each[1:] for each in kept], schema, orient="row")  # type: ignore[arg-type]
    record(store, Action.EXPORTED, [each.patient_key for each in kept] or [None], "the labels of a query")
    if out and out.suffix.lower() == ".parquet":
        numbers = labels["subject_id"].cast(pl.Int64, strict=False)  # as MEDS has them, where nothing is lost
        with replacing(out) as part:
            (
                labels.with_columns(numbers)
                if numbers.cast(pl.String).equals(labels["subject_id"])
                else labels
            ).write_parquet(part)
    else:
        safe = labels.with_columns(pl.Series("subject_id", map(as_text, labels["subject_id"]), pl.String))
        with text_output(out) as stream:
            stream.write(safe.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S"))
    tally = Counter(each.label for each in found)
    left_out = (f"Left out: {tally[why]:,} who {why}." for why in LeftOut if tally[why])
    return [f"Labels: {tally[True]:,} with the outcome, and {tally[False]:,} without.", *left_out]


def sentence_of(occurrence: Occurrence) -> str:
    if not occurrence.span:
        return ""
    return " ".join(
        occurrence.text[slice(*segment(occurrence.text).sentence_at(occurrence.span.start))].split()
    )


def _cells(match: Match) -> Iterator[str]:
    yield from (match.patient.patient.id, match.patient.source, "certain" if match.is_certain else "possible")
    for each in filter(None, match.steps):
        yield each.label
        yield from (time.isoformat() if time else "" for time in (each.earliest, each.latest))
        yield sentence_of(each)
