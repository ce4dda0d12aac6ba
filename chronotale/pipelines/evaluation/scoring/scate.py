"""Scores SCATE trees as SemEval-2018 task 6 did: an entity is right if all that hangs from it is right."""

from collections.abc import Hashable, Mapping
from graphlib import TopologicalSorter
from typing import TypeVar

from chronotale.core.mentions import Span
from chronotale.core.times import Entity
from chronotale.pipelines.evaluation.scoring.tally import Count, Tally
from chronotale.pipelines.formats import Document

Key = TypeVar("Key")

_UNSCORED = "Event"


def score_scate(gold: Document, found: Document, tally: Tally) -> None:
    """Raises graphlib.CycleError for entities that hang from themselves, and then counts nothing."""
    numbers: dict[Hashable, int] = {}
    wanted, given = _trees(gold, numbers), _trees(found, numbers)
    _count(tally.counts["entity"], wanted, given)
    wanted_at, given_at = ({(e.spans, e.type): e for e in trees.values()} for trees in (wanted, given))
    _count(tally.counts["entity span"], wanted_at, given_at)
    gold_names, found_names = _names(gold, gold.text), _names(found, gold.text)
    for number, entity in wanted.items():
        if number not in given:
            other = given_at.get((entity.spans, entity.type))
            what = "wrong properties" if other else "missed"
            tally.note(
                gold,
                _span(entity),
                what,
                _said(entity, gold_names),
                _said(other, found_names) if other else None,
            )
    for entity in given.values():
        if (entity.spans, entity.type) not in wanted_at:
            tally.note(gold, _span(entity), "false alarm", found=_said(entity, found_names))


def _trees(document: Document, numbers: dict[Hashable, int]) -> dict[int, Entity]:
    """Each entity under a number that it shares with every equal tree."""
    entities = {entity.id: entity for entity in document.scate or ()}
    links = {
        name: [value for _, value in entity.properties if value in entities]
        for name, entity in entities.items()
    }
    numbered: dict[str, int] = {}
    for name in TopologicalSorter(links).static_order():
        entity = entities[name]
        if entity.type != _UNSCORED:
            properties = frozenset(
                (key, numbered.get(value, value))
                for key, value in dict(entity.properties).items()
                if value in numbered or (value and value not in entities)
            )
            numbered[name] = numbers.setdefault((entity.spans, entity.type, properties), len(numbers))
    return {number: entities[name] for name, number in numbered.items()}


def _count(count: Count, wanted: Mapping[Key, Entity], given: Mapping[Key, Entity]) -> None:
    count.right += len(wanted.keys() & given.keys())
    count.gold += len(wanted)
    count.found += len(given)


def _span(entity: Entity) -> Span:
    return entity.spans[0] if entity.spans else Span(0, 0)


def _names(document: Document, text: str) -> dict[str, str]:
    return {entity.id: f"{entity.type} {text[slice(*_span(entity))]!r}" for entity in document.scate or ()}


def _said(entity: Entity, names: Mapping[str, str]) -> str:
    properties = (f"{key}={names.get(value, value)}" for key, value in sorted(entity.properties) if value)
    return f"{entity.type}({', '.join(properties)})"
