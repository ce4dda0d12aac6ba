"""Stores records under a source, as versions. No version is overwritten, and the newest one stands.

Records or a `RecordBatch` go in. New rows and their `LoadCounts` come out. Read `loader.py` first,
then `ledger.py` for how versions are added and `settling.py` for which of them stand.
"""

from chronotale.db.loading.loader import Loader, load_records, portions

__all__ = ["Loader", "load_records", "portions"]
