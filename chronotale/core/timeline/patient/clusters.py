"""A cluster is the mentions of one event, with its coded item if any. This decides which may join it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from math import isclose
from typing import Self

from chronotale.core.concepts.qualified import QualifiedConcept, qualified
from chronotale.core.intervals import Interval
from chronotale.core.mentions import DrugChange, Offset
from chronotale.core.records import Assertion, CodedEvent, DrugStatus, EventKind
from chronotale.core.timeline.patient.coded import coded_concept
from chronotale.core.timeline.patient.items import Item
from chronotale.core.timeline.patient.note_mentions import NoteMention, is_timeless, whole_days


@dataclass(slots=True)
class Cluster:
    concept: QualifiedConcept  # with all that its mentions say of site, side and figures
    coded: Item | None = None
    date: Interval | None = None  # the most exact that a note gives
    mentions: list[NoteMention] = field(default_factory=list)
    encounters: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)

    @classmethod
    def around(cls, item: Item) -> Self:
        concept = coded_concept(item)
        if item.coded and item.coded[0].value is not None:
            concept = replace(concept, figures=(item.coded[0].value,))
        elif item.kind is EventKind.MEDICATION:
            concept = replace(concept, figures=qualified(item.label, None, None).figures)
        return cls(concept, item)

    def takes(self, note_mention: NoteMention) -> bool:
        """A coded cluster is only asked if it lies in the mention's window."""
        mention = note_mention.mention
        if not self.concept.may_be(note_mention.concept) or not self._same_figures(note_mention):
            return False
        if self.mentions and note_mention.remark != self.mentions[0].remark:
            return False
        if is_timeless(note_mention.concept, mention.assertion):
            return True
        if mention.kind is not EventKind.MEDICATION or not mention.assertion.happened:
            return self._same_episode(note_mention)
        if self.coded and self.coded.coded:
            return _agrees_with(self.coded.coded[0], note_mention)
        return self._same_drug_event(note_mention)

    def rank(self, note_mention: NoteMention) -> tuple[bool, bool, bool, bool, datetime]:
        """A mention joins the highest of the clusters that take it. Ties go to the latest before it."""
        began = self.date.start if self.date else (self.coded and self.coded.earliest) or datetime.min
        to_the_hour = note_mention.date is not None and began in note_mention.date
        return (
            self.coded is not None,
            to_the_hour,
            note_mention.encounter in self.encounters,
            began <= note_mention.written,
            began,
        )

    def add(self, note_mention: NoteMention) -> None:
        if note_mention.concept is not self.concept:
            self.concept = self.concept.together_with(note_mention.concept)
        self.date = self.date or note_mention.date
        self.mentions.append(note_mention)
        self.encounters.add(note_mention.encounter)
        self.notes.add(note_mention.source.note_id)

    def _same_figures(self, note_mention: NoteMention) -> bool:
        mine, its = self.concept.figures, note_mention.concept.figures
        if not (mine and its) or note_mention.mention.kind not in (EventKind.TEST, EventKind.MEDICATION):
            return True
        if self.coded:  # it holds one number, where a note may give "120/80"
            return isclose(mine[0], its[0], rel_tol=0.005)
        return mine == its

    def _same_drug_event(self, note_mention: NoteMention) -> bool:
        """A drug that is listed from note to note is one item. Each start, hold and stop is its own."""
        first = self.mentions[0]
        if first.is_listed and note_mention.is_listed:
            return True
        if first.mention.change is note_mention.mention.change:
            return self._same_episode(note_mention)
        started = first.mention.change is DrugChange.STARTED
        return started and note_mention.is_listed and note_mention.encounter in self.encounters

    def _same_episode(self, note_mention: NoteMention) -> bool:
        mention, first = note_mention.mention, self.mentions[0].mention if self.mentions else None
        if first and first.offset and mention.offset and not _meet(first.offset, mention.offset):
            return False
        if note_mention.date:
            return not self.date or self.date.overlaps(note_mention.date)
        if note_mention.is_another and note_mention.source.note_id in self.notes:
            return False
        if self.date and mention.latest and mention.latest <= self.date.start:
            return False
        if self.coded or first is None:
            return True
        past, first_is_past = (
            mention.assertion is Assertion.HISTORICAL,
            first.assertion is Assertion.HISTORICAL,
        )
        if note_mention.encounter in self.encounters:  # a past pneumonia is not the one that brought them in
            return past == first_is_past
        return past or (self.date is not None and self.date.overlaps(note_mention.window))


def _meet(one: Offset, other: Offset) -> bool:
    return one.origin == other.origin and one.earliest < other.latest and other.earliest < one.latest


def _agrees_with(order: CodedEvent, note_mention: NoteMention) -> bool:
    """A note joins an order only where it says the same of it."""
    change, window = note_mention.mention.change, note_mention.window
    if (order.status is DrugStatus.HELD) != (change is DrugChange.HELD):
        return False
    if change is DrugChange.STOPPED:
        return order.end is not None and whole_days(order.end.start, order.end.end).overlaps(window)
    if change is DrugChange.STARTED:
        return order.time is not None and whole_days(order.time.start, order.time.end).overlaps(window)
    return True
