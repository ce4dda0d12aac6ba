"""The dates that a note states about itself: "Admission Date:", "DOB", "Date of service"."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from chronotale.core.intervals import Moment, Precision
from chronotale.core.layout import SectionKind
from chronotale.core.records import NoteDates
from chronotale.core.times.context import Context
from chronotale.core.times.operators import Intersection, Nearest, Origin, Tense, TwoDigitYear, Year
from chronotale.core.times.parsing import ParsedNote
from chronotale.core.times.places import Place, Unit, Unplaced
from chronotale.core.times.trees import grain_of

_DATE = r"(?:date|dt)(?:\s?(?:/|and|&)\s?time)?"
_LABEL = re.compile(
    rf"""(?:(?P<admitted>(?:admission|admit|adm\.?)[ ]{_DATE}|{_DATE}[ ](?:of[ ])?admi(?:ssion|tted)|\bdoa)
      | (?P<discharged>(?:discharge|disch\.?|d/c|dc)[ ]{_DATE}|{_DATE}[ ](?:of[ ])?discharged?)
      | (?P<born>\bd\.?o\.?b\.?|birth[ ]?date|date[ ]of[ ]birth)
      | (?P<note_time>(?:note|visit|service|encounter|consult\w*|exam\w*|report|clinic|today's)[ ]{_DATE}|\bdos
          | {_DATE}[ ]of[ ](?:note|visit|service|encounter|consult\w*|exam\w*|evaluation|report|dictation))
      )[\s:=*|-]*$""",
    re.VERBOSE,
)
# These are labels only at the top of a note, and first in their line or column.
_SHORT_LABEL = re.compile(
    rf"(?:^|[\n\r\t|;,.]|  ) ?(?:(?P<admitted>admitted|admission|admit)|(?P<discharged>discharged?)|(?P<born>born)"
    rf"|(?P<note_time>{_DATE}|dictated|signed|written))(?: on)?[\s:=*-]*$"
)
_NOT_THIS_STAY = re.compile(
    r"(?:expected|anticipated|estimated|planned|target|previous|prior|last|mother|father|spouse)\W+(?:s )?$"
)
_LOOK_BACK = 48


def stated_dates(note: ParsedNote, dates: NoteDates) -> NoteDates:
    """The given dates, completed from the note's header. A summary with no date of its own has its discharge's."""
    for phrase in note.phrases:
        date = phrase.tree.interval if isinstance(phrase.tree, Intersection) else phrase.tree
        if not isinstance(date, Year | TwoDigitYear) or grain_of(date) > Unit.DAY:
            continue
        label = _label(Context(note.layout, phrase.span))
        if label and getattr(dates, label) is None:
            if isinstance(date, TwoDigitYear):
                date = replace(date, tense=Tense.PAST)
            with suppress(Unplaced, ValueError, OverflowError):
                place = replace(date, modifier=None).place(Calendar(note, dates, last_resort=True))
                grain = Unit.DAY if place.label else place.grain
                dates = replace(dates, **{label: Moment(grain.floor(place.start), Precision[grain.name])})
    return dates if dates.note_time else replace(dates, note_time=dates.discharged)


def _label(context: Context) -> str | None:
    text, start = context.layout.text, context.span.start
    left = text[max(0, start - _LOOK_BACK) : start].lower()
    label = _LABEL.search(left)
    if not label and context.section.kind is SectionKind.OPENING:
        if start < _LOOK_BACK and not left.strip("\ufeff \t\r\n#*") and not context.right.strip(" *"):
            return "note_time"  # the note opens with a date on a line of its own
        label = _SHORT_LABEL.search(left)
    return label.lastgroup if label and not _NOT_THIS_STAY.search(left[: label.start()]) else None


class Calendar:
    """The frame for dates that are written out, which need at most a century."""

    # Only a note's own date, with two digits and no other year in sight, is read by the POSIX rule: 69 is 1969.
    _POSIX = Moment(datetime(2067, 1, 1), Precision.YEAR)

    def __init__(self, note: ParsedNote, dates: NoteDates, last_resort: bool = False) -> None:
        self._note, self._dates, self._last_resort = note, dates, last_resort
        self._century: Place | Unplaced | None = None

    def century(self) -> Place:
        self._century = self._century or self._find_century()
        if isinstance(self._century, Unplaced):
            raise Unplaced(*self._century.args)
        return self._century

    def _find_century(self) -> Place | Unplaced:
        if moment := self._dates.note_time or self._dates.discharged or self._dates.admitted:
            return Place.of(moment, "note", "the note's date")
        years = [phrase.tree.value for phrase in self._note.phrases if isinstance(phrase.tree, Year)]
        if born := self._dates.born:
            years.append(born.start.year)
        if years:  # the note may be written a lifetime after the only year that it gives in full
            year = Place.of(
                Moment(datetime(max(years), 1, 1), Precision.YEAR), "narrative", "the note's year"
            )
            return replace(year, point=Unit.YEAR.add(year.point, 90 if self._last_resort else 30))
        if self._last_resort:
            return Place.of(self._POSIX, "note", "")
        return Unplaced("the note has no date to give a two-digit year its century")

    def origin(self, origin: Origin) -> Place:
        raise Unplaced("it is no written date")

    def reference(self, node: Nearest) -> tuple[Place, Tense]:
        raise Unplaced("it is no written date")
