"""A patient's timeline, from their coded record and their notes."""

from datetime import datetime

from chronotale.core.records import History
from chronotale.core.timeline.coded import coded_items
from chronotale.core.timeline.items import Item
from chronotale.core.timeline.known import TaggedNotes, known_on, record_end
from chronotale.core.timeline.tellings import tellings


def build_timeline(history: History, notes: TaggedNotes, as_known_on: datetime | None = None) -> list[Item]:
    """Items in time order, and the unplaced ones last."""
    if as_known_on:
        history, notes = known_on(history, notes, as_known_on)
    items = coded_items(history, as_known_on or record_end(history, notes))
    for note, tagging in notes:
        for told in tellings(note, tagging):
            m = told.mention
            items.append(
                Item(
                    m.kind,
                    m.label,
                    m.assertion,
                    told.timing,
                    m.earliest,
                    m.latest,
                    sources=(told.source,),
                    offset=m.offset,
                    change=m.change,
                )
            )
    return sorted(items, key=lambda item: item.earliest or item.latest or datetime.max)
