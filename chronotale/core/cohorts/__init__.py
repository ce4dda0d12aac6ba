"""What a search for patients asks: a few steps, joined in time.

TOML or JSON goes in, and a checked `Query` comes out. `db/cohorts` runs it. Read `query.py`.
"""

from chronotale.core.cohorts.query import Query, Step, read_query

__all__ = ["Query", "Step", "read_query"]
