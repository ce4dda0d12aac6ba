"""Clinical events, from one note's mentions to a patient's timeline.

In `events`, `describe_events` turns the encoder's predictions into dated events. In `patient`,
`build_timeline` merges the events of all notes with the coded record. Read `events/pipeline.py` first.
"""

from chronotale.core.timeline.events.pipeline import describe_events
from chronotale.core.timeline.patient.as_of import (
    TaggedNotes,
    history_known_on,
    known_on,
    notes_known_on,
    record_end,
)
from chronotale.core.timeline.patient.building import Timeline, build_timeline
from chronotale.core.timeline.patient.coded import dose_of, event_concept, name_of
from chronotale.core.timeline.patient.items import Basis, Item, NoteSource, Timing
from chronotale.core.timeline.patient.note_mentions import mention_concept
from chronotale.core.timeline.patient.series import SeriesIndex, SeriesKey, item_concept, of_kind

__all__ = [
    "Basis",
    "Item",
    "NoteSource",
    "SeriesIndex",
    "SeriesKey",
    "TaggedNotes",
    "Timeline",
    "Timing",
    "build_timeline",
    "describe_events",
    "dose_of",
    "event_concept",
    "history_known_on",
    "item_concept",
    "known_on",
    "mention_concept",
    "name_of",
    "notes_known_on",
    "of_kind",
    "record_end",
]
