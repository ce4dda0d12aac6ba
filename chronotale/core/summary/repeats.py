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
    named = {key: fullest(items) for key, items in series.items() if _is_named_many_ways(items[-1])}
    keys = sorted(named, key=lambda key: (not named[key].coded, -len(named[key].label)))
    leaders: dict[tuple[EventKind, str], list[int]] = defaultdict(list)
    for at, key in enumerate(keys):
        item, terms = named[key], _index_terms(named[key])
        near = () if item.coded else sorted({each for term in terms for each in leaders[item.kind, term]})
        if leader := next((keys[each] for each in near if says_no_more(item, named[keys[each]])), None):
            found[leader] = in_order([*found[leader], *found.pop(key)])
        else:
            for term in terms:
                leaders[item.kind, term].append(at)
    return found


def _index_terms(item: Item) -> set[str]:
    """Two names of one thing share at least one of these."""
    said = item_concept(item)
    category = said.concept.icd10[:3] if said.concept else ""
    return {said.key, category, *without(key_words(item.label), "sides")} - {""}


def in_order(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda item: item.earliest or item.latest or datetime.max)


def _is_named_many_ways(item: Item) -> bool:
    """Results are not, since each test has its own plot."""
    if item.kind is EventKind.TEST:
        return not item.coded and item.value is None and bool(cue("procedures.study").search(item.label))
    return item.kind in (EventKind.PROBLEM, EventKind.PROCEDURE)


def fullest(items: Sequence[Item]) -> Item:
    return max(items, key=lambda item: (bool(item.coded), len(item.label)))
