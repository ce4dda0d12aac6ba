"""What each phrase counts from, as a reader knows it on reaching that phrase."""

import re
from collections import deque
from dataclasses import dataclass, replace
from datetime import timedelta

from chronotale.core.intervals import Moment
from chronotale.core.layout import Section, SectionKind, Stage
from chronotale.core.mentions import Span
from chronotale.core.records import NoteDates
from chronotale.core.times.context import Context, words
from chronotale.core.times.header import Calendar
from chronotale.core.times.operators import Nearest, Origin, Tense
from chronotale.core.times.parsing import ParsedNote
from chronotale.core.times.parts import Field
from chronotale.core.times.places import Place, Unit, Unplaced

_K = SectionKind
_TAKEN_ON_ADMISSION = {_K.CHIEF_COMPLAINT, _K.PRESENT_ILLNESS, _K.PAST_HISTORY, _K.FAMILY_HISTORY}
_TAKEN_ON_ADMISSION |= {_K.SOCIAL_HISTORY, _K.HOME_MEDICATIONS, _K.REVIEW_OF_SYSTEMS, _K.ALLERGIES}
_GIVEN_AT_DISCHARGE = {
    _K.FOLLOW_UP,
    _K.INSTRUCTIONS,
    _K.DISPOSITION,
    _K.DISCHARGE_MEDICATIONS,
    _K.ASSESSMENT_PLAN,
}
_DAILY_HEADING = re.compile(r"subjective|interval|interim|events", re.IGNORECASE)
_RELATIVES = words(
    """mother father mom dad sister brother son daughter aunt uncle cousin grandmother grandfather parents sibling
    siblings wife husband niece nephew"""
)
_LITTLE_WORDS = words("the a an his her their this that of its he she they was were being first last initial")
_CLAUSE_WORDS = words("and but with for when which he she they we to at in on because showed revealed")
_NEARBY_CHARACTERS = 250


@dataclass(frozen=True, slots=True)
class Told:
    """A time in the narrative, and where the note tells it."""

    place: Place
    span: Span
    sentence: Span
    section: Section
    words: str

    @property
    def as_anchor(self) -> Place:
        value = self.place.value
        why = f"“{self.words}” ({value})" if value else f"“{self.words}” ({self.place.why[:120]})"
        return replace(self.place, anchor="narrative", why=why) if self.words else self.place


