"""Phrases to values, in reading order. This is pure and cheap, so a correction can redo it at once."""

import re
from dataclasses import replace
from itertools import groupby

from chronotale.core.layout import SectionKind
from chronotale.core.mentions import TimeMention, TimeType
from chronotale.core.records import NoteDates
from chronotale.core.times import timeml
from chronotale.core.times.anchors import Anchors, Told
from chronotale.core.times.context import Context, words
from chronotale.core.times.grammar.base import NOW, UNSAID
from chronotale.core.times.header import stated_dates
from chronotale.core.times.milestones import Milestones, counted_days, is_tied, is_today
from chronotale.core.times.operators import (
    Anchor,
    Between,
    Interval,
    Last,
    Nearest,
    Next,
    Nth,
    Origin,
    Shift,
    Step,
    Tense,
    This,
)
from chronotale.core.times.parsing import DEFAULTS, ParsedNote, Phrase
from chronotale.core.times.parts import Field, Frequency, Length, Node
from chronotale.core.times.places import Place, Unplaced
from chronotale.core.times.readings import fit
from chronotale.core.times.settings import Settings
from chronotale.core.times.trees import grain_of, length_of, origin_of, type_of

_POINTS = (TimeType.DATE, TimeType.TIME)
_LIST_GAP = re.compile(r"\s*(?:,|,?\s*(?:and|or|&)|to|through|thru|until|till|[-–])\s*(?:on\s+)?")
_UP_TO_NOW = words("has have presents presented presenting complains complaining reports c/o been now")


def resolve(note: ParsedNote, dates: NoteDates, settings: Settings = DEFAULTS) -> list[TimeMention]:
    """One mention for each phrase. The settings have done their work in `parse`, and change nothing here."""
    dates = stated_dates(note, dates)
    reader = _Reader(note, dates, {})
    mentions = reader.read()
    if reader.learned_late:  # such as the date of an operation that is given below its post-operative days
        mentions = _Reader(note, dates, reader.milestones.first).read()
    return mentions


