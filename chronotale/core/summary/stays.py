"""Stays in hospital, from the coded record and from discharge summaries."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.intervals import Interval
from chronotale.core.mentions import EventMention, Span, TimeType
from chronotale.core.records import EncounterKind, EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Evidence, Stay
from chronotale.core.summary.notes import DAY, SegmentedNote
from chronotale.core.text.sections import Section, SectionKind, StayPhase
from chronotale.core.timeline import Item, mention_concept

_K = SectionKind
UNNAMED = "Hospital stay"


def noted_stay(note: SegmentedNote) -> Stay | None:
    """From its discharge summary, or with no end from the note that admits the patient."""
    if not note.is_discharge_summary:
        admits = cue("notes.admit").search(note.text) or cue("notes.admission").search(note.title)
        day = note.note.dates.admitted or note.day
        return _stay(note, day.start, None) if admits and day and note.is_inpatient else None
    dates = note.note.dates
    start = dates.admitted.start if dates.admitted else _day(note, "admission")
    last = dates.discharged.start if dates.discharged else _day(note, "discharge")
    last = last or (dates.note_time.start if dates.note_time else None)
    end = datetime.combine(last, datetime.min.time()) + DAY if last else None
    return _stay(note, start if not (start and end) or start < end else None, end)


def emergency_visit(note: SegmentedNote) -> Stay | None:
    """A note of a coded visit makes none, since the code says better what kind it was."""
    is_one = not (note.is_discharge_summary or note.note.encounter_id) and (
        cue("notes.emergency_title").search(note.title) or cue("notes.emergency").search(note.text)
    )
    return _stay(note, note.day.start, note.day.end) if is_one and note.day else None


def _stay(note: SegmentedNote, start: datetime | None, end: datetime | None) -> Stay:
    diagnosis = _main_diagnosis(note)
    label = diagnosis.label if diagnosis else UNNAMED
    return Stay(
        key=note.note.id,
        label=label,
        status="",
        evidence=(note.evidence(diagnosis or note.sentence(Span(0, 0))),),
        start=start,
        end=end,
        sensitive=is_sensitive(label),
    )


def _main_diagnosis(note: SegmentedNote) -> EventMention | None:
    kinds = (
        _K.DIAGNOSES,
        _K.PROBLEM_LIST if note.is_discharge_summary else _K.ASSESSMENT_PLAN,
        _K.CHIEF_COMPLAINT,
    )
    sections = sorted(
        note.sections(*kinds),
        key=lambda each: (each.stage is StayPhase.ADMISSION, kinds.index(each.kind)),
    )
    named = (
        mention
        for each in sections
        for mention in note.events_in(Span(each.body, each.end))
        if each.kind is not _K.ASSESSMENT_PLAN or _names_an_illness(note, mention, each)
    )
    return next((each for each in named if each.kind is EventKind.PROBLEM and each.assertion.happened), None)


def _names_an_illness(note: SegmentedNote, mention: EventMention, assessment: Section) -> bool:
    """Past its first sentence, an assessment's unknown words are likelier a fragment of prose."""
    return (
        bool(mention_concept(mention).chronicity) or note.sentence(mention) in note.sentences(assessment)[:1]
    )


def _day(note: SegmentedNote, end_of_stay: str) -> datetime | None:
    """As a header gives it, or else the text."""
    days = [
        (time, time.earliest)
        for time in note.tagging.times
        if time.type in (TimeType.DATE, TimeType.TIME) and time.earliest and time.latest
        if time.latest - time.earliest <= DAY
    ]
    for name in (f"stays.{end_of_stay}_label", f"stays.{end_of_stay}_told"):
        for time, day in days:
            if cue(name).search(note.text[max(0, time.start - 80) : time.start]):
                return day
    return None


def stay_list(items: Iterable[Item], noted: Iterable[Stay]) -> list[Stay]:
    """In order of time. A summary joins the stay that it overlaps, and names it if no code does."""
    stays = [_coded_stay(item) for item in items if item.stay and item.stay.kind is EncounterKind.INPATIENT]
    for new in sorted(noted, key=lambda stay: not stay.end):
        if (at := next((at for at, old in enumerate(stays) if _meet(old, new)), None)) is None:
            stays.append(new)
            continue
        old = stays[at]
        named = new if cue("stays.unnamed").search(old.label) and new.label != UNNAMED else old
        stays[at] = replace(
            old,
            label=named.label,
            sensitive=named.sensitive,
            start=old.start or new.start,
            evidence=new.evidence + old.evidence[-1:],
        )
    return sorted(stays, key=lambda stay: stay.start or stay.end or datetime.min)


def _coded_stay(item: Item) -> Stay:
    assert item.stay
    return Stay(
        key=item.stay.id,
        label=item.label,
        status="",
        evidence=(Evidence(item.stay.start.known, coded=item.stay),),
        start=item.earliest,
        end=item.latest,
        sensitive=item.sensitive,
    )


def _meet(old: Stay, new: Stay) -> bool:
    """A patient may be admitted late at night, and come to the ward the next day."""
    spans = [
        Interval(stay.start or stay.end - DAY, stay.end)
        if stay.end
        else stay.start and Interval(stay.start, stay.start + 2 * DAY)
        for stay in (old, new)
    ]
    return bool(spans[0] and spans[1] and spans[0].overlaps(spans[1]))
