"""The dates that a note states about itself: "Admission Date:", "DOB", "Date of service"."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import cast

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import NoteDates
from chronotale.core.text.sections import SectionKind
from chronotale.core.times.parser.context import Context
from chronotale.core.times.parser.parsing import ParsedNote
from chronotale.core.times.scate.operators import Intersection, Nearest, Origin, Tense, TwoDigitYear, Year
from chronotale.core.times.scate.resolved_times import OFF_THE_CALENDAR, ResolvedTime, Unit, Unresolved
from chronotale.core.times.scate.trees import grain_of

_DATE = r"(?:date|dt)(?:\s?(?:/|and|&)\s?time)?"
_WRITING = r"(?:note|visit|service|encounter|consult\w*|exam\w*|evaluation|report|dictation|clinic|today's)"
_LABEL = re.compile(
    rf"""(?:(?P<admitted>(?:admission|admit|adm\.?)[ ]{_DATE}|{_DATE}[ ](?:of[ ])?admi(?:ssion|tted)|\bdoa)
      | (?P<discharged>(?:discharge|disch\.?|d/c|dc)[ ]{_DATE}|{_DATE}[ ](?:of[ ])?discharged?)
      | (?P<born>\bd\.?o\.?b\.?|birth[ ]?date|date[ ]of[ ]birth)
      | (?P<note_time>{_WRITING}[ ]{_DATE}|{_DATE}[ ]of[ ]{_WRITING}|\bdos)
      )[\s:=*|-]*$""",
    re.VERBOSE,
)
# These are labels only at the top of a note, and first in their line or column.
_SHORT_LABEL = re.compile(
    rf"""(?:^|[\n\r\t|;,.]|[ ][ ]|\d[ ])[ ]?
      (?:(?P<admitted>admitted|admission|admit)|(?P<discharged>discharged?)|(?P<born>born)
      | (?P<note_time>{_DATE}|dictated|signed|written))(?:[ ]on)?[\s:=*-]*$""",
    re.VERBOSE,
)
_NOT_THIS_STAY = re.compile(
    r"(?:expected|anticipated|estimated|planned|target|previous|prior|last|mother|father|spouse)\W+(?:s )?$"
)
_LOOK_BACK = 48


def stated_dates(note: ParsedNote, dates: NoteDates) -> NoteDates:
    """The given dates, completed from the header. A summary with no date of its own has its discharge's."""
    stated: dict[str, Year | TwoDigitYear] = {}
    for phrase in note.phrases:
        date = phrase.tree.interval if isinstance(phrase.tree, Intersection) else phrase.tree
        written_out = isinstance(date, Year | TwoDigitYear) and grain_of(date) <= Unit.DAY
        if written_out and (label := _label(Context(note.segmentation, phrase.span))):
            stated.setdefault(label, cast(Year | TwoDigitYear, date))
    # A date of birth takes its century from the others.
    for label in sorted(stated, key=lambda label: label == "born"):
        if getattr(dates, label) is None:
            with suppress(Unresolved, *OFF_THE_CALENDAR):
                dates = replace(
                    dates, **{label: _moment(stated[label], Calendar(note, dates, last_resort=True))}
                )
    return dates if dates.note_time else replace(dates, note_time=dates.discharged)


def _moment(date: Year | TwoDigitYear, calendar: "Calendar") -> Moment:
    if isinstance(date, TwoDigitYear):
        date = replace(date, years_ahead=min(1, date.years_ahead))
    resolved = replace(date, modifier=None).resolve(calendar)
    grain = Unit.DAY if resolved.label else resolved.grain
    return Moment(grain.floor(resolved.start), Precision[grain.name])


def _label(context: Context) -> str | None:
    text, start = context.segmentation.text, context.span.start
    left = text[max(0, start - _LOOK_BACK) : start].lower()
    label = _LABEL.search(left)
    if not label and context.section.kind is SectionKind.OPENING:
        if start < _LOOK_BACK and not left.strip("\ufeff \t\r\n#*") and not context.right.strip(" *"):
            return "note_time"  # the note opens with a date on a line of its own
        label = _SHORT_LABEL.search(left)
    return label.lastgroup if label and not _NOT_THIS_STAY.search(left[: label.start()]) else None


class Calendar:
    """The frame for dates that are written out, which need at most a century."""

    # A header with no full year in sight is read by the POSIX rule, in which 69 is 1969 and 68 is 2068.
    _POSIX = Moment(datetime(2067, 1, 1), Precision.YEAR)

    def __init__(self, note: ParsedNote, dates: NoteDates, last_resort: bool = False) -> None:
        self._note, self._dates, self._last_resort = note, dates, last_resort

    def century(self) -> ResolvedTime:
        if self._century is None:
            raise Unresolved("the note has no date to give a two-digit year its century")
        return self._century

    @cached_property
    def _century(self) -> ResolvedTime | None:
        if moment := self._dates.note_time or self._dates.discharged or self._dates.admitted:
            return ResolvedTime.of(moment, "note", "the note's date")
        years = [phrase.tree.value for phrase in self._note.phrases if isinstance(phrase.tree, Year)]
        if born := self._dates.born:
            years.append(born.start.year)
        if not years:
            return ResolvedTime.of(self._POSIX, "note", "") if self._last_resort else None
        year = ResolvedTime.of(
            Moment(datetime(max(years), 1, 1), Precision.YEAR), "narrative", "the note's year"
        )
        # The note may be written a lifetime after the only year that it gives in full.
        return replace(year, point=Unit.YEAR.add(year.point, 90 if self._last_resort else 30))

    def origin(self, origin: Origin) -> ResolvedTime:
        raise Unresolved("it is no written date")

    def reference(self, node: Nearest) -> tuple[ResolvedTime, Tense]:
        raise Unresolved("it is no written date")