class _Reader:
    def __init__(self, note: ParsedNote, dates: NoteDates, learned: dict[Origin, Place]) -> None:
        self._note, self._text = note, note.layout.text
        self._anchors = Anchors(note, dates, learned)
        self.milestones = Milestones(self._anchors)
        self._unanswered: set[Origin] = set()

    @property
    def learned_late(self) -> bool:
        return not self._unanswered.isdisjoint(self.milestones.first)

    def read(self) -> list[TimeMention]:
        mentions: list[TimeMention] = []
        layout, anchors, read_to = self._note.layout, self._anchors, 0
        for sentence, group in groupby(self._note.phrases, lambda phrase: layout.sentence_at(phrase.start)):
            contexts = [(phrase, Context(layout, phrase.span)) for phrase in group]
            phrases = [
                (replace(p, tree=fit(p.tree, p.type, c)) if type_of(p.tree) is not p.type else p, c)
                for p, c in contexts
            ]
            lone = sum(phrase.type in _POINTS for phrase, _ in phrases) == 1
            anchors.context = phrases[0][1]
            self.milestones.enter(anchors.context)
            if any(phrase.type in _POINTS for phrase, _ in phrases):
                self.milestones.read_undated(anchors.context, read_to)
                read_to = sentence.end
            for index, (phrase, context) in enumerate(phrases):
                anchors.neighbour = self._neighbour(phrases, index)
                self._tie(phrases, index)
                anchors.context = context
                mentions.append(self._mention(phrase, context, lone))
                self._unanswered |= anchors.asked - anchors.known.keys()
        return mentions

    def _place(self, phrase: Phrase, context: Context) -> Told | None:
        """A look ahead or back, which leaves the narrative where it is."""
        self._anchors.context = context
        try:
            place = phrase.tree.place(self._anchors) if isinstance(phrase.tree, Interval) else None
        except (Unplaced, ValueError, OverflowError):
            return None
        return place and _told(place, context)

    def _neighbour(self, phrases: list[tuple[Phrase, Context]], index: int) -> tuple[Told, Tense] | None:
        """In "5, 7 and 9 February" and "from March 2019 to May", a date takes what it lacks from its list."""
        tree, story = phrases[index][0].tree, self._anchors.story
        self._anchors.neighbour = None
        if not isinstance(tree, Nearest) or tree.part.field not in (Field.MONTH, Field.DAY, Field.SEASON):
            return None
        for (left, _), (right, context) in zip(
            phrases[index : index + 6], phrases[index + 1 : index + 7], strict=False
        ):
            if right.type not in _POINTS or not _LIST_GAP.fullmatch(self._text, left.end, right.start):
                break
            fuller = not isinstance(right.tree, Nearest) or right.tree.part.cycle > tree.part.cycle
            if fuller and origin_of(right.tree) is None and grain_of(right.tree) < tree.part.cycle:
                return (told, Tense.PAST) if (told := self._place(right, context)) else None
        if index and story and story[-1].span == phrases[index - 1][0].span and not story[-1].place.origin:
            gap = _LIST_GAP.fullmatch(self._text, story[-1].span.end, phrases[index][0].start)
            if gap and story[-1].place.grain < tree.part.cycle:
                return story[-1], Tense.UNKNOWN if re.search(",|and|or", gap[0]) else Tense.FUTURE
        return None

    def _tie(self, phrases: list[tuple[Phrase, Context]], index: int) -> None:
        """ "05-23 (day of life 18)" says where the count starts."""
        phrase, context = phrases[index]
        if not (counted := counted_days(phrase.tree)):
            return
        for other, its_context in phrases[max(0, index - 1) : index + 2]:
            if (
                other.type in _POINTS
                and not counted_days(other.tree)
                and origin_of(other.tree) in (None, Origin.NOW)
            ):
                if is_tied(self._text, *sorted((phrase.span, other.span))) and (
                    told := self._place(other, its_context)
                ):
                    self.milestones.tie(*counted, told.place, context.text)
                    return
        if counted[0] not in self._anchors.known and counted[0] is not Origin.LIFE and is_today(context):
            if self._anchors.written.anchor == "note":
                self.milestones.tie(*counted, self._anchors.written, context.text)

    def _mention(self, phrase: Phrase, context: Context, lone: bool) -> TimeMention:
        tree = phrase.tree
        mention = TimeMention(
            start=phrase.start,
            end=phrase.end,
            text=self._text[phrase.start : phrase.end],
            type=phrase.type,
            confidence=phrase.confidence,
            mod=timeml.mod(tree),
        )
        try:
            if phrase.type is TimeType.SET:
                return _set(mention, tree)
            if phrase.type is TimeType.DURATION:
                return self._duration(mention, tree, context)
            return self._point(mention, tree, context, lone)
        except Unplaced as reason:
            return replace(mention, why=str(reason))
        except (ValueError, OverflowError):
            return replace(mention, why="it falls outside the calendar")

    def _point(self, mention: TimeMention, tree: Node, context: Context, lone: bool) -> TimeMention:
        if not isinstance(tree, Interval):
            raise Unplaced("these words name no day or time")
        if _is_habitual(tree, context):
            raise Unplaced("a time of day, on no day in particular")
        place = tree.place(self._anchors)
        if isinstance(tree, Step | Shift) and (
            tree.of is None or (isinstance(tree.of, Length) and not tree.of.counted)
        ):
            return _bounded(
                replace(mention, value="FUTURE_REF" if tree.sign > 0 else "PAST_REF"), place, tree.sign
            )
        if isinstance(tree, This) and tree.of is None:
            return _placed(replace(mention, value="PRESENT_REF"), place)
        if _moves_the_story(context):
            told = _told(place, context)
            self._anchors.story.append(told)
            self.milestones.read_dated(told, context, lone)
        return _placed(replace(mention, value=place.value), place)

    def _duration(self, mention: TimeMention, tree: Node, context: Context) -> TimeMention:
        length = None if isinstance(tree, Between) else length_of(tree)
        if length is None:
            if not isinstance(tree, Interval):
                raise Unplaced("these words give no length of time")
            place = tree.place(self._anchors)
            return _placed(replace(mention, value=timeml.extent(place)), place)
        mention = replace(mention, value=timeml.duration(length), why=f"{length}, with neither end known")
        stretch = tree if isinstance(tree, Step | Nth) else self._stretch(length, context)
        if not (stretch and length.counted):
            return mention
        try:
            return _placed(mention, stretch.place(self._anchors))
        except (Unplaced, ValueError, OverflowError):
            return mention

    def _stretch(self, length: Length, context: Context) -> Step | None:
        """The end of a bare length, where the sentence gives one."""
        story, tense = self._anchors.story, context.tense
        lasts = context.previous in ("for", "x", "times", "within") or context.next == "course"
        if context.next in ("history", "hx", "h/o") and "smoking" not in context.after[:4]:
            return Last(UNSAID, NOW, length)
        if not lasts:
            return None
        if story and story[-1].sentence == context.sentence and story[-1].words:
            return Next(UNSAID, Anchor(UNSAID, Origin.NARRATIVE), length)
        if tense is Tense.FUTURE:
            return None if context.next == "course" else Next(UNSAID, NOW, length)
        verb = next((w for w in context.before if w in _UP_TO_NOW or w in ("was", "were", "had", "ago")), "")
        perfect = verb in ("had", "been") and not {"has", "have"}.isdisjoint(context.before)
        complaint = not verb and context.section.kind is SectionKind.CHIEF_COMPLAINT
        ongoing = perfect or complaint or verb in _UP_TO_NOW - {"been"} or context.next == "now"
        return Last(UNSAID, NOW, length) if ongoing and context.previous != "within" else None


