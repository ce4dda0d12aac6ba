"""A tagged note, with the sections, sentences and kind of care that its statements depend on."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import EventMention, Mention, Span, Tagging, TimeMention, TimeType
from chronotale.core.records import EventKind, Note
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Evidence
from chronotale.core.text.sections import (
    Section,
    SectionKind,
    StayPhase,
    is_titled_as_a_discharge_summary,
    segment,
)

M = TypeVar("M", bound=Mention)

DAY = timedelta(days=1)
_TITLE, _LIST = 300, 2000  # characters
_LAST_SENTENCES = 8


class SegmentedNote:
    def __init__(self, note: Note, tagging: Tagging) -> None:
        self.note, self.tagging, self.text = note, tagging, note.text
        self.segmentation = segment(note.text)
        # A note with no date overrides no other.
        self.time = note.dates.note_time.known if note.dates.note_time else datetime.min

    @cached_property
    def day(self) -> Interval | None:
        """When its plan took effect, which for a summary is the day of discharge."""
        dates = self.note.dates
        moment = (self.is_discharge_summary and dates.discharged) or dates.note_time
        if moment is None:
            return None
        return day_of(moment.start) if moment.has_clock else moment.interval

    @cached_property
    def title(self) -> str:
        return f"{self.note.title or ''}\n{self.text.lstrip()[:_TITLE]}"

    @cached_property
    def is_discharge_summary(self) -> bool:
        if is_titled_as_a_discharge_summary(self.title) or cue("notes.discharge_date").search(self.title):
            return True
        return any(
            section.kind is SectionKind.DISCHARGE_MEDICATIONS
            or (section.kind is SectionKind.DIAGNOSES and section.stage is StayPhase.DISCHARGE)
            or (section.kind is SectionKind.HOSPITAL_COURSE and "hospital" in section.heading.lower())
            for section in self.segmentation.sections
        )

    @cached_property
    def is_inpatient(self) -> bool:
        """Whether it was written during a stay, before its end."""
        dates = self.note.dates
        if self.is_discharge_summary or dates.discharged:
            return False
        return bool(
            dates.admitted
            or cue("notes.inpatient").search(self.title)
            or cue("notes.admit").search(self.text)
        )

    @cached_property
    def leaving(self) -> Span:
        """The end of a hospital course, from the sentence that sends the patient home."""
        for section in self.sections(SectionKind.HOSPITAL_COURSE)[-1:]:
            for sentence in self.sentences(section)[-_LAST_SENTENCES:]:
                if cue("notes.leaving").search(self.quote(sentence)):
                    return Span(sentence.start, section.end)
        return Span(0, 0)

    def events(self, *kinds: EventKind) -> Iterator[EventMention]:
        return (event for event in self.tagging.events if event.kind in kinds)

    def sections(self, *kinds: SectionKind) -> list[Section]:
        return [section for section in self.segmentation.sections if section.kind in kinds]

    def section(self, mention: Mention | Span) -> Section:
        return self.segmentation.section_at(mention.start)

    def sentence(self, mention: Mention | Span) -> Span:
        return self.segmentation.sentence_at(mention.start)

    def next_sentence(self, mention: Mention | Span) -> Span:
        """An empty one at the end of the note."""
        sentences, end = self.segmentation.sentences, self.sentence(mention).end
        at = bisect_left(sentences, (end,))
        return sentences[at] if at < len(sentences) else Span(end, end)

    def sentences(self, section: Section) -> list[Span]:
        """Those after its heading."""
        sentences = self.segmentation.sentences
        return sentences[bisect_left(sentences, (section.body,)) : bisect_left(sentences, (section.end,))]

    def quote(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())

    def before(self, mention: Mention | Span) -> str:
        """The words of its sentence before it."""
        return self.text[self.sentence(mention).start : mention.start]

    def clause_before(self, mention: Mention | Span) -> str:
        return cue("notes.clause_start").split(self.before(mention))[-1]

    def after(self, mention: Mention | Span) -> str:
        return self.text[mention.end : self.sentence(mention).end]

    def own_words(self, mention: Mention) -> tuple[str, str]:
        """Those before and after it, short of the items on either side of it in a list."""
        start, end = sentence = self.sentence(mention)
        for other in self.events_in(sentence):
            if not other.assertion.happened:
                continue
            if other.end <= mention.start and (comma := self.text.rfind(",", other.end, mention.start)) >= 0:
                start = comma + 1
            elif other.kind is EventKind.PROBLEM and "," in self.text[mention.end : other.start]:
                end = min(end, self.text.rfind(",", mention.end, other.start))
        return self.text[start : mention.start], self.text[mention.end : end]

    def first_of_its_list(self, mention: EventMention) -> EventMention:
        """The first of "A, B or C", since what is said before it is said of them all."""
        for other in reversed(self.events_in(Span(self.sentence(mention).start, mention.start))):
            gap = self.text[other.end : mention.start]
            is_joined = cue("notes.joined").fullmatch(cue("notes.directions").sub("", gap))
            if not (is_joined and other.kind is mention.kind):
                break
            mention = other
        return mention

    def is_reported_as_done(self, mention: Mention | Span) -> bool:
        """Whether it is an item of a list such as "These procedures were performed:"."""
        lines = self.text[max(0, mention.start - _LIST) : mention.start].split("\n")
        lead_in = next(
            (line for line in reversed(lines) if not line.lstrip().startswith(("-", "•", "*"))), ""
        )
        return lead_in.rstrip().endswith(":") and bool(cue("notes.reported").search(lead_in))

    def events_in(self, span: Span) -> Sequence[EventMention]:
        return _within(self.tagging.events, span)

    def times_in(self, span: Span) -> Sequence[TimeMention]:
        return _within(self.tagging.times, span)

    def day_in(self, sentence: Span) -> Interval | None:
        """The last day that the sentence names, if that is not still to come."""
        days = (
            day_of(time.earliest)
            for time in reversed(self.times_in(sentence))
            if time.type in (TimeType.DATE, TimeType.TIME) and time.earliest and time.latest
            if time.latest - time.earliest <= DAY
            and (time.earliest <= self.time or self.time == datetime.min)
        )
        return next(days, None)

    def evidence(self, mention: Mention | Span) -> Evidence:
        corrected = isinstance(mention, Mention) and mention.corrected
        return Evidence(self.time, self.note.id, Span(mention.start, mention.end), corrected=corrected)


def day_of(time: datetime) -> Interval | None:
    return None if time == datetime.min else Moment.of(time.date()).interval


def stated_time(mention: EventMention) -> Interval | None:
    """When it happened, if a phrase of the note says so."""
    if mention.time is None or not (mention.earliest and mention.latest):
        return None
    return Interval(mention.earliest, mention.latest)


def _within(mentions: Sequence[M], span: Span) -> Sequence[M]:
    first, last = (bisect_left(mentions, at, key=lambda mention: mention.start) for at in span)
    return mentions[first:last]
