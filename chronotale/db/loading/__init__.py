"""Stores records under a source. Loading only adds, and loading the same records again changes nothing.

Records or a `RecordBatch` go in. New rows and their `LoadCounts` come out. Read `loader.py` first.
"""

from chronotale.db.loading.loader import Loader, load_records, portions

__all__ = ["Loader", "load_records", "portions"]
