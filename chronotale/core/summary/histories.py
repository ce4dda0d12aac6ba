"""Past operations, and the illnesses of the family."""

from collections.abc import Iterable
from datetime import datetime

from chronotale.core.intervals import Interval
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.entries import Evidence, Problem, ProblemStatus
from chronotale.core.summary.procedures import names_an_operation
from chronotale.core.summary.repeats import says_no_more
from chronotale.core.timeline import Item, Timing, item_concept


def is_operation(item: Item) -> bool:
    return item.kind is EventKind.PROCEDURE and item.assertion.happened and names_an_operation(item.label)


def operations(items: Iterable[Item]) -> list[Problem]:
    """The latest first. A mention adds nothing to a fuller one, unless it gives another date."""
    kept: list[Item] = []
    found = {(item_concept(item).identity, _when(item)): item for item in items if is_operation(item)}
    for item in sorted(found.values(), key=lambda item: (not _when(item), not item.coded, -len(item.label))):
        if not any(_is_told_by(item, other) for other in kept):
            kept.append(item)
    return sorted(map(_entry, kept), key=lambda each: each.when or _LONG_AGO, reverse=True)


def _is_told_by(item: Item, other: Item) -> bool:
    when, other_when = _when(item), _when(other)
    is_one_mention = item.sources[:1] and evidence_of(item)[0] == evidence_of(other)[0]
    if when and not is_one_mention and not (other_when and when.overlaps(other_when)):
        return False
    return not item.coded and (says_no_more(item, other) or says_no_more(other, item))


def family_history(items: Iterable[Item]) -> list[Problem]:
    others = Assertion.SOMEONE_ELSE
    found = (item for item in items if item.assertion is others and item.kind is EventKind.PROBLEM)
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
