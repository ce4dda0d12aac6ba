"""Past operations, and the illnesses of the family."""

from collections.abc import Iterable
from datetime import datetime

from chronotale.core.intervals import Interval
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Evidence, Problem, ProblemStatus
from chronotale.core.timeline import Item, Timing, item_concept


def is_operation(item: Item) -> bool:
    if item.kind is not EventKind.PROCEDURE or not item.assertion.happened:
        return False
    return bool(cue("operations.name").search(item.label)) and not cue("operations.minor").search(item.label)


def operations(items: Iterable[Item]) -> list[Problem]:
    """The latest first. An undated mention adds nothing to a dated one."""
    found = [item for item in items if is_operation(item)]
    dated = {item_concept(item).key for item in found if _when(item)}
    distinct = {
        (item_concept(item).identity, _when(item)): item
        for item in found
        if _when(item) or item_concept(item).key not in dated
    }
    return sorted(map(_entry, distinct.values()), key=lambda each: each.when or _LONG_AGO, reverse=True)


def family_history(items: Iterable[Item]) -> list[Problem]:
    found = (i for i in items if i.assertion is Assertion.SOMEONE_ELSE and i.kind is EventKind.PROBLEM)
    return list({item.label.lower(): _entry(item) for item in found}.values())


def evidence_of(item: Item) -> tuple[Evidence, ...]:
    """Its first source and its last, with what is coded last of all."""
    noted = [
        Evidence(each.written.known if each.written else datetime.min, each.note_id, each.mention.span)
        for each in item.sources
    ]
    found = noted + [Evidence(event.known or datetime.min, coded=event) for event in item.coded]
    return tuple(found[:1] + found[1:][-1:])


_LONG_AGO = Interval(datetime.min, datetime.min)


def _when(item: Item) -> Interval | None:
    is_dated = item.timing in (Timing.AT, Timing.LASTED, Timing.CODED) and item.assertion.happened
    return Interval(item.earliest, item.latest) if is_dated and item.earliest and item.latest else None


def _entry(item: Item) -> Problem:
    name, sites, sides = item_concept(item).identity
    return Problem(
        key=" ".join([name, *sites, *sides]),
        label=item.label,
        status=ProblemStatus.PAST,
        evidence=evidence_of(item),
        when=_when(item),
        sensitive=item.sensitive,
    )
