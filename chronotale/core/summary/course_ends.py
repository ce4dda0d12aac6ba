"""When a course of a drug ends, by the length or the last day that its sentence gives."""

import re
from datetime import datetime

from dateutil.relativedelta import relativedelta

from chronotale.core.mentions import EventMention, Span, TimeMention, TimeType
from chronotale.core.summary.cues import cue
from chronotale.core.summary.notes import SegmentedNote

_LENGTH = re.compile(r"P(\d{1,3})([DWM])")
_UNITS = {"D": "days", "W": "weeks", "M": "months"}


def end_of_course(
    note: SegmentedNote, mention: EventMention, clause: Span, start: datetime
) -> datetime | None:
    """A taper's steps add up, unless the last has no length."""
    lead = Span(max(note.sentence(mention).start, mention.start - 24), mention.start)
    end: datetime | None = None
    is_open = False
    for time in [*note.times_in(lead), *note.times_in(clause)]:
        words = note.text[max(0, time.start - 24) : time.start]
        if time.type is TimeType.DATE and time.start > mention.start and cue("drugs.until").search(words):
            return time.latest
        if (length := _length(note, mention, time)) and start != datetime.min:
            is_a_step = "then" in note.text[mention.end : time.start]
            end = (end if end and is_a_step else start) + length
            is_open = bool(cue("drugs.goes_further").match(note.text, time.end, clause.end))
    return None if is_open else end


def _length(note: SegmentedNote, mention: EventMention, time: TimeMention) -> relativedelta | None:
    length = _LENGTH.fullmatch(time.value or "") if time.type is TimeType.DURATION else None
    if not length or cue("drugs.so_far").search(note.before(time)):
        return None
    if time.start < mention.start:
        is_its_own = cue("drugs.of_its_length").fullmatch(note.text, time.end, mention.start)
    else:
        words = note.text[max(0, time.start - 24) : time.start] + time.text[:2].strip()
        is_its_own = cue("drugs.weaned").search(note.before(mention)) or cue("drugs.length").search(words)
    return relativedelta(**{_UNITS[length[2]]: int(length[1])}) if is_its_own else None  # type: ignore[arg-type]
