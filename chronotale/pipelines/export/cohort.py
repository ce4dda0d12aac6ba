"""The coded record of many patients, as a MEDS data set."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.records import Assertion
from chronotale.core.risk.data.splits import Split
from chronotale.db.audit import Action, record
from chronotale.db.cohort_frames import coded_batch
from chronotale.db.patients import StoredPatient
from chronotale.db.store import Store
from chronotale.pipelines.common.cohorts import id_in_two_sources, patients_of
from chronotale.pipelines.formats.meds_rows import EXTENSIONS, rows_of
from chronotale.pipelines.formats.output import replacing

_MEDS_VERSION = "0.4.1"
_PATIENTS_A_QUERY = 200
_ROWS_A_SHARD = 500_000


def export_cohort(
    store: Store, folder: Path, sources: Sequence[str] = (), progress: Progress = silent
) -> int:
    """Returns the number of patients. Their splits are those that `train` uses."""
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise ChronotaleError(f"{folder} is in use. Give --out a new or an empty folder.")
    subjects = _subjects(patients_of(store, sources))
    splits = {subject: Split.of(person.patient.id) for subject, person in subjects.items()}
    record(store, Action.EXPORTED, (person.key for person in subjects.values()), "cohort")
    done, codes = 0, []
    with replacing(folder) as part:
        for split in Split:
            in_split = {
                subject: subjects[subject] for subject in sorted(subjects) if splits[subject] is split
            }
            for number, shard in enumerate(_shards(store, in_split)):
                _write(shard, part / "data" / split / f"{number}.parquet")
                codes.append(_codes(shard))
                done += shard["subject_id"].n_unique()
                progress("Writing patients", done, len(subjects))
        about = part / "metadata"
        _write(pl.concat(codes).unique("code", keep="first").sort("code"), about / "codes.parquet")
        assigned = pl.DataFrame({"subject_id": list(splits), "split": list(map(str, splits.values()))})
        _write(assigned, about / "subject_splits.parquet")
        (about / "dataset.json").write_text(_description(list(subjects.values())), "utf-8")
    return done


def _write(frame: pl.DataFrame, file: Path) -> None:
    """MEDS prescribes Arrow's plain strings and lists for all but `text_value`. Polars writes large ones."""
    plain = {pa.large_string(): pa.string(), pa.large_list(pa.large_string()): pa.list_(pa.string())}
    table = frame.to_arrow()
    types = [(f.name, f.type if f.name == "text_value" else plain.get(f.type, f.type)) for f in table.schema]
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table.cast(pa.schema(types)), file, compression="zstd")


def _subjects(people: Sequence[StoredPatient]) -> dict[int, StoredPatient]:
    subjects: dict[int, StoredPatient] = {}
    for person in people:
        if (other := subjects.setdefault(_subject_id(person.patient.id), person)) is not person:
            raise ChronotaleError(f"Cannot export, for {id_in_two_sources(other, person)}")
    return subjects


def _subject_id(patient_id: str) -> int:
    """MEDS needs a number. Any other id is hashed, so that it keeps its number from export to export."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", patient_id) and abs(int(patient_id)) < 2**63:
        return int(patient_id)
    return int.from_bytes(hashlib.sha256(patient_id.encode()).digest()[:8]) >> 1


def _shards(store: Store, subjects: dict[int, StoredPatient]) -> Iterator[pl.DataFrame]:
    """Whole patients, each in time order."""
    numbers, waiting = list(subjects), []
    for first in range(0, len(numbers), _PATIENTS_A_QUERY):
        ids = {subjects[number].patient.id: number for number in numbers[first : first + _PATIENTS_A_QUERY]}
        rows = rows_of(coded_batch(store, [subjects[number] for number in ids.values()]))
        rows = rows.select(
            pl.col("patient_id").replace_strict(ids, return_dtype=pl.Int64).alias("subject_id"), pl.all()
        )
        waiting.append(rows.sort("subject_id", "time", maintain_order=True))
        if sum(map(len, waiting)) >= _ROWS_A_SHARD or first + _PATIENTS_A_QUERY >= len(numbers):
            yield pl.concat(waiting)
            waiting = []


def _codes(rows: pl.DataFrame) -> pl.DataFrame:
    """A code's parents are itself and its group in their vocabularies, unless it is no plain fact."""
    is_present = pl.col("assertion") == Assertion.PRESENT.value
    parents = pl.concat_list(
        pl.concat_str("system", "source_code", separator="/"),
        pl.concat_str("group_system", "group_code", separator="/"),
    )
    claim = pl.when(~is_present).then(pl.col("assertion").str.replace("_", " "))
    return rows.unique("code", keep="first").select(
        "code",
        description=pl.when(pl.col("system").is_not_null()).then(
            pl.concat_str(claim, "description", separator=": ", ignore_nulls=True)
        ),
        parent_codes=pl.when(is_present).then(parents.list.drop_nulls()),
    )


def _description(people: Sequence[StoredPatient]) -> str:
    facts = {
        "dataset_name": "+".join(sorted({person.source for person in people})),
        "etl_name": "chronotale",
        "etl_version": version("chronotale"),
        "meds_version": _MEDS_VERSION,
        "raw_source_id_columns": ["patient_id", "encounter_id"],
        "other_extension_columns": [name for name in EXTENSIONS if not name.endswith("_id")],
    }
    return json.dumps(facts, indent=2) + "\n"
