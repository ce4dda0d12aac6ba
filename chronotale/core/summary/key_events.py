"""The timeline's opening rows: what a colleague would tell first."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import log10

from chronotale.core.intervals import Moment
from chronotale.core.mentions import DrugChange, EventMention
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drugs import is_cancer_treatment
from chronotale.core.summary.entries import DrugState, Entry, ProblemStatus, Summary
from chronotale.core.summary.histories import is_operation
from chronotale.core.summary.problems import gravity
from chronotale.core.summary.stays import UNNAMED
from chronotale.core.timeline import Item, NoteSource, Timing, item_concept, series_keys

_ROWS = 20  # with the lanes' headings, 25
_MOST_OF_A_KIND = {EventKind.ENCOUNTER: 5, EventKind.PROBLEM: 9, EventKind.MEDICATION: 8}
_MOST_OF_ANOTHER_KIND = 5
_WORTH_TELLING = 2
_LATEST_WEIGHED = 200  # items of a series
_NARROW = timedelta(days=32)
_DRUG_WEIGHTS = {DrugState.CURRENT: 2.5, DrugState.HELD: 4, DrugState.STOPPED: 2, DrugState.COMPLETED: 1.5}


@dataclass(frozen=True, eq=False)
class Series:
    """The items of one concept."""

    key: tuple[EventKind, Hashable]
    items: Sequence[Item]
    importance: float
    sensitive: bool


def ranked_series(items: Iterable[Item], summary: Summary) -> list[Series]:
    """Of what happened to this patient, the most important first."""
    happened = [*(item for item in items if item.assertion.happened), *_items_of(summary)]
    groups: dict[tuple[EventKind, Hashable], list[Item]] = defaultdict(list)
    for item, key in zip(happened, series_keys(happened), strict=True):
        groups[key].append(item)
    weights = _weights(summary)
    found = (
        Series(key, own, _importance(own[-_LATEST_WEIGHED:], weights), any(item.sensitive for item in own[:50]))
        for key, own in groups.items()
    )
    return sorted(found, key=lambda series: -series.importance)


def opening_rows(ranked: Iterable[Series], *, sensitive: bool = False) -> list[Series]:
    rows: list[Series] = []
    counts: Counter[EventKind] = Counter()
    for series in ranked:
        kind = series.key[0]
        has_room = len(rows) < _ROWS and counts[kind] < _MOST_OF_A_KIND.get(kind, _MOST_OF_ANOTHER_KIND)
        is_placed = any(item.earliest or item.latest or item.offset for item in series.items)
        if has_room and is_placed and series.importance >= _WORTH_TELLING and (sensitive or not series.sensitive):
            rows.append(series)
            counts[kind] += 1
    return rows


def _items_of(summary: Summary) -> Iterator[Item]:
    """What only the summary has read from the notes."""
    for stay in summary.stays:
        if stay.evidence[-1].note_id and stay.end:
            label = UNNAMED if stay.label == UNNAMED else f"Admitted: {stay.label}"
            if stay.start:
                yield _item(stay, label, Timing.LASTED, stay.start, stay.end)
            else:
                label = label.replace("Admitted", "Discharged") if label != UNNAMED else "Discharged"
                yield _item(stay, label, Timing.AT, stay.end - timedelta(days=1), stay.end)
    if (status := summary.code_status) and status.label != "Full code" and status.evidence[0].note_id:
        if (time := status.evidence[0].time) != datetime.min:
            day = Moment.of(time.date())
            yield _item(status, f"Code status: {status.label}", Timing.AT, day.start, day.end)


def _item(entry: Entry, label: str, timing: Timing, start: datetime, end: datetime) -> Item:
    evidence, kind = entry.evidence[0], EventKind.ENCOUNTER
    assert evidence.span and evidence.note_id
    mention = EventMention(start=evidence.span.start, end=evidence.span.end, text=label, label=label, kind=kind)
    written = None if evidence.time == datetime.min else Moment.of(evidence.time.date())
    source = NoteSource(evidence.note_id, written, mention)
    return Item(kind, label, Assertion.PRESENT, timing, start, end, sensitive=entry.sensitive, sources=(source,))


def _weights(summary: Summary) -> dict[str, float]:
    """By concept, what its place in the summary adds. What a person struck is never told."""
    weights: dict[str, float] = {}
    for problem in reversed(summary.problems):
        is_active = problem.status is ProblemStatus.ACTIVE
        weights[_concept_key(problem)] = (2.5 if is_active else 1.5) + 0.6 * gravity(problem.concept)
    for drug in summary.drugs:
        has_a_reason = drug.reason and drug.status in (DrugState.STOPPED, DrugState.HELD)
        weights[drug.key] = _DRUG_WEIGHTS.get(DrugState(drug.status), 0) + bool(has_a_reason)
    weights |= {_concept_key(entry): -100 for name, entry in summary.struck if name != "due"}
    return weights


def _concept_key(entry: Entry) -> str:
    return entry.concept.id if entry.concept else entry.key


def _importance(items: Sequence[Item], weights: dict[str, float]) -> float:
    last = items[-1]
    if last.stay:
        return {EncounterKind.INPATIENT: 9, EncounterKind.INTENSIVE_CARE: 8, EncounterKind.EMERGENCY: 5}.get(
            last.stay.kind, _WORTH_TELLING
        )
    said = item_concept(last)
    if cue("key_events.background").search(last.label) or (said.is_vague and not last.coded):
        return 0
    in_summary = weights.get(said.concept.id if said.concept else " ".join([said.key, *sorted(said.sites)]), 0)
    is_principal = any(event.principal for item in items for event in item.coded)
    return (
        _by_kind(last, items)
        + in_summary
        + 3 * is_principal
        + 1.5 * any(map(_is_dated_by_a_note, items))
        + 0.5 * log10(1 + sum(len(item.sources) for item in items) + min(len(items), 10))
    )


def _by_kind(last: Item, items: Sequence[Item]) -> float:
    concept, is_grave = item_concept(last).concept, bool(cue("key_events.grave").search(last.label))
    match last.kind:
        case EventKind.ENCOUNTER:
            return 8 if cue("key_events.stay").match(last.label) else 1 * bool(cue("key_events.care").search(last.label))
        case EventKind.PROBLEM:
            return 1.5 * is_grave + 0.5 * bool(concept) + 0.2 * gravity(concept)
        case EventKind.MEDICATION:
            has_changed = any(item.change in (DrugChange.STARTED, DrugChange.STOPPED) for item in items)
            return 4 * is_cancer_treatment(concept) + 0.8 * has_changed
        case EventKind.PROCEDURE:
            return 4.5 if is_operation(last) else 3.5 if is_grave else 1
    abnormal = sum(map(_is_abnormal, items))
    return 2.5 * is_grave + 0.5 * (last.value is None and not last.coded) + min(2.5, 1.2 * log10(1 + abnormal))


def _is_abnormal(item: Item) -> bool:
    result = item.coded[0] if item.coded else None
    if result is None or result.value is None:
        return False
    return (result.high is not None and result.value > result.high) or (
        result.low is not None and result.value < result.low
    )


def _is_dated_by_a_note(item: Item) -> bool:
    """A writer gives a date to what matters. Every result has one."""
    if not (item.sources and item.earliest and item.latest) or item.value is not None:
        return False
    is_stated = any(source.mention.time is not None for source in item.sources)
    return is_stated or (item.latest - item.earliest <= _NARROW and bool(item.change or item.kind is EventKind.PROCEDURE))
