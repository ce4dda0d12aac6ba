"""What a drug's orders say of it, as statements like those of a note."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from chronotale.core.records import CodedEvent, DrugStatus, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_actions import Action, NotePart
from chronotale.core.summary.drug_statements import DrugStatement
from chronotale.core.summary.entries import Evidence
from chronotale.core.timeline import dose_of, event_concept, name_of

_RENEWAL = timedelta(days=2)  # an order that starts so soon after another's end goes on with it
_ENDS: dict[DrugStatus | None, Action] = {
    DrugStatus.STOPPED: Action.STOPPED,
    DrugStatus.COMPLETED: Action.COMPLETED,
}


def order_statements(events: Sequence[CodedEvent], now: datetime) -> list[DrugStatement]:
    orders: dict[str, list[CodedEvent]] = defaultdict(list)
    for event in events:
        if event.kind is EventKind.MEDICATION and event.assertion.happened and not _is_a_vehicle(event):
            said = event_concept(event)
            orders[said.concept.id if said.concept else said.key].append(event)
    return [statement for key, own in orders.items() for statement in _statements(key, own, now)]


def _is_a_vehicle(order: CodedEvent) -> bool:
    """A pharmacy orders the bag of saline apart from the drug in it."""
    return order.status is DrugStatus.INPATIENT_ONLY and bool(cue("drugs.vehicle").match(name_of(order.code)))


def _statements(key: str, orders: list[CodedEvent], now: datetime) -> Iterator[DrugStatement]:
    """An order's end stops the drug only if no other order covers it."""
    given = [order for order in orders if order.status is DrugStatus.INPATIENT_ONLY]
    yield from (_statement(key, order, Action.GIVEN) for order in given[:1] + given[1:][-1:])
    ending: DrugStatement | None = None
    is_standing = False
    for order in orders:
        if order.status is DrugStatus.INPATIENT_ONLY:
            continue
        has_ended = order.end is not None and order.end.known <= now
        start = _statement(key, order, _action(order, has_ended))
        if order.since and order is orders[-1] and start.action in (Action.HELD, *_ENDS.values()):
            start = replace(start, time=max(start.time, order.since))  # it was ordered long before
        if ending and ending.time + _RENEWAL < start.time:
            yield ending
            ending = None
        if is_standing and (has_ended or start.action in (*_ENDS.values(), Action.TAKEN_BEFORE)):
            continue
        yield start
        if order.end and has_ended:
            # The end of a hold does not say what followed it.
            action = (
                Action.TAKEN_BEFORE
                if order.status is DrugStatus.HELD
                else _ENDS.get(order.status, Action.STOPPED)
            )
            evidence = Evidence(order.end.known, coded=order)
            end = replace(
                start, action=action, evidence=evidence, time=order.end.known, when=order.end.interval
            )
            ending = end if not ending or ending.time < end.time else ending
        elif start.action in (Action.STARTED, Action.HELD):
            ending, is_standing = None, True
    if ending:
        yield ending


def _action(order: CodedEvent, has_ended: bool) -> Action:
    if order.status is DrugStatus.HELD:
        return Action.HELD
    if has_ended or order.end or order.status is DrugStatus.ACTIVE:
        return Action.STARTED
    # A missing end does not mean ongoing: only the source can say that an order is active.
    return _ENDS.get(order.status, Action.TAKEN_BEFORE)


def _statement(key: str, order: CodedEvent, action: Action) -> DrugStatement:
    name, dose, known = name_of(order.code), dose_of(order), order.known or datetime.min
    return DrugStatement(
        key=key,
        concept=event_concept(order).concept,
        label=f"{name} {dose}".rstrip(),
        dose=dose,
        action=action,
        part=NotePart.DISCHARGE,
        evidence=Evidence(known, coded=order),
        time=known,
        when=order.time.interval if order.time and action not in _ENDS.values() else None,
        reason=order.reason or "",
        is_order=True,
    )
