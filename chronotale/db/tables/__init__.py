"""The SQLAlchemy tables, one module for each subject.

They are declared here and queried elsewhere in `db`. A change here needs a migration, and a test checks that
the two agree. Read `records.py` first.
"""

from chronotale.db.tables import (
    audit,
    first_screens,
    heads,
    imports,
    jobs,
    mentions,
    models,
    noted,
    records,
    review,
    verdicts,
)
from chronotale.db.tables.columns import metadata

__all__ = [
    "audit",
    "first_screens",
    "heads",
    "imports",
    "jobs",
    "mentions",
    "metadata",
    "models",
    "noted",
    "records",
    "review",
    "verdicts",
]
