"""A note's trees as the entities of the SCATE schema."""

from chronotale.core.times.entities.entities import Entity
from chronotale.core.times.entities.notes import scate_entities

__all__ = ["Entity", "scate_entities"]
