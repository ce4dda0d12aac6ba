"""Keeps which stored rows a later file gave again, packed for each patient and file.

With these, an export that came between two equal ones is put in its place, and taking an import back
leaves what a later one gave too.
"""

import zlib
from collections.abc import Collection

import numpy as np
import polars as pl
import sqlalchemy as sa

from chronotale.db.tables.imports import repeats

_PACKED = ["key", "row", "changed", "revision"]
_GROUP = ["patient_key", "file_key", "filed_under"]
_NONE = -(2**61)
_STORED = np.dtype("<i8")


def add_repeats(connection: sa.Connection, kind: str, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    rows = rows.select(*_GROUP, *_PACKED).sort(*_GROUP, "key")
    numbers = rows.with_columns(pl.col("changed").dt.epoch("s")).select(_PACKED).fill_null(_NONE).to_numpy()
    packed, first = [], 0
    for *group, count in rows.group_by(_GROUP, maintain_order=True).len().iter_rows():
        steps = np.diff(numbers[first : first + count], axis=0, prepend=0).astype(_STORED)
        blob = zlib.compress(steps.tobytes("F"), level=1)
        packed.append(dict(zip(_GROUP, group, strict=True), kind=kind, rows=blob))
        first += count
    connection.execute(repeats.insert(), packed)


def repeats_of(
    connection: sa.Connection, kind: str, patient_keys: Collection[int], *conditions: sa.ColumnElement[bool]
) -> pl.DataFrame:
    """The `key` of each row that was repeated, with the repeat's file, row, time of change and revision."""
    query = sa.select(*repeats.c["file_key", "rows"]).where(*conditions)
    query = query.where(repeats.c.patient_key.in_(patient_keys), repeats.c.kind == kind)
    parts = [np.empty((1 + len(_PACKED), 0), _STORED)]
    for file_key, blob in connection.execute(query):
        numbers = np.frombuffer(zlib.decompress(blob), _STORED).reshape(len(_PACKED), -1).cumsum(axis=1)
        parts.append(np.vstack([np.full(numbers.shape[1], file_key), numbers]))
    frame = pl.DataFrame(dict(zip(["file_key", *_PACKED], np.hstack(parts), strict=True)))
    frame = frame.with_columns(pl.col(_PACKED).replace(_NONE, None))
    return frame.with_columns((pl.col("changed") * 10**6).cast(pl.Datetime("us")))
