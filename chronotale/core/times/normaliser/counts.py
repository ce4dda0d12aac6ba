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
from chronotale.core.times.scate.periods import CalendarInterval, Node
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit
from chronotale.core.times.scate.trees import POINTS, origin_of, walk

CycleKey = tuple[int, int | None]  # which regimen of the note, and which cycle of it
Glance = Callable[[Phrase], NarrativeTime | None]

_NEW_REGIMEN = re.compile(rf"\b(?:{'|'.join(sorted(words('NewRegimen')))})\b", re.IGNORECASE)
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
        self.first: dict[CycleKey, ResolvedTime] = {}

    @property
    def learned_late(self) -> bool:
        return not self._unanswered.isdisjoint(self.first)

    def start(self, phrases: list[Phrase], index: int, context: Context) -> ResolvedTime | None:
        """What a phrase of the sentence counts from, or None if it keeps no such count."""
        tree = phrases[index].tree
        key, day = self._cycle_of(tree, context), _day_number(tree)
        if key is None and day is None:
            return None
        date = self._date(phrases, index, context) if day is not None else None
        if key is None:
            return _day_one(date, day, "day 1", context) if date and day is not None else None
        self._last = key, context
        if isinstance(tree, Cycle) and date and context.follows("Finished"):
            return date  # which may be any day of the cycle
        if date and day is not None:
            self._starts[key] = replace(_day_one(date, day, _name(key), context), anchor="cycle")
            self.first.setdefault(key, self._starts[key])
        start = self._start_of(key) or ResolvedTime.undated(
            _name(key), "cycle", f"{_name(key)} (date unknown)"
        )
        if (
            isinstance(tree, Cycle)
            and not date
            and context.follows("during in throughout on with after following")
        ):
            return self._whole(key, start)
        return start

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

    def _whole(self, key: CycleKey, start: ResolvedTime) -> ResolvedTime:
        """All of a cycle, under the value of its first day."""
        regimen, n = key
        following = self._start_of((regimen, n + 1)) if n and not start.origin else None
        if following and following.start > start.start:
            return replace(start, end=following.start).then("up to the next cycle")
        end = Unit.WEEK.add(start.start, _LONGEST_CYCLE)
        return replace(start, end=end).then(f"and at most {_LONGEST_CYCLE} weeks on")

    def _date(self, phrases: list[Phrase], index: int, context: Context) -> ResolvedTime | None:
        """The day that the note says the phrase is."""
        phrase = phrases[index]
        if context.follows("during in throughout after following before since until"):
            return None
        beside = [other for other in phrases[max(0, index - 1) : index + 2] if self._dates(other, phrase)]
        # In "CT 2/20, C1D1 3/1" a comma sets the first date apart.
        beside.sort(key=lambda other: "," in self._gap(other, phrase))
        for other in beside:
            date = self._glance(other)
            if date and date.resolved.grain <= Unit.DAY and not date.resolved.origin:
                self._claimed = other.span
                return date.resolved
        return self._anchors.written if self._is_today(phrase, context) else None

    def _dates(self, date: Phrase, phrase: Phrase) -> bool:
        if (
            date.type not in POINTS
            or origin_of(date.tree) not in (None, Origin.NOW)
            or date.span == self._claimed
        ):
            return False
        if isinstance(date.tree, This | Step) and not date.tree.of:
            return False  # "currently" and "recently" are no days
        if is_tied(self._text, *sorted((date.span, phrase.span))):
            return True
        gap = self._gap(date, phrase)
        if origin_of(phrase.tree) is not Origin.CYCLE or len(gap) > _LONGEST_GAP:
            return False
        if date.start > phrase.start:
            return _leads_to_its_date(gap)
        return _leads_to_the_cycle(gap, today=origin_of(date.tree) is Origin.NOW)

    def _gap(self, one: Phrase, other: Phrase) -> list[str]:
        return words_in(self._text[min(one.end, other.end) : max(one.start, other.start)])

    def _is_today(self, phrase: Phrase, context: Context) -> bool:
        """As in "here for C3D1" and "ceftriaxone day 3 of 7", unless the note dates that cycle."""
        anchors, sign = self._anchors, governing_sign(context)
        if anchors.written.origin or anchors.written.anchor != "note" or anchors.sums_up_a_stay:
            return False
        if anchors.written.grain > Unit.DAY:
            return False
        if origin_of(phrase.tree) is Origin.EVENT:
            past = sign and sign.tense is Tense.PAST and sign.word != "s/p"
            return _is_a_running_count(context) and not (past or context.follows("Preposition"))
        if not isinstance(phrase.tree, NthFromStart) or not isinstance(phrase.tree.interval, Cycle):
            return False
        here = context.follows("for") and context.follows("here presents returns", 2)
        if self._cycle_of(phrase.tree, context) in self._starts or (
            sign and sign.tense is Tense.FUTURE and not here
        ):
            return False
        return is_today(context) or is_headline(context, anchors) or here


def _is_a_running_count(context: Context) -> bool:
    """True of "ICU day 4" and "day 3/7 of cefepime", and not of "day 3 of each month" or "ICU day 2: ..."."""
    named = not context.said.startswith(("day", "the")) or bool(re.search(r"\d ?(?:/|of) ?\d", context.said))
    return named and not context.precedes(":")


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
    return f"cycle {n or ''} start".replace("  ", " ") + (f" (regimen {regimen + 1})" if regimen else "")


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
