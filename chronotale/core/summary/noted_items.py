"""Timeline items for what only the summary reads in notes: stays, code status, death, a plan's drugs."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import DrugChange, EventMention
from chronotale.core.records import Assertion, EventKind
from chronotale.core.summary.entries import CodeStatus, Drug, Entry, Evidence, Stay
from chronotale.core.summary.notes import DAY, day_of
from chronotale.core.summary.stays import UNNAMED
from chronotale.core.timeline import Item, NoteSource, Timing

_CHANGES = {
    "started": DrugChange.STARTED,
    "resumed": DrugChange.STARTED,
    "changed": DrugChange.CONTINUED,
    "held": DrugChange.HELD,
    "stopped": DrugChange.STOPPED,
}


def stay_items(stay: Stay) -> Iterator[Item]:
    """Its first day, its length and its last day, as far as each is known."""
    named = "" if stay.label == UNNAMED else f": {stay.label}"
    if stay.start:
        yield _item(stay, f"Admitted{named}", day_of(stay.start))
    if stay.start and stay.end:
        yield _item(stay, f"In hospital{named}", Interval(stay.start, stay.end), Timing.LASTED)
    if stay.end:
        yield _item(stay, "Discharged", Interval(stay.end - DAY, stay.end))


def emergency_item(visit: Stay) -> Item:
    named = "" if visit.label == UNNAMED else f": {visit.label}"
    return _item(visit, f"Emergency visit{named}", day_of(visit.start or datetime.min))


def code_status_item(status: CodeStatus, stays: Sequence[Stay]) -> Item:
    """What a discharge summary gives no day was decided at some time in its stay."""
    label, evidence = f"Code status: {status.label}", status.evidence[0]
    for stay in stays if status.since == day_of(evidence.time) else ():
        if stay.start and stay.end and any(each.note_id == evidence.note_id for each in stay.evidence):
            return _item(status, label, Interval(stay.start, stay.end), Timing.BOUNDED)
    return _item(status, label, status.since)


def death_item(death: Entry, when: Moment) -> Item:
    return _item(death, death.label, when.interval)


def drug_items(drugs: Sequence[Drug], items: Sequence[Item]) -> Iterator[Item]:
    """A start or a stop in a plan is only planned to the note's reader, and done to the summary."""
    told = {
        (source.note_id, source.mention.start)
        for item in items
        if item.sources and item.earliest
        for source in item.sources
    }
    for drug in drugs:
        for step in drug.history:
            evidence = step.evidence
            is_new = evidence.span and (evidence.note_id, evidence.span.start) not in told
            if is_new and step.when and step.action in _CHANGES:
                source = _source(
                    evidence, step.label, EventKind.MEDICATION, drug.concept.id if drug.concept else None
                )
                yield Item(
                    EventKind.MEDICATION,
                    step.label,
                    Assertion.PRESENT,
                    Timing.AT,
                    step.when.start,
                    step.when.end,
                    sensitive=drug.sensitive,
                    sources=(source,),
                    change=_CHANGES[step.action],
                )


def _item(entry: Entry, label: str, when: Interval | None, timing: Timing = Timing.AT) -> Item:
    source = _source(entry.evidence[0], label, EventKind.ENCOUNTER)
    start, end = (when.start, when.end) if when else (None, None)
    return Item(
        EventKind.ENCOUNTER,
        label,
        Assertion.PRESENT,
        timing,
        start,
        end,
        sources=(source,),
    )


def _source(evidence: Evidence, label: str, kind: EventKind, concept: str | None = None) -> NoteSource:
    assert evidence.span and evidence.note_id
    start, end = evidence.span
    mention = EventMention(start=start, end=end, text=label, label=label, kind=kind, concept=concept)
    written = None if evidence.time == datetime.min else Moment.of(evidence.time.date())
    return NoteSource(evidence.note_id, written, mention)
