"""Dates an event: by the time that the note gives it, within the bounds that the note puts on it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from chronotale.core.mentions import Span, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.bounds import Bounds, EventTime
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.links import Link
from chronotale.core.timeline.events.occurrences import Occurrence
from chronotale.core.timeline.events.setting import Care, Setting, is_a_discharge

_RANGE = frozenset(["to", "through", "until", "till", "-", "–"])
_TOLD_IN_ORDER = (SectionKind.OPENING, SectionKind.PRESENT_ILLNESS, SectionKind.HOSPITAL_COURSE)
_COMPLAINTS = (SectionKind.OPENING, SectionKind.CHIEF_COMPLAINT, SectionKind.PRESENT_ILLNESS)
_LENGTH = re.compile(r"P(\d+(?:\.\d+)?)([DWMY])")
_DAYS = {"D": 1, "W": 7, "M": 30.44, "Y": 365.25}
_COUNTS_FROM = re.compile(r"(?:\S+ )?(?:s / p|status post|post|out from|from|after|following)\b|p\b")
_POSTOPERATIVE_DAY = re.compile(r"(?i)(?:pod|post-?op\w* day)\W*(\d+)")
_COUNT_REACH = 14  # words
_DAY, _LIFETIME = timedelta(days=1), 40_000
_NEAR = 3  # sentences within which a narrative can be trusted to keep its order
_NOT_OF_THE_STAY = (Assertion.SOMEONE_ELSE, Assertion.ALLERGY)


def event_times(setting: Setting, told: Sequence[Occurrence]) -> list[EventTime]:
    """A time for each occurrence."""
    dater = _Dater(setting, told)
    return [dater.time_of(occurrence) for occurrence in told]


class _Dater:
    def __init__(self, setting: Setting, told: Sequence[Occurrence]) -> None:
        self._setting, self._bounds = setting, Bounds(setting, told)
        self._origins = _origins(setting, told)
        self._operation = _operation(told)
        # The points in time that the narrative passes, in reading order.
        self._points = [link for each in told if (link := each.dating_link) and _moves_the_story(link, each)]
        self._points.sort(key=lambda link: link.time.index)

    def time_of(self, occurrence: Occurrence) -> EventTime:
        link, bounds = occurrence.dating_link, self._bounds
        said = (link and self._by_time(link, occurrence)) or self._by_stage(occurrence)
        said = said or self._as_an_origin(occurrence)
        if said and said.earliest and said.latest:
            return said
        is_vague = link is not None and link.time.mention.type is not TimeType.DURATION
        if said or is_vague:
            # A day that cannot be told may be any, but one that a course counts lies within the stay.
            is_counted = said and (
                said.offset or occurrence.sentence.section.kind is SectionKind.HOSPITAL_COURSE
            )
            looks_back = occurrence.stage == "before admission" or (
                link and link.time.mention.value == "PAST_REF"
            )
            implied = bounds.implied(occurrence)
            in_stay = is_counted and not looks_back and implied.why == "during the stay"
            return _within(said or EventTime(), implied if in_stay else bounds.widest(occurrence))
        implied = _within(bounds.implied(occurrence), bounds.widest(occurrence))
        return _within(implied, self._by_narrative(occurrence))

    def _by_time(self, link: Link, occurrence: Occurrence) -> EventTime | None:
        time, lead = self._on_the_calendar(link.time.mention), link.lead
        if time.value == "FUTURE_REF" and occurrence.claim.assertion.happened:
            return None  # "soon" in a story
        if not (time.earliest or time.latest or time.offset):
            return self._up_to_the_visit(time, occurrence)
        if time.type is not TimeType.DURATION:
            if span := _range(link):
                return span
            if link.is_an_end or lead in ("by", "before") or _tells_of_its_end(occurrence, link):
                return EventTime(None, time.latest, why=f"up to “{time.text}”") if time.latest else None
            if (lead == "after" and time.anchor == "calendar") or (
                lead == "since" and occurrence.claim.assertion is Assertion.NEGATED
            ):
                return EventTime(time.earliest, why=f"{lead} “{time.text}”") if time.earliest else None
        return EventTime(time.earliest, time.latest, time.offset, f"dated by “{time.text}”")

    def _up_to_the_visit(self, time: TimeMention, occurrence: Occurrence) -> EventTime | None:
        """A complaint's length runs up to the day on which it was heard: "presents with 10 days of cough"."""
        sentence, setting = occurrence.sentence, self._setting
        day = setting.admission if setting.care is Care.STAY else setting.written
        length = _LENGTH.fullmatch(time.value or "")
        if not (day and length and time.type is TimeType.DURATION and _is_a_complaint(occurrence)):
            return None
        if sentence.narrates and cue_words("arrivals").isdisjoint(sentence.words):
            return None
        with suppress(OverflowError):
            start = day.start - timedelta(round(float(length[1]) * _DAYS[length[2]]))
            return EventTime(start, day.end, why=f"for “{time.text}” up to the visit")
        return None

    def _as_an_origin(self, occurrence: Occurrence) -> EventTime | None:
        """An operation is dated by what counts from it: "now six weeks post repair", "POD 3 s/p repair"."""
        sentence, event, written = occurrence.sentence, occurrence.event, self._setting.written
        if not occurrence.claim.assertion.happened or sentence.past_perfect:
            return None
        for time in sentence.times_within(event.first - _COUNT_REACH, event.first)[-1:]:
            between = sentence.words[time.last - 1 : event.first]
            offset = time.mention.offset
            if _COUNTS_FROM.match(" ".join(between)) and "," not in between and not sentence.narrates:
                days = offset.earliest if offset else _days_after_operation(time.mention)
                day = written.start if offset and written else time.mention.earliest
                if day and days and 0 < days < _LIFETIME < day.toordinal():
                    slack = timedelta(days // 14 + 1 if days >= 14 else 0)  # weeks and months are rounded
                    start = day - timedelta(days)
                    return EventTime(
                        start - slack, start + slack + _DAY, why=f"counted back by “{time.mention.text}”"
                    )
        if event.guess.span in self._operation and (day := self._origins.get("operation")):
            return EventTime(day, day + _DAY, why="counted back from the day of discharge")
        return None

    def _on_the_calendar(self, time: TimeMention) -> TimeMention:
        if not time.offset or (origin := self._origins.get(time.offset.origin)) is None:
            return time
        with suppress(OverflowError):
            earliest, latest = (
                origin + timedelta(days) for days in (time.offset.earliest, time.offset.latest)
            )
            return replace(time, earliest=earliest, latest=latest, offset=None)
        return time

    def _by_stage(self, occurrence: Occurrence) -> EventTime | None:
        stage, assertion = occurrence.stage, occurrence.claim.assertion
        if stage is None or assertion in _NOT_OF_THE_STAY:
            return None
        if assertion is Assertion.HISTORICAL and not stage.startswith("before"):
            return None
        is_ahead = assertion in (Assertion.PLANNED, Assertion.CONDITIONAL)
        if self._setting.care is not Care.STAY and is_ahead:
            return None  # that discharge is yet to come
        if self._setting.care is Care.ACUTE and stage == "after discharge":
            return None  # from some other stay
        return self._bounds.at_stage(stage)

    def _by_narrative(self, occurrence: Occurrence) -> EventTime:
        """What is told after one day and before the next happened between them."""
        sentence, link = occurrence.sentence, occurrence.link
        if not (link and _follows_in_the_story(occurrence, link)):
            return EventTime()
        time = self._on_the_calendar(link.time.mention)
        if not (time.earliest and time.latest):
            return EventTime()
        index = bisect_right(
            self._points, occurrence.event.guess.span.start, key=lambda point: point.time.mention.start
        )
        for point in self._points[index : index + 1]:
            following = self._on_the_calendar(point.time.mention)
            is_near = (
                point.sentence.number - sentence.number <= _NEAR
                and point.sentence.passage == sentence.passage
            )
            if is_near and following.earliest and following.earliest >= time.earliest:
                return EventTime(
                    time.earliest, following.latest, why=f"told between “{time.text}” and “{following.text}”"
                )
        return EventTime(time.earliest, why=f"told after “{time.text}”")


def _origins(setting: Setting, told: Sequence[Occurrence]) -> dict[str, datetime]:
    """The days that undated counts start from. "Discharged on post-operative day 6" dates the operation."""
    origins = {}
    if setting.care is Care.STAY and setting.discharge:
        for link in filter(None, (each.dating_link for each in told if is_a_discharge(each))):
            offset = link.time.mention.offset
            if (
                offset
                and offset.origin in ("operation", "admission")
                and offset.latest - offset.earliest == 1
            ):
                with suppress(OverflowError):
                    origins[offset.origin] = setting.discharge.start - timedelta(offset.earliest)
    if setting.care is not Care.VISIT and setting.admission:
        origins["admission"] = setting.admission.start
    if setting.care is Care.STAY and setting.discharge:
        origins["discharge"] = setting.discharge.start
    return origins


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


def _days_after_operation(time: TimeMention) -> int | None:
    found = _POSTOPERATIVE_DAY.fullmatch(time.text)
    return int(found[1]) if found and time.anchor == "operation" else None


def _within(inner: EventTime, outer: EventTime) -> EventTime:
    """Both sets of bounds at once, or the first alone where they cannot both hold."""
    earliest = max(filter(None, [inner.earliest, outer.earliest]), default=None)
    latest = min(filter(None, [inner.latest, outer.latest]), default=None)
    if earliest and latest and earliest >= latest:
        return inner
    narrows = (earliest, latest) != (inner.earliest, inner.latest)
    why = "; ".join(filter(None, [inner.why, outer.why if narrows else ""]))
    return EventTime(earliest, latest, inner.offset or outer.offset, why)


def _is_a_day_told(link: Link) -> bool:
    time = link.time.mention
    is_exact = time.type is not TimeType.DURATION and not (time.value or "").endswith("_REF")
    return is_exact and not link.is_an_end and link.lead not in ("before", "since", "from")


def _moves_the_story(link: Link, occurrence: Occurrence) -> bool:
    is_past = occurrence.claim.assertion is Assertion.PRESENT and not link.sentence.present_tense
    return is_past and _is_a_day_told(link)


def _follows_in_the_story(occurrence: Occurrence, link: Link) -> bool:
    sentence, event = occurrence.sentence, occurrence.event
    if sentence.section.kind not in _TOLD_IN_ORDER or occurrence.claim.assertion is not Assertion.PRESENT:
        return False
    if not _is_a_day_told(link) or link.lead == "by" or sentence.past_perfect or link.sentence.present_tense:
        return False
    if occurrence.result and occurrence.result.is_former:
        return False
    if link.sentence is sentence:
        between = sentence.words[link.time.last : event.first]
        goes_on = any(a == "and" and b in ("was", "underwent", "received") for a, b in pairwise(between))
        return goes_on or not cue_words("then").isdisjoint(between)
    if not cue_words("out_of_order").isdisjoint(sentence.words) or not sentence.narrates:
        return False
    # "She had a splenectomy" may tell of any time, unlike "she was given heparin".
    may_be_history = (
        event.kind is not EventKind.TEST and "had" in sentence.words[max(0, event.first - 4) : event.first]
    )
    is_next = not cue_words("then").isdisjoint(sentence.words[: event.first])
    return is_next or (sentence.number - link.sentence.number <= _NEAR and not may_be_history)


def _is_a_complaint(occurrence: Occurrence) -> bool:
    sentence, claim = occurrence.sentence, occurrence.claim
    return (
        occurrence.event.kind is EventKind.PROBLEM
        and claim.assertion is Assertion.PRESENT
        and not claim.resolved
        and sentence.section.kind in _COMPLAINTS
        and cue_words("in_bouts").isdisjoint(sentence.words)
    )


def _tells_of_its_end(occurrence: Occurrence, link: Link) -> bool:
    """ "The rash resolved on Monday" began before Monday, unlike "a rash on Monday, which resolved"."""
    words, event, claim = occurrence.sentence.words, occurrence.event, occurrence.claim
    if (
        not claim.resolved
        or claim.assertion is Assertion.HISTORICAL
        or link.sentence is not occurrence.sentence
    ):
        return False
    follows_its_name = 0 <= link.time.first - event.last <= 1 and link.time.last < len(words) - 1
    return not follows_its_name and cue_words("onset").isdisjoint(words[: event.last + 2])


def _range(link: Link) -> EventTime | None:
    """ "From 3 March to 9 March"."""
    sentence = link.sentence
    times = sentence.times_near(link.time, 3)
    for start, end in pairwise(times):
        joined = end.first == start.last + 1 and sentence.word(start.last) in _RANGE
        first, last = start.mention.earliest, end.mention.latest
        if joined and link.time in (start, end) and first and last and first < last:
            return EventTime(first, last, why=f"from “{start.mention.text}” to “{end.mention.text}”")
    return None
