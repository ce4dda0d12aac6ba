"""What holds at the end of a record: problems, drugs, allergies, code status, stays and what is due.

A patient's coded record and tagged notes go in, and a `Summary` comes out. Each source makes statements
about a concept, and the statements are folded in order of time. Read `entries.py`, then `summarising.py`.
"""

from chronotale.core.summary.entries import Summary
from chronotale.core.summary.key_events import opening_rows, ranked_series
from chronotale.core.summary.summarising import Summariser, without_sensitive

__all__ = ["Summariser", "Summary", "opening_rows", "ranked_series", "without_sensitive"]