class Anchors(Calendar):
    """The frame for one reading of a note. `at` moves it to a phrase."""

    def __init__(self, note: ParsedNote, dates: NoteDates, learned: dict[Origin, Place]) -> None:
        super().__init__(note, dates)
        self.known = dict(learned)
        self.asked: set[Origin] = set()
        self.story: deque[Told] = deque(maxlen=40)
        self.neighbour: tuple[Told, Tense] | None = None  # the other end of "from March to May 2019"
        self.context = Context(note.layout, Span(0, 0))
        for origin, moment in (
            (Origin.ADMISSION, dates.admitted),
            (Origin.DISCHARGE, dates.discharged),
            (Origin.BIRTH, dates.born),
        ):
            if moment:
                self.known[origin] = Place.of(moment, origin.name.lower(), origin.name.lower())
        self.written = _written(dates.note_time, self.known.get(Origin.ADMISSION))
        self._looks_back = _looks_back(note, dates)

    def origin(self, origin: Origin) -> Place:
        match origin:
            case Origin.NOW:
                return self.now()
            case Origin.NARRATIVE:
                return self._narrative()
            case Origin.NEARBY:
                return told.as_anchor if (told := self._nearby()) else self.now()
            case Origin.EVENT:
                return self._event()
            case Origin.START:
                return self._start()
            case Origin.PRESENTATION:
                return self.known.get(Origin.ADMISSION) or self.now()
            case Origin.BIRTH if self._about_a_relative():
                raise Unplaced("it is a relative's age, not the patient's")
            case Origin.LIFE:
                self.asked.add(origin)
                return self.known.get(origin) or self.origin(Origin.BIRTH)
        self.asked.add(origin)
        name = origin.name.lower()
        return self.known.get(origin) or Place.undated(name, name, f"{name} (date unknown)")

    def now(self) -> Place:
        """A summary's history speaks as of admission, and its plan as of discharge."""
        section = self.context.section
        if self._looks_back and not _DAILY_HEADING.search(section.heading):
            if section.stage is Stage.ADMISSION or (
                section.kind in _TAKEN_ON_ADMISSION and not section.stage
            ):
                return self.known.get(Origin.ADMISSION) or self.written
            if section.stage or section.kind in _GIVEN_AT_DISCHARGE:
                return self.known.get(Origin.DISCHARGE) or self.written
        return self.written

    def reference(self, node: Nearest) -> tuple[Place, Tense]:
        if self.neighbour:
            return self.neighbour[0].as_anchor, self.neighbour[1]
        told, cycle, tense = self._last_told(), node.part.cycle, node.tense
        in_course = self.context.section.kind is _K.HOSPITAL_COURSE and tense is not Tense.FUTURE
        if cycle is Unit.DAY:
            if (
                node.part.name == "Night"
                and not node.part.sub
                and not (told and in_course)
                and tense is Tense.PAST
            ):
                return self.now().whole(Unit.DAY, -1).then("the day before"), tense
            if told and told.place.grain <= Unit.DAY and (in_course or self._nearby()):
                return told.as_anchor if told.place.label else told.as_anchor.whole(Unit.DAY), Tense.UNKNOWN
            return (self.origin(Origin.ADMISSION).whole(Unit.DAY) if in_course else self.now()), tense
        if cycle is Unit.WEEK:
            if in_course and Origin.ADMISSION in self.known:
                return self._narrative(), Tense.FUTURE
            return self.now(), tense
        if told and not told.place.origin and self._goes_on_with(node, told):
            return told.as_anchor, Tense.FUTURE
        if node.part.field is Field.QUARTER and tense is Tense.FUTURE:
            return self.written, Tense.UNKNOWN
        if self.written.anchor == "admission":  # the note may be from any day of the stay
            return self.written, Tense.UNKNOWN if tense is Tense.PAST and in_course else tense
        return self.written, tense

    def _goes_on_with(self, node: Nearest, told: Told) -> bool:
        """In "Admitted on 3 March 2019. On 5 March...", the year carries over, however late the note is."""
        if self.written.origin:
            return True
        if (
            node.tense is Tense.FUTURE
            or node.part.field not in (Field.MONTH, Field.DAY)
            or told.place.grain > Unit.DAY
        ):
            return False
        months_on = (node.part.value - told.place.point.month) % 12 if node.part.field is Field.MONTH else 0
        return months_on <= 1 and self.written.start - told.place.end > timedelta(days=300)

    def _last_told(self) -> Told | None:
        """A new section starts a new story."""
        return self.story[-1] if self.story and self.story[-1].section is self.context.section else None

    def _nearby(self) -> Told | None:
        """The last time told, if it is in this sentence or the one before."""
        told, context = self._last_told(), self.context
        if not told or context.span.start - told.span.end > _NEARBY_CHARACTERS:
            return None
        before = context.layout.sentence_at(max(0, context.sentence.start - 1))
        return told if told.sentence in (context.sentence, before) else None

    def _narrative(self) -> Place:
        if told := self._last_told():
            return told.as_anchor
        if self.context.section.kind is _K.HOSPITAL_COURSE:
            return replace(self.origin(Origin.ADMISSION), anchor="admission")
        if self.context.tense is Tense.FUTURE:
            return self.now()
        return self._unnamed("an earlier event (date unknown)")

    def _unnamed(self, why: str) -> Place:
        return Place.undated(f"event at {self.context.span.start}", "narrative", why)

    def _start(self) -> Place:
        """What "day 5" and "at 6 months" count from."""
        if self.context.section.kind is _K.HOSPITAL_COURSE or (
            self._looks_back and Origin.ADMISSION in self.known
        ):
            return self.origin(Origin.ADMISSION)
        if self.context.tense is Tense.FUTURE and not self.written.origin:
            return self.now()
        return Place.undated("day 1", "narrative", "the start of the count (date unknown)")

    def _event(self) -> Place:
        """In "two days after the biopsy", look for a dated sentence that tells of a biopsy."""
        said = [word for word in self.context.after[:6] if word not in _LITTLE_WORDS]
        stop = next(
            (i for i, word in enumerate(said) if not word.isalpha() or word in _CLAUSE_WORDS), len(said)
        )
        named = said[: min(stop, 3)] or self.context.text.lower().split()[-1:]
        text = self.context.layout.text
        for told in reversed(self.story):
            if told.words and told.sentence != self.context.sentence:
                sentence = text[
                    max(told.sentence.start, told.span.start - 200) : min(
                        told.sentence.end, told.span.end + 200
                    )
                ]
                if all(word[:5] in sentence.lower() for word in named):
                    return told.as_anchor
        return self._unnamed(f"“{' '.join(named)}” (date unknown)")

    def _about_a_relative(self) -> bool:
        if self.context.section.kind is _K.FAMILY_HISTORY:
            return True
        subject = next(
            (w for w in self.context.before if w in _RELATIVES or w in ("he", "she", "patient")), ""
        )
        return subject in _RELATIVES


def _written(note_time: Moment | None, admission: Place | None) -> Place:
    if note_time:
        return Place.of(note_time, "note", "the note's date")
    return admission or Place.undated("note", "note", "the note (date unknown)")


def _looks_back(note: ParsedNote, dates: NoteDates) -> bool:
    """Whether the note sums up a stay, unlike a progress note or a later visit's."""
    if any(s.kind is _K.HOSPITAL_COURSE or s.stage is Stage.DISCHARGE for s in note.layout.sections):
        return True
    if not (dates.note_time and dates.discharged):
        return False
    return timedelta(days=-1) < dates.note_time.start - dates.discharged.start < timedelta(days=7)
