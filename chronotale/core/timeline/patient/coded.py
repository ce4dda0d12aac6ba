"""Turns stays and coded events into timeline items."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from chronotale.core.concepts.codes import concept_of_code
from chronotale.core.concepts.concept import domain_of
from chronotale.core.concepts.qualified import QualifiedConcept, qualified
from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, Code, CodedEvent, DrugStatus, Encounter, EventKind, History
from chronotale.core.timeline.patient.items import Item, Timing

_BETWEEN_EPISODES = timedelta(days=60)


def coded_items(history: History, now: datetime) -> list[Item]:
    """One item for each stay, result, order and procedure. A diagnosis that is billed again is still one."""
    principal = {event.encounter_id: name_of(event.code) for event in history.events if event.principal}
    items = [_stay(stay, principal.get(stay.id)) for stay in history.encounters]
    repeated: dict[tuple[Code, Assertion], list[CodedEvent]] = defaultdict(list)
    alive = history.patient.died is None
    for event in history.events:
        if (event.billing and event.kind is EventKind.PROBLEM) or event.assertion is Assertion.ALLERGY:
            repeated[event.code, event.assertion].append(event)
        else:
            items.append(_single(event, now, alive))
    for events in repeated.values():
        items += map(_repeated, _episodes(events))
    return items


def coded_concept(item: Item) -> QualifiedConcept:
    if item.stay:
        return qualified(item.stay.kind.replace("_", " "), None, None)
    return event_concept(item.coded[0])


def event_concept(event: CodedEvent) -> QualifiedConcept:
    return _concept(event.code, event.kind, event.assertion)


@lru_cache(maxsize=1 << 16)
def _concept(code: Code, kind: EventKind, assertion: Assertion) -> QualifiedConcept:
    domain = domain_of(kind, assertion)
    return qualified(name_of(code), domain and concept_of_code(code, domain), domain)


def name_of(code: Code) -> str:
    return code.description or f"{code.system} {code.code}"


def dose_of(order: CodedEvent) -> str:
    """A table may give the amount in one column and the directions in another."""
    amount, directions = _amount(order), order.text or ""
    return directions if f" {amount} " in f" {directions} " else f"{amount} {directions}".strip()


def _stay(stay: Encounter, principal_diagnosis: str | None) -> Item:
    label = principal_diagnosis or stay.description or stay.kind.replace("_", " ").capitalize()
    start, end = stay.start.start, stay.end.end if stay.end else None
    timing = Timing.AT if stay.end == stay.start else Timing.LASTED
    sensitive = is_sensitive(label)
    return Item(
        EventKind.ENCOUNTER, label, Assertion.PRESENT, timing, start, end, sensitive=sensitive, stay=stay
    )


def _single(event: CodedEvent, now: datetime, alive: bool) -> Item:
    time, end, name = event.time, event.end, name_of(event.code)
    is_drug = event.kind is EventKind.MEDICATION
    earliest = latest = None
    if time is None:
        timing, latest = (Timing.BOUNDED, end.end) if end else (Timing.UNPLACED, None)
    elif end or is_drug:
        timing, earliest, latest = Timing.LASTED, time.start, max(end.end, time.end) if end else None
    else:
        timing, earliest, latest = Timing.AT, time.start, time.end
    status = _status(event, now, alive) if is_drug and event.assertion.happened else None
    label, sensitive = _label(name, event), is_sensitive(name)
    item = Item(event.kind, label, event.assertion, timing, earliest, latest, (event,), status, sensitive)
    return item._replace(change=DrugChange.HELD) if event.status is DrugStatus.HELD else item


def _label(name: str, event: CodedEvent) -> str:
    if event.kind is EventKind.MEDICATION:
        return f"{name} {dose_of(event)}".rstrip()
    if event.value is not None:
        return f"{name} {_amount(event)}"
    return f"{name} ({event.text})" if event.text else name


def _amount(event: CodedEvent) -> str:
    return "" if event.value is None else f"{event.value:.10g} {event.unit or ''}".rstrip()


def _status(order: CodedEvent, now: datetime, alive: bool) -> DrugStatus:
    """A missing end does not mean ongoing: only the source can say that an order is active."""
    if order.status is DrugStatus.INPATIENT_ONLY:
        return order.status
    if not alive:
        return DrugStatus.STOPPED
    if order.end and order.end.known <= now:  # the end of a hold does not say what followed it
        return DrugStatus.UNKNOWN if order.status is DrugStatus.HELD else DrugStatus.STOPPED
    if order.status is DrugStatus.COMPLETED:  # a supply may run on past the record's end
        return DrugStatus.UNKNOWN if order.end else DrugStatus.STOPPED
    return order.status or DrugStatus.UNKNOWN


def _episodes(events: list[CodedEvent]) -> Iterator[list[CodedEvent]]:
    """Two falls stay two, though they share a code."""
    first, start = events[0], 0
    concept = event_concept(first).concept
    if first.assertion is Assertion.PRESENT and concept and concept.comes_in_episodes:
        for at in range(1, len(events)):
            before, after = events[at - 1].time, events[at].time
            if before and after and after.start - before.start > _BETWEEN_EPISODES:
                yield events[start:at]
                start = at
    yield events[start:]


def _repeated(events: list[CodedEvent]) -> Item:
    last, name = events[-1], name_of(events[-1].code)
    times = [event.time for event in events if event.time]
    item = Item(
        last.kind,
        _label(name, last),
        last.assertion,
        Timing.UNPLACED,
        coded=tuple(events),
        sensitive=is_sensitive(name),
    )
    if not times:
        return item
    return item._replace(
        timing=Timing.CODED, earliest=min(t.start for t in times), latest=max(t.end for t in times)
    )
