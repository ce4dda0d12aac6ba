"""Finds the phrases that one correction would fit as well: the same words, read the same way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventMention, Span, TimeMention
from chronotale.db.corrections import in_force
from chronotale.db.notes import notes_by_key
from chronotale.db.review import open_notes
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes

NOTES_AT_ONCE = 40

# What each field holds. A value, an anchor or a link is right for one place only.
_READ = {
    Field.TIME_TYPE: "type",
    Field.EVENT_KIND: "kind",
    Field.ASSERTION: "assertion",
    Field.CONCEPT: "concept",
}


def correction_at(note: TaggedNote, span: Span) -> Correction:
    """From what the machine read there to the last that people said, in the field that they set last."""
    made = [each for each in in_force(note.log) if each.span == span and each.field.decides in _READ]
    same = [each for each in made if each.field.decides is made[-1].field.decides]
    if not same or same[0].before == same[-1].after:
        raise ChronotaleError("Correct this phrase's type, kind, assertion or concept first.")
    return replace(same[0], after=same[-1].after)


def notes_to_search(store: Store, note: TaggedNote, change: Correction, after: int) -> list[int]:
    """The keys of the next notes that may hold its words."""
    words = note.stored.note.text[slice(*change.span)].split()
    return open_notes(store, note.layer, note.stored.key, words=words, after=after, limit=NOTES_AT_ONCE)


def similar_phrases(
    store: Store, note: TaggedNote, change: Correction, keys: Sequence[int]
) -> Iterator[tuple[TaggedNote, list[Correction]]]:
    """The change for each similar phrase in those notes that are still open. What a person decided stays."""
    words = note.stored.note.text[slice(*change.span)].split()
    pattern = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w)", re.IGNORECASE)
    stored = notes_by_key(store, open_notes(store, note.layer, note.stored.key, among=keys))
    for other in tagged_notes(store, stored, note.layer):
        decided = [each.span for each in in_force(other.log) if each.field.decides is change.field.decides]
        spans = (Span(*found.span()) for found in pattern.finditer(other.stored.note.text))
        alike = [
            span for span in spans if not any(map(span.overlaps, decided)) and _is_alike(other, span, change)
        ]
        if alike:
            yield other, [replace(change, span=span) for span in alike]


def _is_alike(note: TaggedNote, span: Span, change: Correction) -> bool:
    field = change.field.decides
    mentions: Sequence[TimeMention | EventMention] = (
        note.tagging.times if field is Field.TIME_TYPE else note.tagging.events
    )
    there = [each for each in mentions if each.span.overlaps(span)]
    if field is not change.field:  # a span that was drawn, where the machine marked less or nothing
        return all(span.start <= each.start and each.end <= span.end and each.span != span for each in there)
    return any(each.span == span and getattr(each, _READ[field]) == change.before for each in there)
