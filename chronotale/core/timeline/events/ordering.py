"""Orders a note's events: in text order, but with the past first, plans last, and dates in their order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from math import inf

from chronotale.core.mentions import EventMention
from chronotale.core.records import Assertion, EventKind
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.occurrences import Occurrence


class Phase(IntEnum):
    HISTORY = 0
    LEAD_UP = 1
    NARRATIVE = 2
    PLANS = 3


def _phase(occurrence: Occurrence, mention: EventMention, scopes: Scopes) -> Phase:
    sentence, event = occurrence.sentence, occurrence.event
    if mention.assertion in (Assertion.PLANNED, Assertion.CONDITIONAL) and not sentence.past_tense:
        return Phase.PLANS
    offset = mention.offset
    if (
        offset
        and offset.origin in ("note", "admission")
        and offset.earliest < 0
        and mention.kind is not EventKind.ENCOUNTER
    ):
        return Phase.LEAD_UP
    if mention.assertion in (Assertion.HISTORICAL, Assertion.SOMEONE_ELSE, Assertion.ALLERGY) or scopes.over(
        event
    ):
        return Phase.HISTORY
    return Phase.NARRATIVE


def ranks(events: Sequence[EventMention], told: Sequence[Occurrence]) -> list[int]:
    """Each event's rank, from 0. One dated before an event mentioned earlier goes just ahead of it."""
    scopes = {each.sentence.number: each.sentence for each in told}
    scopes = {number: Scopes(sentence, "sequence") for number, sentence in scopes.items()}
    phases = [
        _phase(each, event, scopes[each.sentence.number]) for each, event in zip(told, events, strict=True)
    ]
    keys: dict[int, tuple[int, float, int]] = {}
    reached: dict[str, list[tuple[float, int]]] = defaultdict(
        list
    )  # on each axis, rising starts with their slots
    for slot, index in enumerate(sorted(range(len(events)), key=lambda index: phases[index])):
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
