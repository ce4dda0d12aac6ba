"""A death, as a note tells it or as it is coded."""

from datetime import datetime

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.records import UNDATED_DEATH, History
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Entry, Evidence
from chronotale.core.summary.notes import SegmentedNote
from chronotale.core.text.sections import SectionKind

_OF_OTHERS = (SectionKind.FAMILY_HISTORY, SectionKind.SOCIAL_HISTORY)


def noted_death(note: SegmentedNote) -> tuple[Entry, Moment | None] | None:
    for found in cue("safety.died").finditer(note.text):
        span = Span(*found.span())
        if note.section(span).kind in _OF_OTHERS or cue("safety.not_the_patient").search(note.before(span)):
            continue
        day = note.day_in(note.sentence(span))
        entry = Entry(key="death", label="Died", status="", evidence=(note.evidence(span),))
        return entry, Moment.of(day.start.date()) if day else None
    return None


def coded_death(history: History) -> tuple[Entry, Moment | None] | None:
    fatal = next((stay for stay in history.encounters if stay.ended_in_death), None)
    undated = (event for event in history.events if event.code.code == UNDATED_DEATH.code)
    if not (fatal or history.patient.died or any(event.assertion.happened for event in undated)):
        return None
    died = history.patient.died or (fatal.end if fatal else None)
    evidence = Evidence(died.known if died else datetime.min, coded=fatal)
    return Entry(key="death", label="Died", status="", evidence=(evidence,)), died
