"""Dates an event: by the time that the note gives it, or else by the bounds that the note puts on it."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from chronotale.core.intervals import Moment, Precision
from chronotale.core.mentions import Offset, TimeType
from chronotale.core.records import Assertion, NoteDates
from chronotale.core.text.sections import SectionKind, Segmentation, StayPhase
from chronotale.core.timeline.events.assertions import Claim
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.links import Link
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_K = SectionKind
_BEFORE_THE_STAY = (_K.PAST_HISTORY, _K.HOME_MEDICATIONS)
_AT_THE_VISIT = (_K.EXAM, _K.REVIEW_OF_SYSTEMS)
_ORDERS = (_K.ASSESSMENT_PLAN, _K.INSTRUCTIONS, _K.DISCHARGE_MEDICATIONS)
_RANGE = frozenset(["to", "through", "until", "till", "-", "–"])


@dataclass(frozen=True, slots=True)
class EventTime:
    earliest: datetime | None = None
    latest: datetime | None = None
    offset: Offset | None = None
    why: str = ""


class EventDater:
    def __init__(self, segmentation: Segmentation, dates: NoteDates) -> None:
        self._dates = dates
        # A summary of a stay tells of other days than its own.
        self._looks_back = dates.discharged is not None or any(
            section.kind is _K.HOSPITAL_COURSE or section.stage is StayPhase.DISCHARGE
            for section in segmentation.sections
        )

    def event_time(
        self, sentence: Sentence, event: EventWords, claim: Claim, link: Link | None, scopes: Scopes
    ) -> EventTime:
        if link and link.dates_it and (when := _by_time(link, claim)):
            return when
        unresolved = link is not None and link.dates_it and link.time.mention.type is not TimeType.DURATION
        when = None if unresolved else self._by_stage(sentence, event, claim, scopes)
        when = when or self._by_default(sentence, claim, may_date=not unresolved)
        if link and not link.dates_it:
            return replace(
                when, why="; ".join(filter(None, [f"told under “{link.time.mention.text}”", when.why]))
            )
        return when

    def _by_stage(
        self, sentence: Sentence, event: EventWords, claim: Claim, scopes: Scopes
    ) -> EventTime | None:
        cues, section = scopes.over(event), sentence.section
        stages = {means: cue for means, cue in cues.items() if means.endswith(("admission", "discharge"))}
        stage = min(stages, key=lambda means: stages[means].distance, default=None)
        if (
            stage is None
            and section.stage
            and section.kind in (_K.EXAM, _K.RESULTS, _K.DISCHARGE_MEDICATIONS)
        ):
            stage = f"at {section.stage}"
        if stage is None or claim.assertion in (Assertion.SOMEONE_ELSE, Assertion.ALLERGY):
            return None
        relation, origin = stage.split()
        if claim.assertion is Assertion.HISTORICAL and relation != "before":
            return None
        moment = self._dates.admitted if origin == "admission" else self._dates.discharged
        if moment is None:
            return EventTime(offset=Offset(origin, 0, 1), why=stage) if relation == "at" else None
        if relation == "at":
            return _on(moment, stage)
        return (
            EventTime(latest=moment.end, why=stage)
            if relation == "before"
            else EventTime(moment.start, why=stage)
        )

    def _by_default(self, sentence: Sentence, claim: Claim, *, may_date: bool) -> EventTime:
        written, admitted, kind = self._dates.note_time, self._dates.admitted, sentence.section.kind
        assertion = claim.assertion
        if assertion in (Assertion.PLANNED, Assertion.CONDITIONAL):
            return (
                EventTime(written.start, why="after the note")
                if written and not sentence.past_tense
                else EventTime()
            )
        if admitted and kind in _BEFORE_THE_STAY:
            return EventTime(latest=admitted.end, why="before admission")
        end = written or self._dates.discharged
        if end is None:
            return EventTime()
        if may_date and assertion in (Assertion.PRESENT, Assertion.NEGATED, Assertion.POSSIBLE):
            if (
                admitted
                and kind is _K.HOSPITAL_COURSE
                and not sentence.past_perfect
                and admitted.start < end.end
            ):
                left = self._dates.discharged or end
                return EventTime(admitted.start, max(left.end, admitted.end), why="during the stay")
            if written and self._is_of_the_day(sentence, claim):
                return _on(written, "on the day of the note")
        return EventTime(latest=end.end, why="by the time of the note")

    def _is_of_the_day(self, sentence: Sentence, claim: Claim) -> bool:
        """What the writer finds, denies or orders as they write."""
        kind = sentence.section.kind
        if claim.change and kind in _ORDERS:
            return not sentence.past_tense
        if self._looks_back or kind in (_K.PAST_HISTORY, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY, _K.RESULTS):
            return False
        return kind in _AT_THE_VISIT or (
            claim.assertion is not Assertion.PRESENT and not sentence.past_tense and kind is not _K.OPENING
        )


def _on(moment: Moment, why: str) -> EventTime:
    if moment.precision in (Precision.YEAR, Precision.MONTH):
        return EventTime(moment.start, moment.end, why=why)
    day = Moment(moment.start.replace(hour=0, minute=0, second=0), Precision.DAY)
    return EventTime(day.start, day.end, why=why)


def _by_time(link: Link, claim: Claim) -> EventTime | None:
    time, lead = link.time.mention, link.lead
    if not (time.earliest or time.latest or time.offset):
        return None
    if time.type is not TimeType.DURATION:
        if span := _range(link):
            return span
        if link.is_an_end or lead in ("by", "before"):
            return EventTime(latest=time.latest, why=f"up to “{time.text}”") if time.latest else None
        if (lead == "after" and time.anchor == "calendar") or (
            lead == "since" and claim.assertion is Assertion.NEGATED
        ):
            return EventTime(time.earliest, why=f"{lead} “{time.text}”") if time.earliest else None
    return EventTime(time.earliest, time.latest, time.offset, f"dated by “{time.text}”")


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
