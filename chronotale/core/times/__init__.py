"""Finds and normalises time expressions.

A note's text and dates go in, and `TimeMention`s with TimeML values come out. `parse` builds a SCATE tree for
each phrase, and `resolve` turns the trees into dates. Read `parser/parsing.py` first.
"""

from chronotale.core.times.entities import Entity, scate_entities
from chronotale.core.times.normaliser.header_dates import stated_dates
from chronotale.core.times.normaliser.resolving import resolve
from chronotale.core.times.parser.parsing import MAX_NOTE_BYTES, ParsedNote, Phrase, parse, retyped
from chronotale.core.times.parser.settings import Settings

__all__ = [
    "MAX_NOTE_BYTES",
    "Entity",
    "ParsedNote",
    "Phrase",
    "Settings",
    "parse",
    "resolve",
    "retyped",
    "scate_entities",
    "stated_dates",
]
