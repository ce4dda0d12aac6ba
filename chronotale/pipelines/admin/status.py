"""How much a database holds."""

from chronotale.db.extractions import mention_counts
from chronotale.db.models import model_count
from chronotale.db.patients import record_counts
from chronotale.db.store import NoDatabaseError, Store

COUNTED = ("patients", "encounters", "coded_events", "notes", "times", "events", "corrections", "models")


def status(database: str | None) -> dict[str, int]:
    """A file that is not there yet holds nothing, and is not made."""
    try:
        store = Store.open(database)
    except NoDatabaseError:
        return dict.fromkeys(COUNTED, 0)
    with store:
        counts = record_counts(store) | mention_counts(store) | {"models": model_count(store)}
    return {name: counts[name] for name in COUNTED}
