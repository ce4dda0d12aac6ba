"""Events: `describe_events` reads them in one note, and `build_timeline` merges a patient's."""

from chronotale.core.timeline.describing import describe_events
from chronotale.core.timeline.items import Basis, Item, NoteSource, Timing
from chronotale.core.timeline.merging import build_timeline
from chronotale.core.timeline.overview import Overview, overview

__all__ = [
    "Basis",
    "Item",
    "NoteSource",
    "Overview",
    "Timing",
    "build_timeline",
    "describe_events",
    "overview",
]
