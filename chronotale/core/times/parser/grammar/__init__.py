"""The grammar of time expressions. Importing a module adds its rules."""

from chronotale.core.times.parser.grammar import (
    clinical,
    clock,
    dates,
    frequencies,
    lengths,
    lists,
    numbers,
    relative,
)
from chronotale.core.times.parser.grammar.base import GRAMMAR

# The categories that make a phrase by themselves. Of two readings of the same words, the first here wins.
PHRASES = ("Set", "Period", "Age", "Point", "Stretch", "Recurring", "TimeOfDay", "Vague", "List")

__all__ = [
    "GRAMMAR",
    "PHRASES",
    "clinical",
    "clock",
    "dates",
    "frequencies",
    "lengths",
    "lists",
    "numbers",
    "relative",
]
