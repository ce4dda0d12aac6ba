"""Which problems and drugs still hold at the end of a record, and which code status."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from chronotale.core.concepts.concept import Chronicity
from chronotale.core.mentions import DrugChange
from chronotale.core.records import CODE_STATUS, Assertion, CodedEvent, DrugStatus, Encounter, History
from chronotale.core.timeline import Item, item_concept

_PASSING = re.compile(r"(?i)^(?!.*chronic).*\b(acute|infection|pneumonia|dehydration|sepsis)\b")
_LATELY = timedelta(days=90)
_MAY_BE_TAKEN = (DrugStatus.ACTIVE, DrugStatus.HELD, DrugStatus.UNKNOWN)


def is_current_problem(item: Item, now: datetime) -> bool:
    """A bill for a passing illness says nothing of a year later, unlike a problem list's open entry."""
    last = item.coded[-1] if item.coded else None
    if last is None:
        return True  # the overview has a note's problem only if it lasts, or a person confirmed it
    if last.end:
        return last.end.known > now
    is_recent = last.known is None or now - last.known < _LATELY
    chronicity = item_concept(item).chronicity
    is_open = not last.billing and last.assertion is Assertion.PRESENT and not _PASSING.search(item.label)
    return is_open or (is_recent and last.assertion is Assertion.PRESENT) or chronicity is Chronicity.LASTING


def may_be_taken(item: Item, now: datetime, stays: Sequence[Encounter]) -> bool:
    """A drug that only a note names counts if it was named lately, and not merely given during a stay."""
    if item.coded or item.change is DrugChange.STOPPED:
        return bool(item.coded) and item.status in _MAY_BE_TAKEN
    written = item.sources[-1].written
    in_a_stay = written and any(s.start.start <= written.start < (s.end or s.start).end for s in stays)
    return (not written or now - written.known < 4 * _LATELY) and bool(item.change or not in_a_stay)


def code_status(history: History) -> CodedEvent | None:
    """The latest order on resuscitation."""
    orders = (event for event in reversed(history.events) if event.code.system == CODE_STATUS)
    return next((order for order in orders if order.assertion.happened), None)
