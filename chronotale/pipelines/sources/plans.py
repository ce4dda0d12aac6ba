"""The interface of a reader: the hints that it is given, and the plan and parsed chunks that it returns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import EventKind
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.counts import Reject
from chronotale.pipelines.sources.files import File

NOT_READ, RESULTS = "not_read", "results"

_SIZE_OF_A_CHUNK = 10**7

_T = TypeVar("_T")


@dataclass(frozen=True)
class Hints:
    """What the user says of their own tables, where the tables cannot."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a heading for a field
    system: str | None = None
    kind: EventKind | None = None
    day_first: bool | None = None
    decimal_comma: bool | None = None
    years_until: int | None = None
    trust_names: bool | None = None  # whether a file called allergies.csv holds allergies
    # By table and column: a field, NOT_READ or RESULTS
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


class UndecidedError(ChronotaleError):
    """A table can be read in several ways, and one of the `Hints` would settle it."""

    def __init__(self, doubt: str, cure: str, hint: str) -> None:
        super().__init__(doubt, cure, hint)
        self.doubt, self.cure, self.hint = doubt, cure, hint

    def __str__(self) -> str:
        return f"{self.doubt}\n{self.cure}"


@dataclass
class ParsedChunk:
    """Some rows as records. Each row that was read is one counted record, or one reject."""

    batch: RecordBatch = field(default_factory=RecordBatch)
    read: Counter[str] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)
    warnings: Counter[str] = field(default_factory=Counter)  # how many rows each holds for

    @classmethod
    def joined(cls, parsed_chunks: Sequence["ParsedChunk"]) -> "ParsedChunk":
        whole = cls(RecordBatch.joined([parsed.batch for parsed in parsed_chunks]))
        for parsed in parsed_chunks:
            whole.read.update(parsed.read)
            whole.rejects += parsed.rejects
            whole.warnings.update(parsed.warnings)
        return whole


@dataclass
class Plan:
    """Chunks are read in this process. They and `convert` may travel to workers."""

    files: Sequence[File]
    chunks: Iterable[Any]
    convert: Callable[[Any], ParsedChunk]
    name: str | None = None  # the data set's own
    synthetic: bool = False
    followed_to_the_end: bool = False  # everyone was watched until the last time in the input
    complete: Callable[[RecordBatch], RecordBatch] | None = None  # adds what needs a patient's whole record
    passed_over: Counter[str] = field(default_factory=Counter)  # parts of files; whole once chunks are read
    advice: list[str] = field(default_factory=list)


def chunked(items: Iterable[_T], most: int, size_of: Callable[[_T], int]) -> Iterator[list[_T]]:
    """A chunk ends early where its items are large."""
    chunk: list[_T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if len(chunk) == most or size > _SIZE_OF_A_CHUNK:
            yield chunk
            chunk, size = [], 0
    yield chunk
