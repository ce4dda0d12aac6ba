"""The days that a note counts from without giving them, where the days that it does give tell them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from chronotale.core.mentions import Span, TimeMention
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.bounds import EventTime
from chronotale.core.timeline.events.occurrences import Occurrence
from chronotale.core.timeline.events.setting import Care, Setting, is_a_discharge

_COUNTS_FROM = re.compile(r"(?:\S+ )?(?:s / p|status post|post|out from|from|after|following)\b|p\b")
_POSTOPERATIVE_DAY = re.compile(r"(?i)(?:pod|post-?op\w* day)\W*(\d+)")
_REACH = 14  # words
_DAY = timedelta(days=1)
_FORTNIGHT = 14  # days; a longer count is rounded to weeks or months


class Origins:
    def __init__(self, setting: Setting, told: Sequence[Occurrence]) -> None:
        self._written = setting.written
        self._days = _days(setting, told)
        self._operation = _operation(told)
        self._first_counts: dict[str, TimeMention] = {}  # a later count may add to the first
        for time in (time.mention for each in told for time in each.sentence.times_near(each.event, _REACH)):
            if time.offset:
                self._first_counts.setdefault(time.offset.origin, time)

    def on_the_calendar(self, time: TimeMention) -> TimeMention:
        if time.offset and (day := self._days.get(time.offset.origin)):
            with suppress(OverflowError):
                earliest, latest = day + time.offset.earliest * _DAY, day + time.offset.latest * _DAY
                return replace(time, earliest=earliest, latest=latest, offset=None)
        return time

    def counted_back(self, occurrence: Occurrence) -> EventTime | None:
        """An operation is dated by what counts from it: "now six weeks post repair", "POD 3 s/p repair"."""
        if occurrence.event.guess.span in self._operation and (start := self._days.get("operation")):
            return EventTime(start, start + _DAY, why="counted back from the day of discharge")
        if (time := _count_before(occurrence)) is None:
            return None
        day, days = None, 0.0
        if time.offset and self._written and self._first_counts.get(time.offset.origin) is time:
            day, days = self._written.start, time.offset.earliest
        elif time.anchor == "operation" and (found := _POSTOPERATIVE_DAY.fullmatch(time.text)):
            day, days = time.earliest, int(found[1])
        with suppress(OverflowError):
            if days > 0 and day:
                start = day - round(days) * _DAY
                slack = (days // _FORTNIGHT + 1 if days >= _FORTNIGHT else 0) * _DAY
                return EventTime(start - slack, start + slack + _DAY, why=f"counted back by “{time.text}”")
        return None


def _days(setting: Setting, told: Sequence[Occurrence]) -> dict[str, datetime]:
    """ "Discharged on post-operative day 6" dates the operation."""
    days = {}
    if setting.care is Care.STAY and setting.discharge:
        days["discharge"] = setting.discharge.start
        for link in filter(None, (each.dating_link for each in told if is_a_discharge(each))):
            offset = link.time.mention.offset
            if (
                offset
                and offset.origin in ("operation", "admission")
                and offset.latest - offset.earliest == 1
            ):
                with suppress(OverflowError):
                    days[offset.origin] = setting.discharge.start - offset.earliest * _DAY
    if setting.care is Care.STAY and setting.admission:
        days["admission"] = setting.admission.start
    return days


def _count_before(occurrence: Occurrence) -> TimeMention | None:
    """A count from the event up to the present."""
    sentence, first = occurrence.sentence, occurrence.event.first
    if sentence.narrates or not occurrence.claim.assertion.happened:
        return None
    for time in sentence.times_within(first - _REACH, first)[-1:]:
        between = sentence.words[time.last - 1 : first]
        if _COUNTS_FROM.match(" ".join(between)) and "," not in between:
            return time.mention
    return None


def _operation(told: Sequence[Occurrence]) -> set[Span]:
    """The procedures last said to have been done before the course starts to count post-operative days."""
    done: list[Occurrence] = []
    for each in told:
        offset = each.link.time.mention.offset if each.link else None
        if offset and offset.origin == "operation":
            return {one.event.guess.span for one in done if one.sentence is done[-1].sentence}
        section = each.sentence.section.kind
        is_done = section is SectionKind.PROCEDURES or (
            section is SectionKind.HOSPITAL_COURSE
            and not {"underwent", "performed"}.isdisjoint(each.sentence.words)
        )
        if is_done and each.event.kind is EventKind.PROCEDURE and each.claim.assertion is Assertion.PRESENT:
            done.append(each)
    return set()
