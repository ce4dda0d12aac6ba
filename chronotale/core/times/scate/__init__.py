"""A note's trees as the entities of the SCATE schema."""

from chronotale.core.times.scate.entities import Entity
from chronotale.core.times.scate.notes import scate_entities

__all__ = ["Entity", "scate_entities"]