def _told(place: Place, context: Context) -> Told:
    return Told(place, context.span, context.sentence, context.section, " ".join(context.text.split()))


def _moves_the_story(context: Context) -> bool:
    """A date of birth or of a comparison is an aside."""
    return words("dob birth compared comparison").isdisjoint(context.before[:4])


def _is_habitual(tree: Node, context: Context) -> bool:
    """ "Worse at night", "10 units in the morning"."""
    if not (isinstance(tree, Nearest) and tree.part.field is Field.DAY_PART and not tree.part.sub):
        return False
    if tree.part.name in ("Noon", "Midnight") or context.text.lower() == "overnight":
        return False
    told = words("was were had will").intersection(context.before + context.after)
    return not told or context.previous == "at"


def _set(mention: TimeMention, tree: Node) -> TimeMention:
    if not isinstance(tree, Frequency):
        raise Unplaced("these words give no frequency")
    period = timeml.period_of(tree)
    why = f"every {str(period).removeprefix('1 ') if period.terms[0].high == 1 else period}"
    freq = timeml.freq(tree)
    if freq:
        why = f"{'once' if freq == '1X' else f'{tree.times or freq[:-1]} times'} {why}"
    return replace(mention, value=timeml.duration(period, shortest=True), freq=freq, why=why)


def _placed(mention: TimeMention, place: Place) -> TimeMention:
    if place.origin:
        return replace(mention, offset=place.offset, anchor=place.anchor, why=place.why)
    return replace(mention, earliest=place.start, latest=place.end, anchor=place.anchor, why=place.why)


def _bounded(mention: TimeMention, place: Place, sign: int) -> TimeMention:
    """ "Years ago" has a latest time and no earliest."""
    mention = replace(mention, anchor=place.anchor, why=place.why)
    if place.origin:
        return mention
    return replace(mention, earliest=place.start) if sign > 0 else replace(mention, latest=place.end)
