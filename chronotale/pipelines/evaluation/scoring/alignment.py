"""Aligns predicted annotations with gold ones by overlap, as the 2012 i2b2 challenge did."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from chronotale.pipelines.formats.documents import Annotation

M = TypeVar("M", bound=Annotation)

# Without these, marking a whole note as one time would find a time.
_LEAST_SHARED = 2
_MOST_TO_SPARE = 40


class Alignment(NamedTuple, Generic[M]):
    hits: dict[int, M]  # by the gold annotation's index
    false_alarms: list[M]


def shared(gold: Annotation, found: Annotation) -> int:
    """The characters that they have in common, or 0 where that is too little to count."""
    common = min(gold.end, found.end) - max(gold.start, found.start)
    enough = common >= min(_LEAST_SHARED, gold.end - gold.start)
    return common if enough and found.end - found.start - common <= _MOST_TO_SPARE else 0


def align(gold: Sequence[M], found: Sequence[M]) -> Alignment[M]:
    """One to one, with the largest overlaps first. What overlaps an optional annotation is no error."""
    by_start = sorted(range(len(found)), key=lambda index: found[index].start)
    starts = [found[index].start for index in by_start]
    candidates, excused = [], set()
    for wanted, annotation in enumerate(gold):
        for index in by_start[
            bisect_left(starts, annotation.start - _MOST_TO_SPARE) : bisect_left(starts, annotation.end)
        ]:
            if common := shared(annotation, found[index]):
                if annotation.optional:
                    excused.add(index)
                else:
                    candidates.append((-common, wanted, index))
    hits, taken = {}, set()
    for _, wanted, index in sorted(candidates):
        if wanted not in hits and index not in taken:
            hits[wanted] = found[index]
            taken.add(index)
    excused |= taken
    return Alignment(hits, [annotation for index, annotation in enumerate(found) if index not in excused])
