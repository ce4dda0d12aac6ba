"""Chooses the anchor that each phrase counts from, using what the note has said up to that phrase."""

import re
from collections import deque
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from itertools import dropwhile, takewhile

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import NoteDates
from chronotale.core.text.sections import PAST_HISTORIES, Section, SectionKind, StayPhase
from chronotale.core.times.normaliser.header_dates import Calendar
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.parsing import ParsedNote
from chronotale.core.times.parser.tense import tense_of
from chronotale.core.times.scate.operators import Nearest, Origin, Tense
from chronotale.core.times.scate.periods import CalendarField, Part
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit, Unresolved

_K = SectionKind
_TAKEN_ON_ADMISSION = {_K.CHIEF_COMPLAINT, _K.PRESENT_ILLNESS, *PAST_HISTORIES, _K.FAMILY_HISTORY}
_TAKEN_ON_ADMISSION |= {_K.SOCIAL_HISTORY, _K.HOME_MEDICATIONS, _K.REVIEW_OF_SYSTEMS, _K.ALLERGIES}
_GIVEN_AT_DISCHARGE = {_K.FOLLOW_UP, _K.INSTRUCTIONS, _K.DISPOSITION, _K.DISCHARGE_MEDICATIONS}
_GIVEN_AT_DISCHARGE |= {_K.ASSESSMENT_PLAN}
_DAILY_HEADING = re.compile(r"subjective|interval|interim|events", re.IGNORECASE)
_NEARBY_CHARACTERS = 250
TRANSPLANT = re.compile(
    r"\b(?:transplant(?:ation|ed)?|(?:allo|auto|a|pb)?h?sct|(?:allo|auto)-?hct|bmt"
    r"|(?:car[ -]?t(?:[ -]cells?)?|stem[ -]cells?)(?: infusion| rescue| therapy)?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class NarrativeTime:
    """A time in the narrative, and where the note tells it. An admission or operation may have no `words`."""

    resolved: ResolvedTime
    span: Span
    sentence: Span
    section: Section
    words: str

    @classmethod
    def at(cls, resolved: ResolvedTime, context: Context) -> "NarrativeTime":
        return cls(resolved, context.span, context.sentence, context.section, context.text)

    @property
    def as_anchor(self) -> ResolvedTime:
        why = f"“{self.words}” ({self.resolved.value or self.resolved.why[:120]})"
        return replace(self.resolved, anchor="narrative", why=why) if self.words else self.resolved


class Anchors(Calendar):
    """The frame for one reading of a note. Its `context` is the phrase that the reader has reached."""

    def __init__(self, note: ParsedNote, dates: NoteDates, learned: dict[Origin, ResolvedTime]) -> None:
        super().__init__(note, dates)
        self.context = Context(note.segmentation, Span(0, 0))
        self.narrative: deque[NarrativeTime] = deque(maxlen=40)
        self.neighbour: tuple[NarrativeTime, Tense] | None = None  # the other end of "from March to May 2019"
        self.chosen: ResolvedTime | None = None  # what the phrase counts from, by a person or its own count
        self.quarter: ResolvedTime | None = None  # the first that is named, which a report is about
        self.asked: set[Origin] = set()
        given = {
            Origin.ADMISSION: dates.admitted,
            Origin.DISCHARGE: dates.discharged,
            Origin.BIRTH: dates.born,
        }
        self.known = learned | {
            origin: ResolvedTime.of(moment, origin.word, origin.word)
            for origin, moment in given.items()
            if moment
        }
        self.written = _written(dates.note_time, self.known.get(Origin.ADMISSION))
        self.sums_up_a_stay = _sums_up_a_stay(note, dates)

    def origin(self, origin: Origin) -> ResolvedTime:
        if self.chosen:
            return self.chosen
        match origin:
            case Origin.NOW:
                return self._now()
            case Origin.NARRATIVE:
                return self._narrative()
            case Origin.NEARBY:
                return previous.as_anchor if (previous := self._nearby()) else self._now()
            case Origin.EVENT:
                return self._event()
            case Origin.START:
                return self._start()
            case Origin.PRESENTATION:
                admitted = self.sums_up_a_stay or self.written.origin or Origin.ADMISSION in self.known
                return self.origin(Origin.ADMISSION) if admitted else self._now()
            case Origin.DISCHARGE if self._dates.last_discharged and self._looks_back_on_a_stay():
                return ResolvedTime.of(self._dates.last_discharged, origin.word, "the last discharge")
            case Origin.BIRTH if self._about_a_relative():
                raise Unresolved("it is a relative's age, not the patient's")
        self.asked.add(origin)
        if origin is Origin.TRANSPLANT and origin not in self.known and not self._tells_of_a_transplant:
            return self.origin(Origin.OPERATION)  # surgeons also write "day +2"
        if origin is Origin.LIFE:
            return self.known.get(origin) or self.origin(Origin.BIRTH)
        return self.known.get(origin) or ResolvedTime.undated(
            origin.word, origin.word, f"{origin.word} (date unknown)"
        )

    def reference(self, node: Nearest) -> tuple[ResolvedTime, Tense]:
        if self.chosen:
            return self.chosen, node.tense
        if self.neighbour:
            return self.neighbour[0].as_anchor, self.neighbour[1]
        in_course = self._in_course and node.tense is not Tense.FUTURE
        if node.part.cycle is Unit.DAY:
            return self._day_of(node, in_course)
        if node.part.cycle is Unit.WEEK:
            if in_course and Origin.ADMISSION in self.known:
                return self._narrative(), Tense.FUTURE
            return self._now(), node.tense
        previous = self._last_narrative_time()
        if previous and not previous.resolved.origin and self._goes_on_with(node, previous):
            return previous.as_anchor, Tense.PAST if self.context.follows("since") else Tense.ONWARD
        if node.part.field is CalendarField.QUARTER and node.tense is Tense.FUTURE:
            return self.written, Tense.UNKNOWN  # a quarter's results are due after it
        if self.written.anchor == "admission" and in_course:
            return self.written, Tense.ONWARD  # the note may be from any day of the stay
        return self.written, node.tense

    @cached_property
    def _tells_of_a_transplant(self) -> bool:
        return bool(TRANSPLANT.search(self.context.segmentation.text))

    @property
    def _in_course(self) -> bool:
        return self.context.section.kind is _K.HOSPITAL_COURSE

    def _looks_back_on_a_stay(self) -> bool:
        """A clinic note's "two days after discharge" is of a stay that it says nothing more about."""
        own_stay = self._sums_up_a_stay or self._dates.admitted or Origin.DISCHARGE in self.known
        return not own_stay and tense_of(self.context) is not Tense.FUTURE

    def _now(self) -> ResolvedTime:
        """A summary's history speaks as of admission, and its plan as of discharge."""
        section = self.context.section
        if self.sums_up_a_stay and not _DAILY_HEADING.search(section.heading):
            if section.stage is StayPhase.ADMISSION or (
                section.kind in _TAKEN_ON_ADMISSION and not section.stage
            ):
                return self.known.get(Origin.ADMISSION) or self.written
            if section.stage or section.kind in _GIVEN_AT_DISCHARGE:
                return self.known.get(Origin.DISCHARGE) or self.written
        return self.written

    def _day_of(self, node: Nearest, in_course: bool) -> tuple[ResolvedTime, Tense]:
        """A time of day belongs to the day last mentioned, if that is near, or else to today."""
        previous = self._last_narrative_time() if in_course else self._nearby()
        if _is_night(node.part) and node.tense is not Tense.FUTURE and not (previous and in_course):
            if in_course:
                return self.origin(Origin.ADMISSION).whole(Unit.DAY), Tense.UNKNOWN
            return self._now().whole(Unit.DAY, -1).then("the day before"), Tense.PAST
        if (
            previous
            and previous.resolved.grain <= Unit.DAY
            and (node.tense is not Tense.FUTURE or previous.sentence == self.context.sentence)
        ):
            return previous.as_anchor if previous.resolved.label else previous.as_anchor.whole(
                Unit.DAY
            ), Tense.UNKNOWN
        return self.origin(Origin.ADMISSION).whole(Unit.DAY) if in_course else self._now(), node.tense

    def _goes_on_with(self, node: Nearest, previous: NarrativeTime) -> bool:
        """In "Admitted on 3 March 2019. On 5 March...", the year carries over, however late the note is."""
        if self.written.anchor != "note" or self.written.origin:
            return True
        if node.tense is Tense.FUTURE or previous.resolved.grain > Unit.DAY:
            return False
        if node.part.field is CalendarField.MONTH:
            soon = (node.part.value - previous.resolved.point.month) % 12 <= 1
        else:
            soon = node.part.field is CalendarField.DAY
        return soon and self.written.start - previous.resolved.end > timedelta(days=300)

    def _last_narrative_time(self) -> NarrativeTime | None:
        """A new section starts a new narrative."""
        return (
            self.narrative[-1]
            if self.narrative and self.narrative[-1].section is self.context.section
            else None
        )

    def _nearby(self) -> NarrativeTime | None:
        """The last time mentioned, if it is in this sentence or the one before."""
        previous, context = self._last_narrative_time(), self.context
        if not previous or context.span.start - previous.span.end > _NEARBY_CHARACTERS:
            return None
        before = context.segmentation.sentence_at(max(0, context.sentence.start - 1))
        return previous if previous.sentence in (context.sentence, before) else None

    def _narrative(self) -> ResolvedTime:
        if previous := self._last_narrative_time():
            return previous.as_anchor
        if self._in_course:
            return self.origin(Origin.ADMISSION)
        if tense_of(self.context) is Tense.FUTURE:
            return self._now()
        return self._undated("an earlier event")

    def _start(self) -> ResolvedTime:
        """What "day 5" and "at 6 months" count from."""
        if tense_of(self.context) is Tense.FUTURE and not self.written.origin:
            return self._now()
        if self._in_course or (self.context.section.kind is _K.OPENING and self.sums_up_a_stay):
            return self.origin(Origin.ADMISSION)
        return ResolvedTime.undated("day 1", "narrative", "the start of the count (date unknown)")

    def _event(self) -> ResolvedTime:
        """In "two days after the biopsy", look for a dated sentence that tells of a biopsy."""
        named = _event_named(self.context)
        born = self.known.get(Origin.BIRTH)
        if named == ["delivery"] and born and self.written.start - born.start < timedelta(days=365):
            return born
        text = self.context.segmentation.text
        for previous in reversed(self.narrative):
            if previous.words and previous.sentence != self.context.sentence:
                start, end = (
                    max(previous.sentence.start, previous.span.start - 200),
                    min(previous.sentence.end, previous.span.end + 200),
                )
                if all(word[:5] in text[start:end].lower() for word in named):
                    return previous.as_anchor
        return self._undated(f"“{' '.join(named)}”")

    def _undated(self, name: str) -> ResolvedTime:
        return ResolvedTime.undated(
            f"event at {self.context.span.start}", "narrative", f"{name} (date unknown)"
        )

    def _about_a_relative(self) -> bool:
        subject = next((word for word in self.context.before if word in words("Relative Subject")), "")
        return self.context.section.kind is _K.FAMILY_HISTORY or subject in words("Relative")


def _event_named(context: Context) -> list[str]:
    """The words that end "two days after", or else the last word of "two days after delivery"."""
    if not context.said.endswith(
        ("before", "after", "following", "post", "to", "s/p")
    ) and not context.precedes("of"):
        return context.said.split()[-1:]
    lead = words("Determiner Subject of was were being first last initial")
    rest = dropwhile(lambda word: word in lead, context.after[:6])
    named = list(
        takewhile(lambda word: word.isalpha() and word not in words("Function showed revealed"), rest)
    )
    return named[:3] or ["an event"]


def _is_night(part: Part) -> bool:
    return part.name == "Night" and not part.sub


def _written(note_time: Moment | None, admission: ResolvedTime | None) -> ResolvedTime:
    if note_time:
        return ResolvedTime.of(note_time, "note", "the note's date")
    return admission or ResolvedTime.undated("note", "note", "the note (date unknown)")


def _sums_up_a_stay(note: ParsedNote, dates: NoteDates) -> bool:
    """True of a discharge summary, and not of a progress note or a later visit's."""
    if any(
        s.kind is _K.HOSPITAL_COURSE or s.stage is StayPhase.DISCHARGE for s in note.segmentation.sections
    ):
        return True
    if not (dates.note_time and dates.discharged):
        return False
    return timedelta(days=-1) < dates.note_time.start - dates.discharged.start < timedelta(days=7)
