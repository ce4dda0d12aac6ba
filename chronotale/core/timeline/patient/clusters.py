"""The mentions of one event, with its coded item if it has one, and what may join them."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from math import isclose
from typing import Self

from chronotale.core.concepts.terms import Concept, concept_of
from chronotale.core.intervals import Interval
from chronotale.core.mentions import DrugChange, Offset
from chronotale.core.records import Assertion, CodedEvent, DrugStatus, EventKind
from chronotale.core.timeline.patient.coded import coded_concept
from chronotale.core.timeline.patient.items import Item
from chronotale.core.timeline.patient.note_mentions import NoteMention, is_timeless, whole_days


@dataclass(slots=True)
class Cluster:
    concept: Concept  # with all that its members say of site, side and figures
    coded: Item | None = None
    date: Interval | None = None  # the most exact that a note gives
    told: list[NoteMention] = field(default_factory=list)
    occasions: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)

    @classmethod
    def around(cls, item: Item) -> Self:
        named = coded_concept(item)
        if item.coded and item.coded[0].value is not None:
            named = replace(named, figures=(item.coded[0].value,))
        elif item.kind is EventKind.MEDICATION:
            named = replace(named, figures=concept_of(item.label).figures)
        return cls(named, item)

    def takes(self, telling: NoteMention) -> bool:
        """A coded cluster is only asked if it lies in the time that the mention is sought in."""
        mention = telling.mention
        if not self.concept.may_be(telling.concept) or not self._same_figures(telling):
            return False
        if self.told and telling.remark != self.told[0].remark:
            return False
        if is_timeless(telling.concept, mention.assertion):
            return True
        if mention.kind is not EventKind.MEDICATION or not mention.assertion.happened:
            return self._same_episode(telling)
        if self.coded and self.coded.coded:
            return _agrees_with(self.coded.coded[0], telling)
        return self._same_drug_event(telling)

    def rank(self, telling: NoteMention) -> tuple[bool, bool, bool, bool, datetime]:
        """The highest of the clusters that take a mention gets it: in the end, the latest before it."""
        began = self.date.start if self.date else (self.coded and self.coded.earliest) or datetime.min
        to_the_hour = telling.date is not None and began in telling.date
        return (
            self.coded is not None,
            to_the_hour,
            telling.occasion in self.occasions,
            began <= telling.written,
            began,
        )

    def add(self, telling: NoteMention) -> None:
        mine, its = self.concept, telling.concept
        if its is not mine:
            sites, sides = mine.sites | its.sites, mine.sides | its.sides
            self.concept = Concept(mine.name, mine.course, sites, sides, mine.figures or its.figures)
        self.date = self.date or telling.date
        self.told.append(telling)
        self.occasions.add(telling.occasion)
        self.notes.add(telling.source.note_id)

    def _same_figures(self, telling: NoteMention) -> bool:
        mine, its = self.concept.figures, telling.concept.figures
        if not (mine and its) or telling.mention.kind not in (EventKind.TEST, EventKind.MEDICATION):
            return True
        if self.coded:  # it holds one number, where a note may give "120/80"
            return isclose(mine[0], its[0], rel_tol=0.005)
        return mine == its

    def _same_drug_event(self, telling: NoteMention) -> bool:
        """A drug that is listed from note to note is one item. Each start, hold and stop is its own."""
        first = self.told[0]
        if first.is_listed and telling.is_listed:
            return True
        if first.mention.change is telling.mention.change:
            return self._same_episode(telling)
        started = first.mention.change is DrugChange.STARTED
        return started and telling.is_listed and telling.occasion in self.occasions

    def _same_episode(self, telling: NoteMention) -> bool:
        mention, first = telling.mention, self.told[0].mention if self.told else None
        if first and first.offset and mention.offset and not _meet(first.offset, mention.offset):
            return False
        if telling.date:
            return not self.date or self.date.overlaps(telling.date)
        if telling.is_another and telling.source.note_id in self.notes:
            return False
        if self.date and mention.latest and mention.latest <= self.date.start:
            return False
        if self.coded or first is None:
            return True
        past, told_as_past = (
            mention.assertion is Assertion.HISTORICAL,
            first.assertion is Assertion.HISTORICAL,
        )
        if telling.occasion in self.occasions:  # a past pneumonia is not the one that brought them in
            return past == told_as_past
        return past or (self.date is not None and self.date.overlaps(telling.sought))


def _meet(one: Offset, other: Offset) -> bool:
    return one.origin == other.origin and one.earliest < other.latest and other.earliest < one.latest


def _agrees_with(order: CodedEvent, telling: NoteMention) -> bool:
    """A note joins an order only where it says the same of it."""
    change, sought = telling.mention.change, telling.sought
    if (order.status is DrugStatus.HELD) != (change is DrugChange.HELD):
        return False
    if change is DrugChange.STOPPED:
        return order.end is not None and whole_days(order.end.start, order.end.end).overlaps(sought)
    if change is DrugChange.STARTED:
        return order.time is not None and whole_days(order.time.start, order.time.end).overlaps(sought)
    return True
