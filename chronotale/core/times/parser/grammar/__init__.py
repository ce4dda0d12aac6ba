"""The grammar of time expressions, one module for each family of phrases.

Tokens go into a rule, and a SCATE tree comes out. Importing a module adds its rules to `GRAMMAR`. Read
`relative.py` first for typical rules.
"""

from chronotale.core.times.parser.grammar import (
    clinical,
    clock,
    cycles,
    dates,
    frequencies,
    lengths,
    lists,
    numbers,
    quarters,
    relative,
)
from chronotale.core.times.parser.grammar.base import GRAMMAR

# The categories that make a phrase by themselves. Of two readings of the same words, the first here wins.
PHRASES = ("Set", "Period", "Age", "Point", "Stretch", "Recurring", "TimeOfDay", "Vague", "List", "BareDay")

__all__ = [
    "GRAMMAR",
    "PHRASES",
    "clinical",
    "clock",
    "cycles",
    "dates",
    "frequencies",
    "lengths",
    "lists",
    "numbers",
    "quarters",
    "relative",
]
