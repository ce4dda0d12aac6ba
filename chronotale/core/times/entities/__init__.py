"""Writes a note's time expressions in the SCATE annotation schema.

A `ParsedNote` goes in, and a flat list of entities that refer to each other by id comes out. Read `notes.py`
first.
"""

from chronotale.core.times.entities.entities import Entity
from chronotale.core.times.entities.notes import scate_entities

__all__ = ["Entity", "scate_entities"]
