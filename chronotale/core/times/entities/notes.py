"""Converts a note to SCATE entities, including operators that TimeML leaves out, such as "since"."""

import re

from chronotale.core.mentions import Span
from chronotale.core.records import NoteDates
from chronotale.core.times.entities.entities import Entities, Entity, Properties
from chronotale.core.times.entities.trees import NOT_INCLUDED, TreeWriter
from chronotale.core.times.normaliser.header_dates import stated_dates
from chronotale.core.times.normaliser.resolving import resolve
from chronotale.core.times.parser.parsing import ParsedNote
from chronotale.core.times.scate.operators import IntervalNode
from chronotale.core.times.scate.resolved_times import ResolvedTime

# Each takes the time or the event that follows it: "since 1985", "after the biopsy".
_PREPOSITION = re.compile(
    r"\b(since|until|till|before|prior(?=\s+to\b)|after|by|from)\b(?:\s+to\b)?\s+(?:(?:the|an?|his|her|their|its)\s+)?(?=(\w+))",
    re.IGNORECASE,
)
_ONLY_WITH_A_TIME = ("by", "from")
# Each points away from the note's time, with no amount.
_ADVERB = re.compile(
    r"\b(?:(?P<This>current)|(?P<Last>recent|latest|previously)|(?P<Next>eventually))\b", re.IGNORECASE
)


def scate_entities(note: ParsedNote, dates: NoteDates) -> list[Entity]:
    """An entity comes after those that it links to."""
    text, entities = note.segmentation.text, Entities()
    written = stated_dates(note, dates).note_time
    now = ResolvedTime.of(written, "note", "") if written else None
    intervals: dict[int, str] = {}  # by where their phrases start
    in_phrase, previous = bytearray(len(text)), None
    for phrase, mention in zip(note.phrases, resolve(note, dates), strict=True):
        root = TreeWriter(text, entities, mention, now, previous).write(phrase.tree)
        in_phrase[phrase.start : phrase.end] = b"\1" * (phrase.end - phrase.start)
        if isinstance(phrase.tree, IntervalNode):
            intervals[phrase.start] = previous = root
    marked = {span.start for entity in entities for span in entity.spans}
    for match in _PREPOSITION.finditer(text):
        if not in_phrase[match.start()] and match.start() not in marked:
            _add_preposition(entities, match, intervals)
    for match in _ADVERB.finditer(text):
        if not in_phrase[match.start()]:
            semantics = None if match["This"] else NOT_INCLUDED
            entities.add(
                str(match.lastgroup),
                Span(*match.span()),
                {"Semantics": semantics, "Interval-Type": "DocTime"},
            )
    return list(entities)


def _add_preposition(entities: Entities, match: re.Match[str], intervals: dict[int, str]) -> None:
    word, span = match[1].lower(), Span(*match.span(1))
    target = next((intervals[at] for at in range(span.end, match.end() + 1) if at in intervals), None)
    if not target and word in _ONLY_WITH_A_TIME:
        return
    target = target or entities.add("Event", Span(*match.span(2)))
    if word in ("before", "prior", "by", "after"):
        linked: Properties = {"Semantics": NOT_INCLUDED, "Interval-Type": "Link", "Interval": target}
        entities.add("After" if word == "after" else "Before", span, linked)
        return
    given, other = ("Start", "End") if word in ("since", "from") else ("End", "Start")
    ends: Properties = {
        f"{given}-Interval-Type": "Link",
        f"{given}-Interval": target,
        f"{other}-Interval-Type": "Unknown" if word == "from" else "DocTime",
    }
    entities.add("Between", span, {**ends, "Start-Included": "Not-Included", "End-Included": "Not-Included"})
