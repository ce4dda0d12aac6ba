"""Gathers the names that notes give to one illness or one procedure, so that it takes one row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from chronotale.core.concepts.normalising import key_words, without
from chronotale.core.records import EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.timeline import Item, SeriesKey, item_concept


def says_no_more(item: Item, other: Item) -> bool:
    """As "pneumonia" does beside "aspiration pneumonia", or "gastric bypass" beside the laparoscopic one."""
    said, fuller = item_concept(item), item_concept(other)
    if not (said.sites <= fuller.sites or fuller.concept) or (
        fuller.sides and not said.sides <= fuller.sides
    ):
        return False
    if said.concept and fuller.concept:
        if said.key == fuller.key and said.may_be(fuller):
            return True
        if not (said.concept.comes_in_episodes and other.coded):
            return False  # "hypertension" says something else than the pulmonary kind
        if said.concept.icd10[:3] == fuller.concept.icd10[:3] != "":
            return True
    if said.is_vague and item.kind is EventKind.PROBLEM:
        return False
    words = set(without(key_words(item.label), "sides"))
    return said.key == fuller.key or (bool(words) and words.issubset(key_words(other.label)))


def without_repeats(series: Mapping[SeriesKey, Sequence[Item]]) -> dict[SeriesKey, Sequence[Item]]:
    """A series that only notes give joins the coded one, or else the fullest, of the same thing."""
    found = dict(series)
    leaders: dict[EventKind, list[SeriesKey]] = defaultdict(list)
    named = {key: fullest(items) for key, items in series.items() if _is_named_many_ways(items[-1])}
    for key, item in sorted(named.items(), key=lambda pair: (not pair[1].coded, -len(pair[1].label))):
        fitting = (each for each in leaders[item.kind] if says_no_more(item, named[each]))
        if not item.coded and (leader := next(fitting, None)):
            found[leader] = in_order([*found[leader], *found.pop(key)])
        else:
            leaders[item.kind].append(key)
    return found


def in_order(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda item: item.earliest or item.latest or datetime.max)


def _is_named_many_ways(item: Item) -> bool:
    """Results are not, since each test has its own plot."""
    if item.kind is EventKind.TEST:
        return not item.coded and item.value is None and bool(cue("procedures.study").search(item.label))
    return item.kind in (EventKind.PROBLEM, EventKind.PROCEDURE)


def fullest(items: Sequence[Item]) -> Item:
    return max(items, key=lambda item: (bool(item.coded), len(item.label)))
