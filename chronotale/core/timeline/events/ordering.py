"""Orders a note's events: in text order, but with the past first, plans last, and dates in their order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from itertools import takewhile
from math import inf

from chronotale.core.mentions import EventMention
from chronotale.core.records import Assertion, EventKind
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.occurrences import Occurrence

_LONGEST_LEAD_UP = 360  # days
_BEFORE_THE_STORY = (Assertion.HISTORICAL, Assertion.SOMEONE_ELSE, Assertion.ALLERGY)
_ARRIVALS = ("presented", "admitted", "referred", "transferred")


class Phase(IntEnum):
    HISTORY = 0
    LEAD_UP = 1
    NARRATIVE = 2
    PLANS = 3


def _phase(occurrence: Occurrence, mention: EventMention, scopes: Scopes) -> Phase:
    sentence, offset = occurrence.sentence, mention.offset
    if mention.assertion in (Assertion.PLANNED, Assertion.CONDITIONAL) and not sentence.narrates:
        return Phase.PLANS
    if _is_an_arrival(occurrence):
        return Phase.NARRATIVE
    is_earlier = offset and offset.origin in ("note", "admission") and offset.earliest < 0
    if offset and is_earlier and mention.kind is not EventKind.ENCOUNTER:
        return Phase.LEAD_UP if offset.earliest > -_LONGEST_LEAD_UP else Phase.HISTORY
    if mention.assertion in _BEFORE_THE_STORY or scopes.over(occurrence.event):
        return Phase.HISTORY
    return Phase.NARRATIVE


def _is_an_arrival(occurrence: Occurrence) -> bool:
    return occurrence.event.kind is EventKind.ENCOUNTER and occurrence.name.startswith(_ARRIVALS)


def _place_in_sentence(occurrence: Occurrence) -> int:
    """In "fever after the biopsy" the biopsy is first, and in "admitted with fever" the admission is last."""
    first = occurrence.event.first
    phrase = set(takewhile(",".__ne__, reversed(occurrence.sentence.words[max(0, first - 5) : first])))
    if phrase & {"after", "following"}:
        return -1
    return 1 if phrase & {"before", "prior", "until"} or _is_an_arrival(occurrence) else 0


def ranks(events: Sequence[EventMention], told: Sequence[Occurrence]) -> list[int]:
    """Each event's rank, from 0. One dated before an event mentioned earlier goes just ahead of it."""
    sentences = {each.sentence.number: each.sentence for each in told}
    scopes = {number: Scopes(sentence, "sequence") for number, sentence in sentences.items()}
    places = [
        (_phase(each, event, scopes[each.sentence.number]), each.sentence.number, _place_in_sentence(each))
        for each, event in zip(told, events, strict=True)
    ]
    keys: dict[int, tuple[int, float, int]] = {}
    reached: dict[str, list[tuple[float, int]]] = defaultdict(
        list
    )  # on each axis, rising starts with their slots
    for slot, index in enumerate(sorted(range(len(events)), key=places.__getitem__)):
        keys[index] = (slot, inf, slot)
        if position := _position(events[index]):
            axis, start, end = position
            starts = reached[axis]
            later = bisect_left(starts, (end,))
            if later < len(starts):
                keys[index] = (starts[later][1], start, slot)
            elif not starts or start > starts[-1][0]:
                starts.append((start, slot))
    rank_of = {index: rank for rank, index in enumerate(sorted(keys, key=keys.__getitem__))}
    return [rank_of[index] for index in range(len(events))]


def _position(event: EventMention) -> tuple[str, float, float] | None:
    if event.earliest and event.latest:
        start, end = ((edge - datetime.min).total_seconds() for edge in (event.earliest, event.latest))
        return "calendar", start, end
    return (event.offset.origin, event.offset.earliest, event.offset.latest) if event.offset else None
