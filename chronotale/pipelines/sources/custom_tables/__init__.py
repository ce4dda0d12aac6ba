"""A user's own tables of events, notes, stays or patients, recognised by their headings.

Read `reader.py` first. The words that it knows are in `assets/lexicon/tables.toml`.
"""

from chronotale.pipelines.sources.custom_tables.reader import Table, plan, tables_in

__all__ = ["Table", "plan", "tables_in"]
