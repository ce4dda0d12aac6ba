"""Which cues have an event in their scope. The cues are data, in `assets/timeline/cues.toml`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from chronotale.core.records import EventKind
from chronotale.core.text.phrases import PhraseMatcher, expand, read_table, words_of
from chronotale.core.timeline.events.sentences import EventWords, Sentence

Family = Literal["assertion", "subject", "change", "timing", "sequence"]

_FURTHEST = 40  # words; no cue reaches further, which keeps an endless sentence linear
_BEFORE_AN_ORDER = frozenset(["", ".", ":", ";", ",", "-", "#", "*", "•", ")", "and", "then", "please", "to"])
_AFTER_AN_ANSWER = frozenset(["", ".", ";", ",", ")"])
_NO_OBJECT_PAST = frozenset([",", ";", ".", "and", "for", "because", "due", "after", "but", "with", "when"])


@dataclass(frozen=True, slots=True)
class Cue:
    means: str
    looks: str
    reach: int
    kinds: frozenset[EventKind]
    ends: frozenset[str]
    opening: bool
    closing: bool


class CueMatch(NamedTuple):
    first: int
    last: int
    cues: list[Cue]


class Trigger(NamedTuple):
    """A cue that speaks of an event."""

    words: str
    distance: int
    first: int


@cache
def _cue_matcher(family: Family) -> PhraseMatcher[Cue]:
    table = read_table("cues")
    entries = []
    for row in table[family]:
        cue = Cue(
            means=row.get("means", ""),
            looks=row.get("looks", "ahead"),
            reach=row.get("reach", 0),
            kinds=frozenset(map(EventKind, row.get("kinds", EventKind))),
            ends=frozenset(row.get("ends", ())),
            opening=row.get("opening", False),
            closing=row.get("closing", False),
        )
        for pattern in row["phrases"]:
            entries += [(words_of(phrase), cue) for phrase in sorted(expand(pattern, table["choices"]))]
    return PhraseMatcher(entries, passed_over=table["adverbs"].split())


class Scopes:
    """One family's cues in one sentence."""

    def __init__(self, sentence: Sentence, family: Family) -> None:
        self._sentence = sentence
        self.hits = [self._facing(CueMatch(*found)) for found in _cue_matcher(family).find(sentence.words)]

    def over(self, event: EventWords) -> dict[str, Trigger]:
        """The nearest cue for each meaning. An event's own first and last words may be cues."""
        found: dict[str, Trigger] = {}
        if not self.hits:
            return found
        before = bisect_right(self.hits, event.first, key=lambda hit: hit.first)
        after = bisect_left(self.hits, event.last, key=lambda hit: hit.last)
        self._walk(event, range(before - 1, -1, -1), "back", found)
        self._walk(event, range(after, len(self.hits)), "ahead", found)
        return found

    def between(self, first: int, last: int) -> set[str]:
        """The meanings of the cues that start among these words."""
        start = bisect_left(self.hits, max(first, last - _FURTHEST), key=lambda hit: hit.first)
        end = bisect_left(self.hits, last, key=lambda hit: hit.first)
        return {cue.means for hit in self.hits[start:end] for cue in hit.cues}

    def _walk(self, event: EventWords, outwards: Iterable[int], away: str, found: dict[str, Trigger]) -> None:
        ended: set[str] = set()
        for index in outwards:
            hit = self.hits[index]
            distance = max(0, event.first - hit.last, hit.first - event.last)
            if distance > _FURTHEST:
                break
            if hit.first <= event.first and event.last <= hit.last:
                ended.update(*(cue.ends for cue in hit.cues))
                continue  # the event is the cue's own word
            for cue in hit.cues:
                reaches = cue.looks != away and distance <= cue.reach and event.kind in cue.kinds
                nearest = cue.means not in found or distance < found[cue.means].distance
                if cue.means and reaches and nearest and cue.means not in ended:
                    found[cue.means] = Trigger(self._sentence.quote(hit.first, hit.last), distance, hit.first)
            if hit.last <= event.first or hit.first >= event.last:
                ended.update(*(cue.ends for cue in hit.cues if event.kind in cue.kinds))

    def _facing(self, hit: CueMatch) -> CueMatch:
        """A phrase that can look either way prefers its object: "held aspirin", "aspirin held"."""
        sentence, cues = self._sentence, hit.cues
        if sentence.word(hit.first - 1) not in _BEFORE_AN_ORDER:
            cues = [cue for cue in cues if not cue.opening]
        if sentence.word(hit.last) not in _AFTER_AN_ANSWER or sentence.word(hit.first - 1) == ",":
            cues = [cue for cue in cues if not cue.closing]
        ahead = {cue.means for cue in cues if cue.looks == "ahead"}
        for cue in [cue for cue in cues if cue.looks == "back" and cue.means in ahead]:
            following = self._events(hit.last, hit.last + 6, cue)
            if following and _NO_OBJECT_PAST.isdisjoint(sentence.words[hit.last : following[0].first]):
                cues = [other for other in cues if other != cue]
            elif self._events(hit.first - cue.reach, hit.first, cue):
                cues = [other for other in cues if (other.means, other.looks) != (cue.means, "ahead")]
        return hit._replace(cues=cues)

    def _events(self, first: int, last: int, cue: Cue) -> list[EventWords]:
        events = (self._sentence.events[index] for index in self._sentence.events_within(first, last))
        return [event for event in events if event.kind in cue.kinds]
