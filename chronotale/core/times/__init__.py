"""Time expressions: `parse` finds them and builds their SCATE trees, and `resolve` dates them."""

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
