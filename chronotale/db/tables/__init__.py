"""The tables. A change here needs a migration, and a test holds the two together."""

from chronotale.db.tables import heads, jobs, mentions, models, records
from chronotale.db.tables.columns import metadata

__all__ = ["heads", "jobs", "mentions", "metadata", "models", "records"]
