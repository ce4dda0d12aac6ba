"""A mention in a note, with all that merging needs to know of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Tagging, TimeType
from chronotale.core.records import Assertion, Note
from chronotale.core.timeline.assertions import is_only_a_cue
from chronotale.core.timeline.items import NoteSource, Timing
from chronotale.core.timeline.terms import Term, term

_WHOSE = re.compile(r" \(([^()]*)\)$")
_AGAIN = re.compile(r"(?i)\b(?:another|second|third|fourth|repeat|previous|prior|further)(?: \w+)? $")
_ONSET = re.compile(r"(?i)\b(?:diagnosed|since|onset|began|dx)\b")
_FEWEST_WORDS_IN_A_COPY = 8
_DAY = timedelta(days=1)


@dataclass(slots=True)
class Telling:
    source: NoteSource
    note: Note
    term: Term
    timing: Timing
    date: Interval | None  # where the note dates it, and does not just bound it
    whose: str  # a relative, or empty
    sentence: str

    @property
    def mention(self) -> EventMention:
        return self.source.mention

    @property
    def written(self) -> datetime:
        return self.source.written.known if self.source.written else datetime.max

    @property
    def passage(self) -> tuple[str, str] | None:
        """What a copy of it has too. Short sentences, such as "Fell today", recur without being copied."""
        long_enough = self.sentence.count(" ") >= _FEWEST_WORDS_IN_A_COPY - 1
        return (self.sentence, self.mention.label) if long_enough else None

    @property
    def is_another(self) -> bool:
        """ "A second fall" is not the fall that the note has told of."""
        start = self.mention.start
        return bool(_AGAIN.search(self.note.text, max(0, start - 30), start))

    @property
    def gives_onset(self) -> bool:
        return bool(_ONSET.search(self.sentence))


def tellings(note: Note, tagging: Tagging) -> Iterator[Telling]:
    for mention in tagging.events:
        if is_only_a_cue(mention.text) and mention.assertion is not Assertion.NEGATED:
            continue
        label = mention.label or mention.text
        whose = _WHOSE.search(label) if not mention.assertion.happened else None
        timing, date = _timing(mention, tagging), None
        if timing in (Timing.AT, Timing.LASTED) and mention.earliest and mention.latest:
            date = Interval(mention.earliest, mention.latest)
        source = NoteSource(note.id, note.dates.note_time, mention)
        yield Telling(
            source,
            note,
            term(label),
            timing,
            date,
            whose[1].lower() if whose else "",
            _sentence(note.text, mention),
        )


def _timing(mention: EventMention, tagging: Tagging) -> Timing:
    start, end = mention.earliest, mention.latest
    if not (start and end):
        return Timing.BOUNDED if start or end else Timing.UNPLACED
    time = None if mention.time is None else tagging.times[mention.time]
    if time and (time.earliest, time.latest) == (start, end):
        return Timing.LASTED if time.type is TimeType.DURATION else Timing.AT
    return Timing.AT if end - start <= _DAY else Timing.BOUNDED


def _sentence(text: str, mention: EventMention) -> str:
    """Near enough for telling copies, and far cheaper than laying the note out again."""
    before = text[max(0, mention.start - 200) : mention.start].rpartition(". ")[2].rpartition("\n")[2]
    return before + text[mention.start : mention.end + 200].partition(". ")[0].partition("\n")[0].rstrip(".")
