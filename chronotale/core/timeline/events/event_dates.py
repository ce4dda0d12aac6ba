"""Dates an event: by the time that the note gives it, within the bounds that the note puts on it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

from chronotale.core.mentions import TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.bounds import DURING_THE_STAY, Bounds, EventTime
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.links import Link
from chronotale.core.timeline.events.narrative import Narrative
from chronotale.core.timeline.events.occurrences import Occurrence
from chronotale.core.timeline.events.origins import Origins
from chronotale.core.timeline.events.setting import Care, Setting

_RANGE = frozenset(["to", "through", "until", "till", "-", "–"])
_COMPLAINTS = (SectionKind.OPENING, SectionKind.CHIEF_COMPLAINT, SectionKind.PRESENT_ILLNESS)
_LENGTH = re.compile(r"P(\d+(?:\.\d+)?)([DWMY])")
_DAYS = {"D": 1, "W": 7, "M": 30.44, "Y": 365.25}
_NOT_OF_THE_STAY = (Assertion.SOMEONE_ELSE, Assertion.ALLERGY)


def event_times(setting: Setting, told: Sequence[Occurrence]) -> list[EventTime]:
    """A time for each occurrence."""
    dater = _Dater(setting, told)
    return [dater.time_of(occurrence) for occurrence in told]


class _Dater:
    def __init__(self, setting: Setting, told: Sequence[Occurrence]) -> None:
        self._setting, self._bounds = setting, Bounds(setting, told)
        self._origins = Origins(setting, told)
        self._narrative = Narrative(told, self._origins)

    def time_of(self, occurrence: Occurrence) -> EventTime:
        link, bounds = occurrence.dating_link, self._bounds
        said = (link and self._by_time(link, occurrence)) or self._by_stage(occurrence)
        said = said or self._origins.counted_back(occurrence)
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
            in_stay = is_counted and not looks_back and implied.why == DURING_THE_STAY
            return _within(said or EventTime(), implied if in_stay else bounds.widest(occurrence))
        implied = _within(bounds.implied(occurrence), bounds.widest(occurrence))
        return _within(implied, self._narrative.bounds(occurrence))

    def _by_time(self, link: Link, occurrence: Occurrence) -> EventTime | None:
        time, lead = self._origins.on_the_calendar(link.time.mention), link.lead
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


def _within(inner: EventTime, outer: EventTime) -> EventTime:
    """Both sets of bounds at once, or the first alone where they cannot both hold."""
    earliest = max(filter(None, [inner.earliest, outer.earliest]), default=None)
    latest = min(filter(None, [inner.latest, outer.latest]), default=None)
    if earliest and latest and earliest >= latest:
        return inner
    narrows = (earliest, latest) != (inner.earliest, inner.latest)
    why = "; ".join(filter(None, [inner.why, outer.why if narrows else ""]))
    return EventTime(earliest, latest, inner.offset or outer.offset, why)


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
