"""Clinical events, from one note's mentions to a patient's timeline.

In `events`, `describe_events` turns the encoder's predictions into dated events. In `patient`,
`build_timeline` merges the events of all notes with the coded record. Read `events/pipeline.py` first.
"""

from chronotale.core.timeline.events.pipeline import describe_events
from chronotale.core.timeline.patient.as_of import TaggedNotes, history_known_on, known_on, notes_known_on, record_end
from chronotale.core.timeline.patient.building import Timeline, build_timeline
from chronotale.core.timeline.patient.coded import event_concept, name_of
from chronotale.core.timeline.patient.items import Basis, Item, NoteSource, Timing
from chronotale.core.timeline.patient.note_mentions import mention_concept
from chronotale.core.timeline.patient.series import item_concept, series_keys

__all__ = [
    "Basis",
    "Item",
    "NoteSource",
    "TaggedNotes",
    "Timeline",
"event_concept","history_known_on","notes_known_on","mention_concept",
    "Timing",
    "build_timeline",
    "describe_events",
    "item_concept",
    "known_on",
    "name_of",
    "record_end",
    "series_keys",
]
