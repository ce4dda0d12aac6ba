"""How much a series matters: by its kind, its place in the summary, and whether its notes date it."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from math import log10

from chronotale.core.concepts.concept import Chronicity
from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_classes import is_cancer_treatment
from chronotale.core.summary.entries import DrugState, Entry, ProblemStatus, Summary
from chronotale.core.summary.histories import is_operation
from chronotale.core.summary.memo import Memo
from chronotale.core.summary.problems import gravity
from chronotale.core.summary.procedures import names_a_procedure, names_an_operation
from chronotale.core.text.sections import DRUG_LISTS, SectionKind, Segmentation
from chronotale.core.timeline import Item, SeriesKey, Timing, item_concept

WORTH_TELLING = 1.5
_NARROW = timedelta(days=32)
STAY_WEIGHTS = {EncounterKind.INPATIENT: 9, EncounterKind.INTENSIVE_CARE: 8, EncounterKind.EMERGENCY: 5}
_DRUG_WEIGHTS = {DrugState.CURRENT: 2, DrugState.HELD: 3, DrugState.STOPPED: 1.5, DrugState.COMPLETED: 0.8}
_STRUCK = -100
_LISTS = DRUG_LISTS - {SectionKind.HOSPITAL_MEDICATIONS}
_OBSERVATIONS = {SectionKind.EXAM, SectionKind.REVIEW_OF_SYSTEMS}


def summary_weights(summary: Summary) -> dict[str, float]:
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


class Weigher:
    """For one set of notes. A series is weighed again only if it, or its place in the summary, changes."""

    def __init__(self, notes: Mapping[str, Segmentation]) -> None:
        self.notes, self._keys, self._weighed = notes, Memo[set[str]](), Memo[float]()

    def importance(self, series: SeriesKey, items: Sequence[Item], weights: Mapping[str, float]) -> float:
        keys = self._keys.get(series, _keys, items)
        in_summary = min((weights[key] for key in keys if key in weights), default=0)
        return self._weighed.get(series, _importance, items, in_summary, self.notes)


def _importance(items: Sequence[Item], in_summary: float, notes: Mapping[str, Segmentation]) -> float:
    last = items[-1]
    if last.stay:
        return STAY_WEIGHTS.get(last.stay.kind, WORTH_TELLING)
    is_coded = any(item.coded for item in items)
    sources = [source for item in items for source in item.sources]
    sections = {
        notes[each.note_id].section_at(each.mention.start).kind
        for each in sources[-20:]
        if each.note_id in notes
    }
    if cue("key_events.background").search(last.label) or _is_clerical(last):
        return 0
    is_observed = sections <= _OBSERVATIONS and not any(map(_is_a_dated_act, items))
    if not is_coded and (is_observed or not (in_summary or any(map(_names_an_event, items)))):
        return 0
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


def _keys(items: Sequence[Item]) -> set[str]:
    named = {item.label: item for item in items if not item.stay}.values()
    return {_key(item) for item in named if item.coded or not item_concept(item).is_vague}


def _key(item: Item) -> str:
    said = item_concept(item)
    return said.concept.id if said.concept else " ".join([said.key, *sorted(said.sites)])


def _names_an_event(item: Item) -> bool:
    """The encoder also marks words such as "removed" or "management", which say nothing alone."""
    said, label = item_concept(item), item.label
    if _is_a_dated_act(item):
        return True
    if cue("key_events.only_wished").search(label):
        return False  # with no date, it is a code status
    match item.kind:
        case EventKind.ENCOUNTER:
            return bool(cue("key_events.care").search(label))
        case EventKind.MEDICATION:
            is_a_drug = not said.concept.is_a_class if said.concept else said.figures or item.change
            return bool(is_a_drug) and not cue("drugs.no_drug").search(label)
        case EventKind.PROBLEM:
            is_known = said.concept or said.chronicity or cue("key_events.grave").search(label)
            return not said.is_vague and bool(is_known)
    if said.is_vague:
        return bool(cue("procedures.study").search(label)) or _is_a_dated_noun(item)
    is_dated = item.kind is EventKind.PROCEDURE and _is_a_dated_noun(item)
    return is_dated or names_a_procedure(label) or item.value is not None


def _is_a_dated_act(item: Item) -> bool:
    """By its name, since the encoder can take "thoracentesis" for a problem and "CABG" for a test."""
    is_a_problem = item.kind is EventKind.PROBLEM and not names_an_operation(item.label)
    return _is_dated(item) and not is_a_problem and names_a_procedure(item.label)


def _is_a_dated_noun(item: Item) -> bool:
    return _is_dated(item) and not cue("key_events.no_noun").search(item.label)


def _is_dated(item: Item) -> bool:
    return item.timing is Timing.AT and any(each.mention.time is not None for each in item.sources)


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
    if not last.coded and _is_dated(last) and names_an_operation(last.label):
        return 4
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
    if is_grave or cue("procedures.study").search(last.label):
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


def is_a_symptom(item: Item, weights: Mapping[str, float]) -> bool:
    """Or any other problem that only a note names, and that the summary does not list."""
    return (
        item.kind is EventKind.PROBLEM
        and not (item.coded or cue("key_events.grave").search(item.label))
        and item_concept(item).chronicity in (Chronicity.FINDING, Chronicity.UNKNOWN)
        and _key(item) not in weights
    )
