"""Bounds an event by the days that its narrative passes: what is told between two days lies between them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from chronotale.core.mentions import TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.bounds import EventTime
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.links import Link
from chronotale.core.timeline.events.occurrences import Occurrence
from chronotale.core.timeline.events.origins import Origins

_TOLD_IN_ORDER = (SectionKind.OPENING, SectionKind.PRESENT_ILLNESS, SectionKind.HOSPITAL_COURSE)
_NEAR = 3  # sentences within which a narrative can be trusted to keep its order


class Narrative:
    def __init__(self, told: Sequence[Occurrence], origins: Origins) -> None:
        self._origins = origins
        days = (link for each in told if (link := each.dating_link) and _moves_the_story(link, each))
        self._days = sorted(days, key=_start)

    def bounds(self, occurrence: Occurrence) -> EventTime:
        sentence, link = occurrence.sentence, occurrence.link
        if not (link and _follows_in_the_story(occurrence, link)):
            return EventTime()
        last = self._origins.on_the_calendar(link.time.mention)
        if not (last.earliest and last.latest):
            return EventTime()
        index = bisect_right(self._days, occurrence.event.guess.span.start, key=_start)
        for day in self._days[index : index + 1]:
            following = self._origins.on_the_calendar(day.time.mention)
            is_near = (
                day.sentence.number - sentence.number <= _NEAR and day.sentence.passage == sentence.passage
            )
            if is_near and following.earliest and following.earliest >= last.earliest:
                return EventTime(
                    last.earliest, following.latest, why=f"told between “{last.text}” and “{following.text}”"
                )
        return EventTime(last.earliest, why=f"told after “{last.text}”")


def _start(link: Link) -> int:
    return link.time.mention.start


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
