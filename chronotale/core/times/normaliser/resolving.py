"""Resolves phrases to values, in reading order. It is pure and cheap, so it is rerun after a correction."""

from contextlib import suppress
from itertools import groupby, pairwise

from chronotale.core.mentions import Span, TimeMention
from chronotale.core.records import NoteDates
from chronotale.core.times.normaliser.anchors import Anchors, NarrativeTime
from chronotale.core.times.normaliser.counts import Counts
from chronotale.core.times.normaliser.header_dates import stated_dates
from chronotale.core.times.normaliser.milestones import Milestones, counted_days, is_tied
from chronotale.core.times.normaliser.overrides import NO_OVERRIDES, Overrides
from chronotale.core.times.normaliser.values import evaluate
from chronotale.core.times.parser.context import Context
from chronotale.core.times.parser.date_lists import LIST_GAP
from chronotale.core.times.parser.parsing import DEFAULTS, ParsedNote, Phrase
from chronotale.core.times.parser.settings import Settings
from chronotale.core.times.scate.operators import IntervalNode, Nearest, Origin, Tense
from chronotale.core.times.scate.periods import CalendarField
from chronotale.core.times.scate.resolved_times import OFF_THE_CALENDAR, Unresolved
from chronotale.core.times.scate.trees import POINTS, grain_of, origin_of

_LONGEST_LIST = 24


def resolve(
    note: ParsedNote, dates: NoteDates, settings: Settings = DEFAULTS, overrides: Overrides = NO_OVERRIDES
) -> list[TimeMention]:
    """One mention for each phrase. The settings have done their work in `parse`, and change nothing here."""
    dates = stated_dates(note, dates)
    resolver = _Resolver(note, dates, overrides)
    mentions = resolver.read()
    if resolver.learned_late:  # such as the date of an operation that is given below its post-operative days
        mentions = _Resolver(note, dates, overrides, resolver).read()
    return mentions


class _Resolver:
    def __init__(
        self, note: ParsedNote, dates: NoteDates, overrides: Overrides, earlier: "_Resolver | None" = None
    ) -> None:
        self._note, self._text, self._overrides = note, note.segmentation.text, overrides
        self._resolved_by_span: dict[Span, NarrativeTime] = {}
        self._anchors = Anchors(note, dates, earlier.milestones.learned if earlier else {})
        self._unanswered: set[Origin] = set()
        self._read_to = 0
        self.milestones: Milestones = Milestones(self._anchors)
        self.counts: Counts = Counts(self._anchors, self._glance, earlier.counts.learned if earlier else {})

    @property
    def learned_late(self) -> bool:
        return self.counts.learned_late or not self._unanswered.isdisjoint(self.milestones.learned)

    def read(self) -> list[TimeMention]:
        sentences = groupby(
            self._note.phrases, lambda phrase: self._note.segmentation.sentence_at(phrase.start)
        )
        return [mention for _, phrases in sentences for mention in self._sentence(list(phrases))]

    def _sentence(self, phrases: list[Phrase]) -> list[TimeMention]:
        anchors, mentions = self._anchors, []
        points = sum(phrase.type in POINTS for phrase in phrases)
        self.milestones.enter(self._reach(phrases[0]))
        if points:
            self.milestones.read_undated(anchors.context, self._read_to)
            self._read_to = anchors.context.sentence.end
        for index, phrase in enumerate(phrases):
            anchors.neighbour = None
            start = None
            with suppress(*OFF_THE_CALENDAR):
                self._tie(phrases, index)
                start = self.counts.start(phrases, index, self._reach(phrase))
            anchors.neighbour = self._neighbour(phrases, index)
            context = self._reach(phrase)
            anchors.chosen = self._overrides.anchor_of(phrase.span, anchors, self._resolved_by_span) or start
            mention, resolved = self._overrides.laid_over(*evaluate(phrase, anchors))
            anchors.chosen = None
            if resolved and self._overrides.anchors:
                self._resolved_by_span[phrase.span] = NarrativeTime.at(resolved, context)
            mentions.append(mention)
            if resolved and not context.follows("dob birth compared comparison", 4):  # which are asides
                anchors.narrative.append(NarrativeTime.at(resolved, context))
                self.milestones.read_dated(anchors.narrative[-1], context, lone=points == 1)
            self._unanswered |= anchors.asked - anchors.known.keys()
            anchors.asked.clear()
        return mentions

    def _reach(self, phrase: Phrase) -> Context:
        if self._anchors.context.span != phrase.span:
            self._anchors.context = Context(self._note.segmentation, phrase.span)
        return self._anchors.context

    def _glance(self, phrase: Phrase) -> NarrativeTime | None:
        """A look ahead or back, which leaves the narrative where it is."""
        context = self._reach(phrase)
        with suppress(Unresolved, *OFF_THE_CALENDAR):
            if isinstance(phrase.tree, IntervalNode):
                return NarrativeTime.at(phrase.tree.resolve(self._anchors), context)
        return None

    def _neighbour(self, phrases: list[Phrase], index: int) -> tuple[NarrativeTime, Tense] | None:
        """A date takes what it lacks from its list: "from March to May 2019", "March 2019 to May"."""
        phrase, narrative = phrases[index], self._anchors.narrative
        tree = phrase.tree
        if not isinstance(tree, Nearest) or tree.part.field not in (
            CalendarField.MONTH,
            CalendarField.DAY,
            CalendarField.SEASON,
        ):
            return None
        for left, right in pairwise(phrases[index : index + _LONGEST_LIST]):
            if right.type not in POINTS or not LIST_GAP.fullmatch(self._text, left.end, right.start):
                break
            fuller = not isinstance(right.tree, Nearest) or right.tree.part.cycle > tree.part.cycle
            if fuller and origin_of(right.tree) is None and grain_of(right.tree) < tree.part.cycle:
                return (narrative_time, Tense.PAST) if (narrative_time := self._glance(right)) else None
        if (
            index
            and narrative
            and narrative[-1].span == phrases[index - 1].span
            and not narrative[-1].resolved.origin
        ):
            gap = LIST_GAP.fullmatch(self._text, narrative[-1].span.end, phrase.start)
            if gap and narrative[-1].resolved.grain < tree.part.cycle:
                return narrative[-1], Tense.FUTURE if gap["range"] else Tense.ONWARD
        return None

    def _tie(self, phrases: list[Phrase], index: int) -> None:
        """The note says where a count starts, as in "05-23 (day of life 18)"."""
        phrase = phrases[index]
        if not (counted := counted_days(phrase.tree)):
            return
        context = self._reach(phrase)
        for other in phrases[max(0, index - 1) : index + 2]:
            dated = other.type in POINTS and origin_of(other.tree) in (None, Origin.NOW)
            if (
                dated
                and is_tied(self._text, *sorted((phrase.span, other.span)))
                and (narrative_time := self._glance(other))
            ):
                self.milestones.tie(*counted, narrative_time.resolved, context.text)
                return
        self.milestones.read_counted(*counted, context)
