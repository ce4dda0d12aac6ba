"""What kind of care a note records, and the days on which that care began and ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from chronotale.core.intervals import Interval, Moment
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.text.sections import (
    SectionKind,
    Segmentation,
    StayPhase,
    is_titled_as_a_discharge_summary,
)
from chronotale.core.timeline.events.occurrences import Occurrence

_DAY = timedelta(days=1)
_LONGEST_STAY = timedelta(days=120)
_SOON_AFTER = timedelta(days=7)  # a summary is written within this time of its discharge
_TITLE = 400  # characters
_EMERGENCY = r"(?:(?-i:E[DR]|A&E)\b|emergency (?:room|department|center)|urgent care)"
_EMERGENCY_HEADING = re.compile(rf"(?i)\b{_EMERGENCY}")
_ACUTE_TITLE = re.compile(
    rf"(?im)\b(?:{_EMERGENCY} (?:\w+ )?(?:note|visit|report)\s*$|history (?:and|&) physical|admission note)"
)
_ACUTE = re.compile(
    rf"(?i)\b(?:(?:presents|comes|arrives|is brought|presenting) (?:\w+ ){{1,4}}{_EMERGENCY}"
    rf"|(?:here in(?: the)?|in our) {_EMERGENCY}|{_EMERGENCY} (?:tonight|this (?:morning|afternoon|evening))"
    rf"|(?:presented|brought|came) (?:\w+ ){{1,3}}{_EMERGENCY} today"
    r"|(?:will be|is being|is) admitted|admit (?:\w+ ){0,2}(?:to|for)\b"
    r"|(?:technique|comparison|pre-?operative diagnos[ie]s) ?:)"
)
_ARRIVAL = re.compile(
    r"(?:re - |re)?admi(?:tted|ssion|t)\b|hospitali[sz]ed|present(?:s|ed|ing)|arriv|brought|comes"
)
_NEVER_THIS_CARE = (SectionKind.FAMILY_HISTORY, SectionKind.SOCIAL_HISTORY)


class Care(Enum):
    STAY = auto()  # a summary, which tells of other days than its own
    ACUTE = auto()  # an emergency visit, an admission, a scan or an operation, whose findings are new
    VISIT = auto()  # any other day's note, which also goes over what was known before


@dataclass(frozen=True, slots=True)
class Setting:
    care: Care
    written: Interval | None
    admission: Interval | None
    discharge: Interval | None  # in a visit's note, that of the stay before it
    has_a_course: bool

    @property
    def end(self) -> datetime | None:
        """When all that the note tells of had happened."""
        last = self.written or self.discharge
        return last.end if last else None

    def day_of(self, origin: str) -> Interval | None:
        return self.admission if origin == StayPhase.ADMISSION else self.discharge


def setting_of(segmentation: Segmentation, dates: NoteDates, told: Sequence[Occurrence]) -> Setting:
    """A summary may tell the days of its stay. Failing that, the stay ends on the note's day."""
    written, admission, discharge = (
        _day(each) for each in (dates.note_time, dates.admitted, dates.discharged)
    )
    courses = [each.heading for each in segmentation.sections if each.kind is SectionKind.HOSPITAL_COURSE]
    has_a_course = not all(map(_EMERGENCY_HEADING.search, courses))
    care = _care(segmentation, written, admission, discharge, has_a_course)
    if care is Care.STAY:
        discharge = (
            discharge or _day_told([each for each in told if is_a_discharge(each)], written) or written
        )
        arrivals = [each for each in told if is_an_arrival(each)]
        admissions = [each for each in arrivals if "admi" in each.name]
        admission = admission or _day_told(admissions, discharge) or _day_told(arrivals, discharge)
        if admission and discharge and discharge.start < admission.start:
            discharge = written  # that was the end of an earlier stay
    elif care is Care.ACUTE:
        admission, discharge = admission or written, discharge or written
    elif not admission:
        discharge = discharge or _day(dates.last_discharged)
    return Setting(care, written, admission, discharge, has_a_course)


def is_an_arrival(occurrence: Occurrence) -> bool:
    return _is_of_this_care(occurrence) and bool(_ARRIVAL.match(occurrence.name))


def is_a_discharge(occurrence: Occurrence) -> bool:
    return _is_of_this_care(occurrence) and occurrence.name.startswith("discharge")


def _is_of_this_care(occurrence: Occurrence) -> bool:
    return (
        occurrence.event.kind is EventKind.ENCOUNTER
        and occurrence.claim.assertion is Assertion.PRESENT
        and occurrence.sentence.section.kind not in _NEVER_THIS_CARE
        and not occurrence.sentence.past_perfect
    )


def _care(
    segmentation: Segmentation,
    written: Interval | None,
    admission: Interval | None,
    discharge: Interval | None,
    has_a_course: bool,
) -> Care:
    text, sections = segmentation.text, segmentation.sections
    if has_a_course:
        return Care.STAY
    if admission and written and admission.start == written.start:
        return Care.ACUTE
    if discharge:
        return Care.STAY if not written or written.start - discharge.start < _SOON_AFTER else Care.VISIT
    if any(_EMERGENCY_HEADING.search(section.heading) for section in sections):
        return Care.ACUTE
    if is_titled_as_a_discharge_summary(text) or any(
        section.stage is StayPhase.DISCHARGE and section.kind is SectionKind.DIAGNOSES for section in sections
    ):
        return Care.STAY
    ends_care = any(section.kind is SectionKind.DISPOSITION for section in sections)
    if (
        _ACUTE_TITLE.search(text, 0, _TITLE)
        or _ACUTE.search(text)
        or (ends_care and _EMERGENCY_HEADING.search(text))
    ):
        return Care.VISIT if admission else Care.ACUTE
    if any(section.stage is StayPhase.DISCHARGE for section in sections):
        return Care.STAY
    admits = any(
        each.stage is StayPhase.ADMISSION and each.kind is SectionKind.DIAGNOSES for each in sections
    )
    return Care.ACUTE if admits and not admission else Care.VISIT


def _day(moment: Moment | None) -> Interval | None:
    if moment is None or not moment.has_clock:
        return moment.interval if moment else None
    return Moment.of(moment.start.date()).interval


def _day_told(occurrences: Sequence[Occurrence], end: Interval | None) -> Interval | None:
    """The last day on which one of them is dated, if that can lie in a stay with this end."""
    days = []
    for link in filter(None, (each.dating_link for each in occurrences)):
        time = link.time.mention
        if not (time.earliest and time.latest) or time.latest - time.earliest > _DAY or link.lead == "before":
            continue
        if end is None or end.start - _LONGEST_STAY < time.earliest < end.end:
            days.append(Moment.of(time.earliest.date()).interval)
    return max(days, default=None)
