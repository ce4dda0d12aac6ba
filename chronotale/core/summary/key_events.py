"""The timeline's opening rows: what a colleague would tell first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from math import log10

from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.core.summary import noted_items
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drugs import is_cancer_treatment
from chronotale.core.summary.entries import DrugState, Entry, ProblemStatus, RankedSeries, Stay, Summary
from chronotale.core.summary.histories import is_operation
from chronotale.core.summary.problems import gravity
from chronotale.core.summary.safety import FULL_CODE
from chronotale.core.text.sections import DRUG_LISTS, SectionKind, Segmentation
from chronotale.core.timeline import Item, SeriesIndex, SeriesKey, item_concept, of_kind

_ROWS = 25
# Each kind has its share before any has more.
_SHARES = {EventKind.ENCOUNTER: 5, EventKind.PROBLEM: 8, EventKind.MEDICATION: 6}
_SHARE_OF_ANOTHER_KIND = 3
_WORTH_TELLING = 1.5
_LATEST_WEIGHED = 60  # items of a series
_NARROW = timedelta(days=32)
_STAY_WEIGHTS = {EncounterKind.INPATIENT: 9, EncounterKind.INTENSIVE_CARE: 8, EncounterKind.EMERGENCY: 5}
_DRUG_WEIGHTS = {DrugState.CURRENT: 2, DrugState.HELD: 3, DrugState.STOPPED: 1.5, DrugState.COMPLETED: 0.8}
_STRUCK = -100
_LISTS = DRUG_LISTS - {SectionKind.HOSPITAL_MEDICATIONS}
_OBSERVATIONS = {SectionKind.EXAM, SectionKind.REVIEW_OF_SYSTEMS}


def ranked_series(
    series: Mapping[SeriesKey, Sequence[Item]],
    summary: Summary,
    emergency_visits: Sequence[Stay],
    notes: Mapping[str, Segmentation],
) -> list[RankedSeries]:
    groups = dict(series)
    drugs = of_kind(series, EventKind.MEDICATION)
    for key, own in SeriesIndex().series(noted_items.drug_items(summary.drugs, drugs)).items():
        groups[key] = sorted(
            [*groups.get(key, ()), *own], key=lambda item: item.earliest or item.latest or datetime.max
        )
    weights = _weights(summary)
    found = list(_noted_series(summary, emergency_visits, of_kind(series, EventKind.ENCOUNTER)))
    for key, items in groups.items():
        latest = items[-_LATEST_WEIGHED:]
        importance = 0 if _repeats_a_stay(latest, summary.stays) else _importance(latest, weights, notes)
        found.append(RankedSeries(key, items, importance, any(item.sensitive for item in latest)))
    return sorted(found, key=lambda series: -series.importance)


def opening_rows(ranked: Iterable[RankedSeries], *, sensitive: bool = False) -> list[RankedSeries]:
    worthy = [
        series
        for series in ranked
        if series.importance >= _WORTH_TELLING and (sensitive or not series.sensitive)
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
    summary: Summary, emergency_visits: Sequence[Stay], items: Sequence[Item]
) -> Iterator[RankedSeries]:
    kind = EventKind.ENCOUNTER
    for stay in reversed(summary.stays):
        if stay.evidence[-1].note_id and (own := list(noted_items.stay_items(stay))):
            weight = _STAY_WEIGHTS[EncounterKind.INPATIENT]
            yield RankedSeries((kind, ("stay", stay.key)), own, weight, stay.sensitive, stay.label)
    coded = [
        item.earliest.date()
        for item in items
        if item.stay and item.stay.kind in _STAY_WEIGHTS and item.earliest
    ]
    for sensitive in (False, True):
        visits = (
            each
            for each in emergency_visits
            if each.sensitive is sensitive and each.start and each.start.date() not in coded
        )
        if own := list(map(noted_items.emergency_item, visits)):
            weight, name = _STAY_WEIGHTS[EncounterKind.EMERGENCY], "Emergency visits" * (len(own) > 1)
            yield RankedSeries((kind, ("emergency", sensitive)), own, weight, sensitive, name)
    if (status := summary.code_status) and status.label != FULL_CODE and status.evidence[0].note_id:
        item = noted_items.code_status_item(status)
        yield RankedSeries(
            (kind, "code status"), [item], _STAY_WEIGHTS[EncounterKind.INPATIENT], sensitive=False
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
            (stay.start or datetime.min) < (item.latest or datetime.max)
            and (item.earliest or datetime.min) < (stay.end or datetime.max)
            for stay in stays
        )
        for item in items
    )


def _weights(summary: Summary) -> dict[str, float]:
    """By concept, what its place in the summary adds. What a person struck is never told."""
    weights: dict[str, float] = {}
    for problem in reversed(summary.problems):
        is_active = problem.status is ProblemStatus.ACTIVE
        weights[_concept_key(problem)] = (2 if is_active else 1.5) + 0.5 * gravity(problem.concept)
    for drug in summary.drugs:
        has_a_reason = drug.reason and drug.status in (DrugState.STOPPED, DrugState.HELD)
        weights[drug.key] = _DRUG_WEIGHTS.get(DrugState(drug.status), 0) + 0.7 * bool(has_a_reason)
    weights |= {_concept_key(entry): _STRUCK for name, entry in summary.struck if name != "due"}
    return weights


def _concept_key(entry: Entry) -> str:
    return entry.concept.id if entry.concept else entry.key


def _importance(
    items: Sequence[Item], weights: Mapping[str, float], notes: Mapping[str, Segmentation]
) -> float:
    last = items[-1]
    if last.stay:
        return _STAY_WEIGHTS.get(last.stay.kind, _WORTH_TELLING)
    said, is_coded = item_concept(last), any(item.coded for item in items)
    sources = [source for item in items for source in item.sources]
    sections = {
        notes[each.note_id].section_at(each.mention.start).kind
        for each in sources[-20:]
        if each.note_id in notes
    }
    is_an_observation = not is_coded and sections <= _OBSERVATIONS
    is_vague = said.is_vague and not (is_coded or cue("key_events.study").search(last.label))
    is_vague |= (
        last.kind is EventKind.PROBLEM
        and not said.concept
        and bool(cue("problems.initials").fullmatch(last.label))
    )
    is_unknown_drug = last.kind is EventKind.MEDICATION and not (
        is_coded or said.concept or said.figures or last.change
    )
    if (
        is_an_observation
        or is_vague
        or is_unknown_drug
        or cue("key_events.background").search(last.label)
        or _is_clerical(last)
    ):
        return 0
    in_summary = weights.get(
        said.concept.id if said.concept else " ".join([said.key, *sorted(said.sites)]), 0
    )
    if (
        last.kind is EventKind.MEDICATION
        and not is_coded
        and all(map(_only_goes_on, items))
        and sections <= _LISTS
    ):
        return min(in_summary, 1)  # the header has it, and nothing happened to it
    return (
        _by_kind(last, items)
        + in_summary
        + 3 * any(event.principal for item in items for event in item.coded)
        + 1.5 * (SectionKind.CHIEF_COMPLAINT in sections)
        + (0 if is_coded else max(map(_by_date, items)))
        + 0.5 * log10(1 + len(sources) + min(len(items), 10))
    )


def _is_clerical(item: Item) -> bool:
    """A coded fact that repeats another: a stay's billing group, an old illness, a ventilator's setting."""
    return any(
        "DRG" in event.code.system or event.assertion is Assertion.HISTORICAL for event in item.coded
    ) or bool(item.coded and cue("key_events.coded_background").search(item.label))


def _only_goes_on(drug: Item) -> bool:
    return drug.change in (None, DrugChange.CONTINUED) and all(
        each.mention.time is None for each in drug.sources
    )


def _by_kind(last: Item, items: Sequence[Item]) -> float:
    concept, is_grave = item_concept(last).concept, bool(cue("key_events.grave").search(last.label))
    match last.kind:
        case EventKind.ENCOUNTER:
            return 1.5 if cue("key_events.care").search(last.label) else -1.5
        case EventKind.PROBLEM:
            return 2 * is_grave + 0.4 * bool(concept) + 0.2 * gravity(concept)
        case EventKind.MEDICATION:
            has_changed = any(item.change in (DrugChange.STARTED, DrugChange.STOPPED) for item in items)
            return (
                3 * is_cancer_treatment(concept)
                + 0.8 * has_changed
                + 0.4 * bool(concept)
                - 0.4 * bool(last.coded)
            )
        case EventKind.PROCEDURE:
            return 4 if is_operation(last) else 3.5 if is_grave else 0.7
    is_grave &= not last.coded  # a laboratory's "Intubated" says how a sample was taken
    if is_grave or cue("key_events.study").search(last.label):
        return 2.5 if is_grave else 0.7
    return min(2.5, 1.2 * log10(1 + sum(map(_is_abnormal, items)))) - (not last.coded)


def _is_abnormal(item: Item) -> bool:
    result = item.coded[0] if item.coded else None
    if result is None or result.value is None:
        return False
    return (result.high is not None and result.value > result.high) or (
        result.low is not None and result.value < result.low
    )


def _by_date(item: Item) -> float:
    """A writer gives a date to what matters, and what has none says little on a timeline."""
    if not (item.offset or (item.earliest and item.latest)):
        return 0 if item.earliest else -1
    if any(source.mention.time is not None for source in item.sources):
        return 2
    return 1 if item.earliest and item.latest and item.latest - item.earliest <= _NARROW else 0
