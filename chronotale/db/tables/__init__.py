"""The tables. A change here needs a migration, and a test holds the two together."""

from chronotale.db.tables import audit, heads, jobs, mentions, models, records, review
from chronotale.db.tables.columns import metadata

__all__ = ["audit", "heads", "jobs", "mentions", "metadata", "models", "records", "review"]
