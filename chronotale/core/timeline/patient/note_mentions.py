"""A mention in a note, with all that merging needs to know of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import pairwise

from chronotale.core.concepts.concept import Chronicity, domain_of
from chronotale.core.concepts.qualified import QualifiedConcept, qualified
from chronotale.core.concepts.terms import is_no_event
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import DrugChange, EventMention, Tagging, TimeType
from chronotale.core.records import Assertion, Encounter, EventKind, Note
from chronotale.core.timeline.patient.items import NoteSource, Timing

_REMARK = re.compile(r" \(([^()]*)\)$")
_AGAIN = re.compile(r"(?i)\b(?:another|second|third|fourth|repeat|previous|prior|further)(?: \w+)? $")
_ONSET = re.compile(r"(?i)\b(?:diagnos(?:ed|is)|since|onset|began|started|developed|dx|found|quit)\b")
_FEWEST_WORDS_IN_A_COPY = 8
_TICK, _DAY = timedelta(seconds=1), timedelta(days=1)
_ALWAYS = Interval(datetime.min, datetime.max)


@dataclass(slots=True)
class NoteMention:
    source: NoteSource
    concept: QualifiedConcept
    timing: Timing
    date: Interval | None  # where the note dates it, and does not just bound it
    window: Interval  # where a coded event must lie to be the same
    encounter: str  # its visit, or else its note
    written: datetime
    remark: str  # what its label adds in brackets: a relative, or "resolved"
    text: str  # the whole note's

    @property
    def mention(self) -> EventMention:
        return self.source.mention

    @property
    def sort_time(self) -> datetime:
        """Roughly where it stands in time."""
        return self.date.start if self.date else self.written

    @property
    def sentence(self) -> str:
        """Near enough to detect copied text, and far cheaper than segmenting the note again."""
        start, end = self.mention.start, self.mention.end
        before = self.text[max(0, start - 200) : start].rpartition(". ")[2].rpartition("\n")[2]
        after = self.text[start : end + 200].partition(". ")[0].partition("\n")[0]
        return before.rpartition(": ")[2] + after.rstrip(".\r")

    @property
    def passage(self) -> tuple[str, str] | None:
        """A key to spot copied text. Short sentences, results and denials recur without being copied."""
        mention = self.mention
        if (
            not mention.assertion.happened
            or self.is_listed
            or (mention.kind is EventKind.TEST and not self.concept.figures)
        ):
            return None
        sentence = self.sentence
        return (sentence, mention.label) if sentence.count(" ") + 1 >= _FEWEST_WORDS_IN_A_COPY else None

    @property
    def is_listed(self) -> bool:
        """Whether it is a drug of which the note says only that it is taken."""
        mention = self.mention
        unchanged = mention.change in (None, DrugChange.CONTINUED)
        return (
            mention.kind is EventKind.MEDICATION
            and unchanged
            and not (self.date and mention.time is not None)
        )

    @property
    def is_another(self) -> bool:
        """ "A second fall" is not the fall that the note has already mentioned."""
        return bool(_AGAIN.search(self.text, max(0, self.mention.start - 24), self.mention.start))

    @property
    def gives_onset(self) -> bool:
        """ "Admitted on Monday with diabetes" does not say when the diabetes began."""
        return self.mention.assertion is Assertion.HISTORICAL or bool(_ONSET.search(self.sentence))


def is_timeless(concept: QualifiedConcept, assertion: Assertion) -> bool:
    """Whether there can be only one such event, whatever dates it is given."""
    if assertion in (Assertion.SOMEONE_ELSE, Assertion.ALLERGY):
        return True
    return assertion.happened and (concept.chronicity is Chronicity.LASTING or concept.happens_once)


def whole_days(start: datetime, end: datetime) -> Interval:
    """Notes and codes seldom agree on the hour."""
    last_day = datetime.combine(max(start, end - _TICK) if end > start else start, time.min)
    return Interval(datetime.combine(start, time.min), min(last_day, datetime.max - _DAY) + _DAY)


def mention_concept(mention: EventMention) -> QualifiedConcept:
    concept = concept_by_id(mention.concept) if mention.concept else None
    said = qualified(mention.label or mention.text, concept, domain_of(mention.kind, mention.assertion))
    return said if mention.value is None or said.figures else replace(said, figures=(mention.value,))


def note_mentions(note: Note, tagging: Tagging, visit: Encounter | None) -> Iterator[NoteMention]:
    written, text = note.dates.note_time, note.text
    known = written.known if written else datetime.max
    encounter = f"visit {note.encounter_id}" if note.encounter_id else f"note {note.id}"
    began = visit.start if visit else note.dates.admitted or written
    for mention in tagging.events:
        label = mention.label or mention.text
        denies_allergies = mention.negated and "allerg" in label.lower()
        if is_no_event(label) and not (mention.corrected or denies_allergies):
            continue
        concept, timing = mention_concept(mention), _timing(mention, tagging)
        dated = timing in (Timing.AT, Timing.LASTED)
        remark = None if mention.assertion.happened else _REMARK.search(label)
        yield NoteMention(
            NoteSource(note.id, written, mention, note.provenance),
            concept,
            timing,
            Interval(mention.earliest, mention.latest)
            if dated and mention.earliest and mention.latest
            else None,
            _window(mention, concept, began),
            encounter,
            known,
            remark[1] if remark else "",
            text,
        )


def _window(mention: EventMention, concept: QualifiedConcept, visit_began: Moment | None) -> Interval:
    if is_timeless(concept, mention.assertion):
        return _ALWAYS
    start, end = mention.earliest, mention.latest or datetime.max
    looks_back = mention.assertion is Assertion.HISTORICAL or mention.change is DrugChange.STOPPED
    if (
        start is None and visit_began and not looks_back
    ):  # stated as current, so it is of the note's own visit
        start = min(visit_began.start, end)
    return whole_days(start or datetime.min, end)


def _timing(mention: EventMention, tagging: Tagging) -> Timing:
    start, end = mention.earliest, mention.latest
    if not (start and end):
        return Timing.BOUNDED if start or end else Timing.UNPLACED
    if mention.time is not None:
        linked = tagging.times[mention.time]
        if (linked.earliest, linked.latest) == (start, end):
            return Timing.LASTED if linked.type is TimeType.DURATION else Timing.AT
        for first, last in pairwise(tagging.times[max(0, mention.time - 1) : mention.time + 2]):
            if (first.earliest, last.latest) == (start, end) and last.start - first.end <= len(" through "):
                return Timing.LASTED
    return Timing.AT if end - start <= _DAY else Timing.BOUNDED
