"""Finds day 1 of the counts that a note keeps for itself: cycles of treatment, and days such as "ICU day 4".

A cycle is dated only by one of its own days. Its length dates no other cycle, as cycles are often delayed.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from chronotale.core.mentions import Span
from chronotale.core.times.normaliser.anchors import Anchors, NarrativeTime
from chronotale.core.times.normaliser.milestones import is_headline, is_tied, is_today
from chronotale.core.times.parser.context import Context, is_noun, words, words_in
from chronotale.core.times.parser.parsing import Phrase
from chronotale.core.times.parser.tense import governing_sign
from chronotale.core.times.scate.operators import Anchor, Cycle, NthFromStart, Origin, Step, Tense, This
from chronotale.core.times.scate.periods import CalendarInterval, Node, Number
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit
from chronotale.core.times.scate.trees import POINTS, origin_of, walk

CycleKey = tuple[int, int | None]  # which regimen of the note, and which cycle of it
Glance = Callable[[Phrase], NarrativeTime | None]

_NEW_REGIMEN = re.compile(
    rf"(?<!\bno )(?<!without )\b(?:{'|'.join(sorted(words('NewRegimen')))})\b", re.IGNORECASE
)
_OUT_OF = re.compile(r"\d ?(?:/|of) ?\d")
_LONGEST_CYCLE = 6  # weeks
_LONGEST_GAP = 8  # words between a cycle and its date
_NEARBY_CHARACTERS = 150


class Counts:
    """Reads a note's phrases in order. `learned` holds the starts that an earlier reading found."""

    def __init__(self, anchors: Anchors, glance: Glance, learned: dict[CycleKey, ResolvedTime]) -> None:
        self._anchors, self._glance = anchors, glance
        self._text = anchors.context.segmentation.text
        self._starts = dict(learned)
        self._unanswered: set[CycleKey] = set()
        self._last: tuple[CycleKey, Context] | None = None  # the cycle last named
        self._claimed: Span | None = None  # the date of the last day that had one
        self._first: dict[CycleKey, ResolvedTime] = {}
        self._by_today: dict[CycleKey, ResolvedTime] = {}

    @property
    def learned(self) -> dict[CycleKey, ResolvedTime]:
        """The first start learned for each cycle. A written date outranks a day that is taken to be today."""
        return self._by_today | self._first

    @property
    def learned_late(self) -> bool:
        return not self._unanswered.isdisjoint(self.learned)

    def start(self, phrases: list[Phrase], index: int, context: Context) -> ResolvedTime | None:
        """What a phrase of the sentence counts from, or None if it keeps no such count."""
        tree = phrases[index].tree
        key, day = self._cycle_of(tree, context), _day_number(tree)
        date = None if day is None else self._date_beside(phrases, index, context)
        if key is None:
            if day is not None and (date := date or self._today(tree, context)):
                return _day_one(date, day, "day 1", context)
            return None
        self._last = key, context
        if date and isinstance(tree, Cycle) and context.follows("Finished"):
            return date  # which may be any day of the cycle
        if date and day is not None:
            self._learn(self._first, key, _day_one(date, day, _name(key), context))
        elif day is not None and not self._start_of(key) and (today := self._today(tree, context)):
            self._learn(self._by_today, key, _day_one(today, day, _name(key), context))
        name = _name(key)
        start = self._start_of(key) or ResolvedTime.undated(name, "cycle", f"{name} (date unknown)")
        if (
            isinstance(tree, Cycle)
            and tree.n
            and not date
            and (tree.n.high or context.follows("Within on with"))
        ):
            return self._whole(key[0], tree.n, start)
        return start

    def _learn(self, source: dict[CycleKey, ResolvedTime], key: CycleKey, start: ResolvedTime) -> None:
        self._starts[key] = replace(start, anchor="cycle")
        source.setdefault(key, self._starts[key])

    def _cycle_of(self, tree: Node, context: Context) -> CycleKey | None:
        """A bare "day 8" belongs to a cycle that has just been named."""
        cycle = next((node for node in walk(tree) if isinstance(node, Cycle)), None)
        if cycle is None and not (self._last and origin_of(tree) is Origin.START and _day_number(tree)):
            return None
        regimen = bisect_right(self._regimens, context.span.start)
        if cycle and cycle.n:
            return regimen, int(cycle.n.value)
        if self._last and self._last[0][0] == regimen:
            key, named = self._last
            if cycle or (
                named.section is context.section and context.span.start - named.span.end < _NEARBY_CHARACTERS
            ):
                return key
        return (regimen, None) if cycle else None

    @cached_property
    def _regimens(self) -> list[int]:
        return [cue.start() for cue in _NEW_REGIMEN.finditer(self._text)]

    def _start_of(self, key: CycleKey) -> ResolvedTime | None:
        if key not in self._starts:
            self._unanswered.add(key)
        return self._starts.get(key)

    def _whole(self, regimen: int, n: Number, start: ResolvedTime) -> ResolvedTime:
        """All of a cycle, or of "cycles 1-4", under the value of the first day."""
        last = int(n.high or n.value)
        following = None if start.origin else self._start_of((regimen, last + 1))
        if following and following.start > start.start:
            return replace(start, end=following.start).then("up to the next cycle")
        weeks = _LONGEST_CYCLE * (last - int(n.value) + 1)
        return replace(start, end=Unit.WEEK.add(start.start, weeks)).then(f"and at most {weeks} weeks on")

    def _date_beside(self, phrases: list[Phrase], index: int, context: Context) -> ResolvedTime | None:
        """The day that the note says the phrase is."""
        phrase = phrases[index]
        if context.follows("Within before since until"):
            return None
        beside = [other for other in phrases[max(0, index - 1) : index + 2] if self._dates(other, phrase)]
        # In "CT 2/20, C1D1 3/1" a comma sets the first date apart.
        beside.sort(key=lambda other: "," in self._gap(other, phrase))
        for other in beside:
            date = self._glance(other)
            if date and date.resolved.grain <= Unit.DAY and not date.resolved.origin:
                self._claimed = other.span
                return date.resolved
        return None

    def _dates(self, date: Phrase, phrase: Phrase) -> bool:
        if (
            date.type not in POINTS
            or origin_of(date.tree) not in (None, Origin.NOW)
            or date.span == self._claimed
        ):
            return False
        if isinstance(date.tree, This | Step) and not date.tree.of:
            return False  # "currently" and "recently" are no days
        gap = self._gap(date, phrase)
        if not gap or is_tied(self._text, *sorted((date.span, phrase.span))):
            return True
        if origin_of(phrase.tree) is Origin.START or len(gap) > _LONGEST_GAP:
            return False
        if origin_of(phrase.tree) is Origin.EVENT:
            return date.start > phrase.start and gap[:2] == ["will", "be"] and gap[2:] in ([], ["on"])
        if date.start > phrase.start:
            return _leads_to_its_date(gap)
        return _leads_to_the_cycle(gap, today=origin_of(date.tree) is Origin.NOW)

    def _gap(self, one: Phrase, other: Phrase) -> list[str]:
        return words_in(self._text[min(one.end, other.end) : max(one.start, other.start)])

    def _today(self, tree: Node, context: Context) -> ResolvedTime | None:
        """The day of the note, if that is the day which the phrase counts."""
        anchors, written = self._anchors, self._anchors.written
        if written.anchor != "note" or written.origin or written.grain > Unit.DAY or anchors.sums_up_a_stay:
            return None
        match tree:
            case NthFromStart(interval=Cycle()):
                return written if _is_todays_treatment(context, anchors) else None
            case NthFromStart(interval=Anchor(origin=Origin.EVENT)):
                return written if _is_a_running_count(context) else None
        return None


