"""The bounds that a note puts on an event without dating it: by its section, and by the visit or the stay."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from chronotale.core.intervals import Interval
from chronotale.core.mentions import DrugChange, Offset, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import DRUG_LISTS, SectionKind, StayPhase
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.occurrences import Occurrence
from chronotale.core.timeline.events.setting import Care, Setting, is_a_discharge, is_an_arrival

_K = SectionKind
_BEFORE_THE_STAY = {_K.PAST_HISTORY, _K.SURGICAL_HISTORY, _K.HOME_MEDICATIONS, _K.ADMISSION_MEDICATIONS}
_LEAD_UP = {_K.CHIEF_COMPLAINT, _K.PRESENT_ILLNESS}
_OBSERVED = {_K.EXAM, _K.RESULTS, _K.PROCEDURES, _K.HOSPITAL_MEDICATIONS, _K.HOSPITAL_COURSE}
_CONCLUDED = {_K.ASSESSMENT_PLAN, _K.DIAGNOSES}
_ON_LEAVING = {
    _K.DISCHARGE_MEDICATIONS,
    _K.STOPPED_MEDICATIONS,
    _K.DISPOSITION,
    _K.INSTRUCTIONS,
    _K.FOLLOW_UP,
}
_BACKGROUND = {*_BEFORE_THE_STAY, _K.PROBLEM_LIST, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY, _K.ALLERGIES}
_OF_THIS_CARE = (Assertion.PRESENT, Assertion.NEGATED, Assertion.POSSIBLE)
_NEW = re.compile(r"(?i)\b(?:acute|new(?:ly|[- ]onset| diagnos\w+)?|first)\b")


@dataclass(frozen=True, slots=True)
class EventTime:
    earliest: datetime | None = None
    latest: datetime | None = None
    offset: Offset | None = None
    why: str = ""


class Bounds:
    def __init__(self, setting: Setting, told: Sequence[Occurrence]) -> None:
        self._setting = setting
        self._arrivals: dict[int, Occurrence] = {}  # the first in each section
        for each in filter(is_an_arrival, told):
            self._arrivals.setdefault(each.sentence.section.start, each)
        # A problem that the note traces back did not begin at this visit, wherever else it is named.
        self._older = {_head(each) for each in told if self._is_traced_back(each)}

    def implied(self, occurrence: Occurrence) -> EventTime:
        """Where an event lies of whose time nothing is said."""
        if occurrence.claim.assertion in (Assertion.PLANNED, Assertion.CONDITIONAL):
            return self._ahead(occurrence)
        if self._is_of_this_care(occurrence):
            stay = self._setting.care is Care.STAY
            if when := self._in_a_stay(occurrence) if stay else self._at_a_visit(occurrence):
                return when
        return self.widest(occurrence)

    def widest(self, occurrence: Occurrence) -> EventTime:
        """What holds whatever else is said of its time."""
        setting, kind = self._setting, occurrence.sentence.section.kind
        if occurrence.claim.assertion in (Assertion.PLANNED, Assertion.CONDITIONAL):
            return EventTime()
        if setting.admission and (kind in _BEFORE_THE_STAY or (kind in _LEAD_UP and setting.has_a_course)):
            return EventTime(latest=setting.admission.end, why="by the day of admission")
        return EventTime(latest=setting.end, why="by the time of the note") if setting.end else EventTime()

    def at_stage(self, stage: str) -> EventTime | None:
        relation, origin = stage.split()
        day = self._setting.day_of(origin)
        if day is None:
            return EventTime(offset=Offset(origin, 0, 1), why=stage) if relation == "at" else None
        return EventTime(
            None if relation == "before" else day.start, None if relation == "after" else day.end, why=stage
        )

    def _ahead(self, occurrence: Occurrence) -> EventTime:
        written, sentence, claim = self._setting.written, occurrence.sentence, occurrence.claim
        if written is None or sentence.past_tense:
            return EventTime()
        is_put_off = not cue_words("put_off").isdisjoint(sentence.words)
        if claim.assertion is Assertion.PLANNED and claim.change and not is_put_off:
            return _on(written, "ordered on the day of the note")
        return EventTime(written.start, why="after the note")

    def _is_of_this_care(self, occurrence: Occurrence) -> bool:
        sentence, event, claim = occurrence.sentence, occurrence.event, occurrence.claim
        if (
            claim.assertion not in _OF_THIS_CARE
            or sentence.section.kind in _BACKGROUND
            or sentence.past_perfect
        ):
            return False
        if occurrence.result and occurrence.result.is_former and self._setting.care is not Care.STAY:
            return False
        before = sentence.words[max(0, event.first - 4) : event.first + 1]
        if not cue_words("earlier").isdisjoint(before) and "acute" not in before:
            return False
        is_older = (
            event.kind is EventKind.PROBLEM and claim.assertion.happened and _head(occurrence) in self._older
        )
        return not is_older or sentence.section.kind is _K.EXAM

    def _in_a_stay(self, occurrence: Occurrence) -> EventTime | None:
        section, kind = occurrence.sentence.section, occurrence.event.kind
        if is_a_discharge(occurrence) and section.kind not in _LEAD_UP:
            return self.at_stage("at discharge")
        arrival = self._arrivals.get(section.start)
        if self._precedes_the_arrival(occurrence):
            return self.at_stage("before admission")
        if (
            arrival
            and arrival.sentence is occurrence.sentence
            and (occurrence is arrival or _is_the_complaint(occurrence, arrival))
        ):
            return self.at_stage("at admission")
        if section.kind is _K.CHIEF_COMPLAINT or section.stage is StayPhase.ADMISSION:
            return self.at_stage("at admission")
        if section.kind in _ON_LEAVING or (section.stage and section.kind in (_K.EXAM, _K.RESULTS)):
            is_a_reason = kind is EventKind.PROBLEM and section.kind is not _K.EXAM
            return None if is_a_reason else self.at_stage("at discharge")
        is_ordered = section.kind in (_K.ASSESSMENT_PLAN, _K.MEDICATIONS) and _is_an_order(occurrence)
        is_measured_now = section.kind is _K.HOSPITAL_COURSE and occurrence.sentence.present_tense
        if is_ordered or (is_measured_now and occurrence.result and not occurrence.result.is_former):
            return self.at_stage("at discharge")
        first, last = self._setting.admission, self._setting.discharge
        is_untitled = (
            section.kind in (_K.OPENING, _K.OTHER)
            and arrival
            and arrival.sentence.number < occurrence.sentence.number
        )
        if (
            first
            and last
            and first.start < last.end
            and (section.kind in _OBSERVED | _CONCLUDED or is_untitled)
        ):
            return EventTime(first.start, last.end, why="during the stay")
        return None

    def _at_a_visit(self, occurrence: Occurrence) -> EventTime | None:
        written = self._setting.written
        return _on(written, "on the day of the note") if written and self._is_of_the_day(occurrence) else None

    def _is_of_the_day(self, occurrence: Occurrence) -> bool:
        """What the writer finds, does, denies or orders as they write."""
        sentence, event, claim = occurrence.sentence, occurrence.event, occurrence.claim
        section, acute = sentence.section.kind, self._setting.care is Care.ACUTE
        if section in _OBSERVED or section is _K.REVIEW_OF_SYSTEMS:
            return True
        if section in _CONCLUDED | _ON_LEAVING:
            if acute or _is_an_order(occurrence):
                return True
            if event.kind is EventKind.PROBLEM and claim.assertion.happened:
                return bool(
                    _NEW.search(
                        sentence.quote(max(0, event.first - 3), min(event.last + 2, len(sentence.words)))
                    )
                )
            if claim.change or not cue_words("done").isdisjoint(sentence.words):
                return True
        arrival = self._arrivals.get(sentence.section.start)
        if arrival and arrival.sentence is sentence and (acute or not sentence.narrates):
            if occurrence is arrival or (acute and _is_the_complaint(occurrence, arrival)):
                return True
        if section is _K.CHIEF_COMPLAINT:
            return acute or event.kind is not EventKind.PROBLEM
        if sentence.narrates or section in DRUG_LISTS:
            return False
        is_measured = occurrence.result is not None and section is not _K.PRESENT_ILLNESS
        return is_measured or claim.assertion is not Assertion.PRESENT or _is_an_order(occurrence)

    def _precedes_the_arrival(self, occurrence: Occurrence) -> bool:
        """As in "a man with gout, who was admitted"."""
        arrival = self._arrivals.get(occurrence.sentence.section.start)
        return bool(
            arrival
            and arrival.sentence is occurrence.sentence
            and occurrence.event.first < arrival.event.first
        )

    def _is_traced_back(self, occurrence: Occurrence) -> bool:
        if occurrence.event.kind is not EventKind.PROBLEM or not occurrence.claim.assertion.happened:
            return False
        if occurrence.claim.assertion is Assertion.HISTORICAL or self._precedes_the_arrival(occurrence):
            return True
        link, start = occurrence.dating_link, self._setting.admission or self._setting.written
        if link is None or start is None:
            return False
        time = link.time.mention
        return time.earliest < start.start if time.earliest else time.type is TimeType.DURATION


def _on(day: Interval, why: str) -> EventTime:
    return EventTime(day.start, day.end, why=why)


def _head(occurrence: Occurrence) -> str:
    return occurrence.name.rpartition(" ")[2].removesuffix("s")


def _is_the_complaint(occurrence: Occurrence, arrival: Occurrence) -> bool:
    """What she "presented with" was there on the day, unlike what she "presented after"."""
    between = occurrence.sentence.words[arrival.event.last : occurrence.event.first]
    follows = occurrence.event.first > arrival.event.first and {"after", "following"}.isdisjoint(between)
    return follows and occurrence.event.kind is EventKind.PROBLEM


def _is_an_order(occurrence: Occurrence) -> bool:
    """ "Start ramipril", or a prescription that opens its sentence in a plan."""
    sentence, event = occurrence.sentence, occurrence.event
    if event.kind is not EventKind.MEDICATION or sentence.narrates:
        return False
    if sentence.section.kind is _K.MEDICATIONS:
        return occurrence.claim.change is DrugChange.STARTED
    if sentence.section.kind in _CONCLUDED | _ON_LEAVING:
        return bool(occurrence.claim.change) or not any(map(str.isalpha, sentence.words[: event.first]))
    return bool(occurrence.claim.change) and not cue_words("orders").isdisjoint(sentence.words[: event.first])
