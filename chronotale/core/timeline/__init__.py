"""Events: `describe_events` reads them in one note, and `build_timeline` merges a patient's."""

from chronotale.core.timeline.building import Timeline, build_timeline
from chronotale.core.timeline.coded import name_of
from chronotale.core.timeline.describing import describe_events
from chronotale.core.timeline.items import Basis, Item, NoteSource, Timing
from chronotale.core.timeline.known import known_on, record_end
from chronotale.core.timeline.overview import Overview, overview
from chronotale.core.timeline.terms import term

__all__ = [
    "Basis",
    "Item",
    "NoteSource",
    "Overview",
    "Timeline",
    "Timing",
    "build_timeline",
    "describe_events",
    "known_on",
    "name_of",
    "overview",
    "record_end",
    "term",
]