def _is_todays_treatment(context: Context, anchors: Anchors) -> bool:
    """True of "here for C3D1" and "she is now C2D10", and not of "her next dose is C4D1"."""
    if context.follows("for") and context.follows("here presents returns", 2):
        return True
    sign = governing_sign(context)
    return not (sign and sign.tense is Tense.FUTURE) and (is_today(context) or is_headline(context, anchors))


def _is_a_running_count(context: Context) -> bool:
    """True of "ICU day 4" and "day 3/7 of cefepime", and not of "on ICU day 2" or "day 3 of each month"."""
    sign = governing_sign(context)
    if sign and (sign.word in words("Will") or (sign.tense is Tense.PAST and sign.word != "s/p")):
        return False
    named = not context.said.startswith(("day", "the")) or _OUT_OF.search(context.said)
    return bool(named) and not (context.follows("Preposition") or context.precedes(":"))


def _day_number(tree: Node) -> int | None:
    """The 8 of "C3D8" or "ICU day 8". A cycle by itself is given on its first day."""
    match tree:
        case Cycle(n=n):
            return None if n and n.high else 1
        case NthFromStart(
            interval=Anchor(origin=Origin.CYCLE | Origin.START | Origin.EVENT),
            of=CalendarInterval(unit=Unit.DAY),
        ):
            return int(tree.n.value)
    return None


def _day_one(date: ResolvedTime, day: int, name: str, context: Context) -> ResolvedTime:
    start = date.whole(Unit.DAY, 1 - day)
    return replace(start, why=f"{name} {start.value} (as “{context.text}” is {date.value})")


def _name(key: CycleKey) -> str:
    regimen, n = key
    name = f"cycle {n} start" if n else "cycle start"
    return f"{name} (regimen {regimen + 1})" if regimen else name


def _leads_to_its_date(gap: list[str]) -> bool:
    """As in "cycle 2 of FOLFOX was given on", but not "cycle 2 was held on"."""
    moved = not words("Moved").isdisjoint(gap)
    if moved != (gap[-1] in ("to", "until")):
        return False
    return _only_names(gap, "Began Moved Booked due of on for to until is was will be and")


def _leads_to_the_cycle(gap: list[str], today: bool) -> bool:
    """As in "on 3/22 she started cycle 2" and "here today for cycle 2", but not "labs 3/20 for cycle 2"."""
    if today and gap == ["for"]:
        return True
    return _only_names(
        gap[gap[0] == "," :], "Began Subject is was and" if today else "Began Subject is was and will"
    )


def _only_names(gap: list[str], allowed: str) -> bool:
    """Whether all but the allowed words could be the names of drugs."""
    others = [word for word in gap if word not in words(allowed)]
    return not any(
        word in words("Done Will Test Dated , ;") or (word.isalpha() and not is_noun(word)) for word in others
    )
