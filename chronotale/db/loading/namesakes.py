"""Refuses the records of someone who has another patient's id, to keep them off that patient's chart."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from polars import col

from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import LoadCounts
from chronotale.db.tables.columns import moment_from
from chronotale.db.versions import Row, filled_in

_WORDS = {"sex": "sex", "born": "date of birth"}
_PERSONAL = ["name", "sex", "born", "born_precision"]


def disagree(one: Mapping[str, Any], other: Mapping[str, Any], name: str) -> bool:
    """Whether both give this field, and cannot both be right."""
    if one[name] is None or other[name] is None:
        return False
    if name == "name":  # one may lack a middle name, or have a new family name
        ours, theirs = ({*re.findall(r"\w+", each[name].casefold())} for each in (one, other))
        return len(ours & theirs) < min(2, len(ours), len(theirs))
    if f"{name}_precision" not in one:
        return bool(one[name] != other[name])
    first, second = moment_from(one, name), moment_from(other, name)
    return bool(first and second and not first.interval.overlaps(second.interval))


def someone_else(known: Mapping[str, Any], row: Mapping[str, Any]) -> str | None:
    """What shows that two records are not of one person.

    A difference is a correction if something vouches for it: the same name, or the source's time of change.
    """
    differing = [words for name, words in _WORDS.items() if disagree(known, row, name)]
    is_revised = bool(known.get("changed") and row.get("changed") and known["changed"] != row["changed"])
    if disagree(known, row, "name"):
        allowed = int(is_revised and row["born"] is not None and known["born"] == row["born"])
    else:
        allowed = is_revised + bool(known["name"] and row["name"])
    return " and ".join(differing) if len(differing) > allowed else None


def without_namesakes(batch: RecordBatch, stored: Mapping[str, Row], counts: LoadCounts) -> RecordBatch:
    """`stored` holds what is known of the patients who are there already, by id."""
    told = batch.patients.filter(pl.any_horizontal(col("sex", "born").is_not_null()))
    doubtful = col("patient_id").is_in(list(stored)) | pl.any_horizontal(
        col("sex", "born").drop_nulls().n_unique().over("patient_id") > 1
    )
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in told.filter(doubtful).sort(col("table").is_null(), maintain_order=True).iter_rows(named=True):
        rows[row["patient_id"]].append(row)
    refused: dict[str, list[pl.Expr]] = defaultdict(list)
    wholly: dict[str, list[str]] = defaultdict(list)
    for id_, own in rows.items():
        known, agreeing, others = stored.get(id_, own[0]), [], []
        for row in own:
            if differs := someone_else(known, row):
                others.append((row, differs))
            else:
                agreeing.append(row)
                known = filled_in(known, {name: row[name] for name in _PERSONAL})
        if others:
            reason = f"another patient has its patient's id, with another {others[0][1]}, and was kept"
            if agreeing:
                theirs = _not_surely_of(agreeing, [row for row, _ in others], batch)
                refused[reason].append((col("patient_id") == id_) & theirs)
            else:
                wholly[reason].append(id_)
    for reason, ids in wholly.items():
        refused[reason].append(col("patient_id").is_in(ids))
    for reason, conditions in refused.items():
        is_refused = pl.any_horizontal(conditions).fill_null(False)
        for frame in batch.frames().values():
            counts.reject(frame.filter(is_refused), reason)
        batch = RecordBatch(**{kind: frame.filter(~is_refused) for kind, frame in batch.frames().items()})
    return batch


def _not_surely_of(ours: Sequence[Row], others: Sequence[Row], batch: RecordBatch) -> pl.Expr:
    """Two people share an id within one input. Only a record's place can show whose it is."""

    def among(rows: Sequence[Row]) -> pl.Expr:
        return pl.concat_str("file", "row", separator="\n").is_in([f"{r['file']}\n{r['row']}" for r in rows])

    listed = [row for row in others if row["table"]]
    if not listed:  # each is said in passing, by a row that is about something else
        return among(others)
    sure = among(ours)
    for file in {row["file"] for row in ours if row["table"]}:
        in_file = col("file") == file
        start = min(row["row"] or 0 for row in ours if row["file"] == file)
        end = min((row["row"] or 0 for row in listed if row["file"] == file), default=None)
        ahead = in_file & (col("patient_id") == ours[0]["patient_id"]) & (col("row") < start)
        if end is None:
            sure |= in_file
        elif not any(frame.filter(ahead).height for frame in batch.frames().values()):
            sure |= in_file & (col("row") < end)  # each patient stands before their own records
    return ~sure.fill_null(False) | among(others).fill_null(False)
