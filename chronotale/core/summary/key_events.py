"""The timeline's opening rows: what a colleague would tell first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from chronotale.core.records import EncounterKind, EventKind
from chronotale.core.summary import noted_items
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import CodeStatus, RankedSeries, Stay, Summary
from chronotale.core.summary.importance import (
    STAY_WEIGHTS,
    WORTH_TELLING,
    Weigher,
    is_a_symptom,
    summary_weights,
)
from chronotale.core.summary.repeats import fullest, in_order, without_repeats
from chronotale.core.summary.sensitive import unnamed_if_sensitive
from chronotale.core.timeline import Item, SeriesIndex, SeriesKey, of_kind

_ROWS = 25
_MOST_SYMPTOMS = 3
_LONG_RECORD = 3  # notes, from which diagnoses tell the story and symptoms do not
# Each kind has its share before any has more.
_SHARES = {EventKind.ENCOUNTER: 5, EventKind.PROBLEM: 8, EventKind.MEDICATION: 6}
_SHARE_OF_ANOTHER_KIND = 3
_LONGEST_STAY = timedelta(days=120)  # of one whose start is not known
_LATEST_WEIGHED = 60  # items of a series


def ranked_series(
    series: Mapping[SeriesKey, Sequence[Item]],
    summary: Summary,
    emergency_visits: Sequence[Stay],
    code_statuses: Sequence[CodeStatus],
    weigher: Weigher,
) -> list[RankedSeries]:
    groups = without_repeats(series)
    drugs = of_kind(series, EventKind.MEDICATION)
    for key, own in SeriesIndex().series([*noted_items.drug_items(summary.drugs, drugs)]).items():
        groups[key] = in_order([*groups.get(key, ()), *own])
    weights = summary_weights(summary)
    found = list(
        _noted_series(summary, emergency_visits, code_statuses, of_kind(series, EventKind.ENCOUNTER))
    )
    for key, items in groups.items():
        latest = items[-_LATEST_WEIGHED:]
        importance = 0 if _repeats_a_stay(latest, summary.stays) else weigher.importance(key, latest, weights)
        is_gathered = key[0] is EventKind.PROBLEM and len(items) > len(series[key])
        name = fullest(latest).label if is_gathered and not fullest(items).coded else ""
        found.append(RankedSeries(key, items, importance, any(item.sensitive for item in latest), name))
    return _by_importance(
        _with_few_symptoms(found, weights, 0 if len(weigher.notes) >= _LONG_RECORD else _MOST_SYMPTOMS)
    )


def _with_few_symptoms(
    found: list[RankedSeries], weights: Mapping[str, float], most: int
) -> list[RankedSeries]:
    symptoms = _by_importance(
        each
        for each in found
        if is_a_symptom(each.items[-1], weights) and is_a_symptom(each.items[0], weights)
    )
    lesser = set(symptoms[most:])
    return [replace(each, importance=min(each.importance, 1)) if each in lesser else each for each in found]


def _by_importance(found: Iterable[RankedSeries]) -> list[RankedSeries]:
    return sorted(found, key=lambda series: -series.importance)


def opening_rows(ranked: Iterable[RankedSeries], *, sensitive: bool = False) -> list[RankedSeries]:
    worthy = [
        series
        for series in ranked
        if series.importance >= WORTH_TELLING and (sensitive or not series.sensitive)
        if any(item.earliest or item.latest or item.offset for item in series.items)
    ]
    counts: Counter[EventKind] = Counter()
    within, beyond = list[RankedSeries](), list[RankedSeries]()
    for series in worthy:
        kind = series.key[0]
        counts[kind] += 1
        (within if counts[kind] <= _SHARES.get(kind, _SHARE_OF_ANOTHER_KIND) else beyond).append(series)
    chosen = set((within + beyond)[:_ROWS])
    return [series for series in worthy if series in chosen]


def _noted_series(
    summary: Summary,
    emergency_visits: Sequence[Stay],
    code_statuses: Sequence[CodeStatus],
    items: Sequence[Item],
) -> Iterator[RankedSeries]:
    kind = EventKind.ENCOUNTER
    for stay in map(unnamed_if_sensitive, reversed(summary.stays)):
        if stay.evidence[-1].note_id and (own := list(noted_items.stay_items(stay))):
            weight = STAY_WEIGHTS[EncounterKind.INPATIENT]
            yield RankedSeries((kind, ("stay", stay.key)), own, weight, False, stay.label)
    coded = [
        item.earliest.date()
        for item in items
        if item.stay and item.stay.kind in STAY_WEIGHTS and item.earliest
    ]
    visits = (each for each in emergency_visits if each.start and each.start.date() not in coded)
    if own := [noted_items.emergency_item(unnamed_if_sensitive(each)) for each in visits]:
        weight, name = STAY_WEIGHTS[EncounterKind.EMERGENCY], "Emergency visits" * (len(own) > 1)
        yield RankedSeries((kind, "emergency"), own, weight, False, name)
    weight = STAY_WEIGHTS[EncounterKind.INPATIENT]
    if own := [noted_items.code_status_item(each, summary.stays) for each in code_statuses]:
        yield RankedSeries((kind, "code status"), own, weight, False, "Code status" * (len(own) > 1))
    if summary.death and summary.died and summary.death.evidence[0].note_id:
        yield RankedSeries(
            (kind, "death"), [noted_items.death_item(summary.death, summary.died)], weight, False
        )


def _repeats_a_stay(items: Sequence[Item], stays: Sequence[Stay]) -> bool:
    """Whether these are a note's "admitted" or "discharged", and each is of a stay that has its own row."""
    if (
        items[-1].kind is not EventKind.ENCOUNTER
        or items[-1].stay
        or not cue("key_events.stay").match(items[-1].label)
    ):
        return False
    return all(
        any(
            (stay.start or (stay.end - _LONGEST_STAY if stay.end else datetime.min))
            < (item.latest or datetime.max)
            and (item.earliest or datetime.min) < (stay.end or datetime.max)
            for stay in stays
        )
        for item in items
    )
