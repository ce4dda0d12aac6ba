"""What holds at the end of a record: problems, drugs, allergies, code status, stays and what is due.

A patient's coded record and tagged notes go in, and a `Summary` comes out. Each source makes statements
about a concept, and the statements are folded in order of time. Read `entries.py`, then `summarising.py`.
"""

from chronotale.core.summary.entries import RankedSeries, Summary
from chronotale.core.summary.key_events import opening_rows
from chronotale.core.summary.sensitive import sensitive_entries, without_sensitive
from chronotale.core.summary.summarising import Summariser

__all__ = [
    "RankedSeries",
    "Summariser",
    "Summary",
    "opening_rows",
    "sensitive_entries",
    "without_sensitive",
]
