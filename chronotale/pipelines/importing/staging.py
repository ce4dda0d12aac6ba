"""Holds a whole input before any of it is stored, and hands it back with each patient's records together.

What does not fit in memory goes to a temporary file that has no name, so a killed import leaves nothing.
"""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

import polars as pl

from chronotale.db.loading.batches import RecordBatch

RECORDS_IN_MEMORY = 500_000
_TEXT_IN_MEMORY = 100 * 10**6
_BUCKETS = 256


class Staging:
    def __init__(self) -> None:
        self.records = 0
        self._waiting: list[RecordBatch] = []
        self._file: IO[bytes] | None = None
        self._parts: dict[int, list[tuple[str, int, int]]] = defaultdict(list)  # kind, offset, length

    def add(self, batch: RecordBatch) -> None:
        self.records += len(batch)
        self._waiting.append(batch)
        if _is_full(self._waiting):
            self._spill()

    def batches(self) -> Iterator[RecordBatch]:
        """Each holds all that the input has for its patients. They can be read more than once."""
        if not self._file:
            yield RecordBatch.joined(self._waiting)
            return
        self._spill()
        together: list[RecordBatch] = []
        for bucket in sorted(self._parts):
            together.append(self._bucket(self._file, bucket))
            if _is_full(together):
                yield RecordBatch.joined(together)
                together = []
        yield RecordBatch.joined(together)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        self._file = file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        file.seek(0, io.SEEK_END)
        for kind, frame in RecordBatch.joined(self._waiting).frames().items():
            if frame.height:
                frame = frame.select(column.name for column in frame if column.null_count() < frame.height)
                frame = frame.with_columns(bucket=pl.col("patient_id").hash() % _BUCKETS)
                for (bucket,), rows in frame.partition_by("bucket", as_dict=True, include_key=False).items():
                    packed = rows.write_ipc_stream(None, compression="lz4").getbuffer()
                    self._parts[bucket].append((kind, file.tell(), file.write(packed)))
        self._waiting = []

    def _bucket(self, file: IO[bytes], bucket: int) -> RecordBatch:
        frames = defaultdict(list)
        for kind, offset, length in self._parts[bucket]:
            file.seek(offset)
            frames[kind].append(pl.read_ipc_stream(file.read(length)))
        return RecordBatch.of(
            **{kind: pl.concat(parts, how="diagonal", rechunk=True) for kind, parts in frames.items()}
        )


def _is_full(batches: list[RecordBatch]) -> bool:
    text = sum(batch.notes["text"].str.len_bytes().sum() for batch in batches)
    return sum(map(len, batches)) >= RECORDS_IN_MEMORY or text >= _TEXT_IN_MEMORY
