"""Which cues have an event in their scope. The cues are data, in `assets/timeline/cues.toml`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from chronotale.core.records import EventKind
from chronotale.core.text.phrases import PhraseMatcher, compiled, read_table
from chronotale.core.timeline.events.sentences import EventWords, Sentence

Family = Literal["assertion", "subject", "mother", "baby", "change", "timing", "sequence"]

_FURTHEST = 40  # words; no cue reaches further, which keeps an endless sentence linear
_BESIDE = 4  # words
_LONGEST_TITLE = 5  # words
_BEFORE_AN_ORDER = frozenset(["", ".", ":", ";", ",", "-", "#", "*", "•", ")", "and", "then", "please", "to"])
_OF_THE_LAST = (["which", "is"], ["which", "was"], ["which", "has"])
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
    passive: bool
    who: str


class CueMatch(NamedTuple):
    first: int
    last: int
    cues: list[Cue]
    heads_a_list: bool = False  # it stands before a colon, and its scope passes over semicolons


class Trigger(NamedTuple):
    """A cue that speaks of an event."""

    words: str
    distance: int
    listed: bool = False  # it heads a list that the event stands in
    who: str = ""


@cache
def cue_words(name: str) -> frozenset[str]:
    return frozenset(read_table("cues")["words"][name].split())


@cache
def _cue_matcher(families: tuple[Family, ...], key: Literal["phrases", "titles"]) -> PhraseMatcher[Cue]:
    table = read_table("cues")
    entries = []
    for row in (row for family in families for row in table[family]):
        cue = Cue(
            means=row.get("means", ""),
            looks=row.get("looks", "ahead"),
            reach=row.get("reach", 0),
            kinds=frozenset(map(EventKind, row.get("kinds", EventKind))),
            ends=frozenset(row.get("ends", ())),
            opening=row.get("opening", False),
            closing=row.get("closing", False),
            passive=row.get("passive", False),
            who=row.get("who", ""),
        )
        entries += [(compiled(pattern, table["choices"]), cue) for pattern in row.get(key, ())]
    passed_over = cue_words("adverbs") | (cue_words("of_a_relative") if "subject" in families else set())
    return PhraseMatcher(entries, passed_over)


def is_title(sentence: Sentence) -> bool:
    """Whether it says nothing but what the list below it holds, as "On hold" does."""
    if len(sentence.words) > _LONGEST_TITLE:
        return False
    found = next(_cue_matcher(("assertion", "change"), "titles").find(sentence.words), None)
    return found is not None and found[:2] == (0, len(sentence.words))


class Scopes:
    """The cues of some families in one sentence, and in the lead-in to its list."""

    def __init__(self, sentence: Sentence, *families: Family) -> None:
        self._sentence = sentence
        self.hits = [self._facing(hit) for hit in _matches(sentence, families)]
        lead_in = sentence.lead_in
        opens_an_item = lead_in and (sentence.starts_a_line or sentence.number == lead_in.number + 1)
        self._lead_in = Scopes(lead_in, *families) if lead_in and opens_an_item else None

    def over(self, event: EventWords) -> dict[str, Trigger]:
        """The nearest cue for each meaning. An event's own first and last words may be cues."""
        found: dict[str, Trigger] = {}
        if not (self.hits or self._lead_in):
            return found
        before = bisect_right(self.hits, event.first, key=lambda hit: hit.first)
        after = bisect_left(self.hits, event.last, key=lambda hit: hit.last)
        ended = self._walk(event, range(before - 1, -1, -1), "back", found)
        self._walk(event, range(after, len(self.hits)), "ahead", found)
        if self._lead_in:
            listed = self._lead_in.over_its_list(event)
            return {means: cue for means, cue in listed.items() if means not in ended} | found
        return found

    def over_its_list(self, event: EventWords) -> dict[str, Trigger]:
        """The cues that would speak of an event of a list if it stood at the end of this lead-in."""
        found: dict[str, Trigger] = {}
        end = len(self._sentence.words)
        hits = [index for index, hit in enumerate(self.hits) if self._sentence.word(hit.first) != ":"]
        self._walk(EventWords(event.guess, end, end + 1), reversed(hits), "back", found)
        return {means: cue._replace(distance=_FURTHEST, listed=True) for means, cue in found.items()}

    def holds_back(self, means: str, event: EventWords) -> bool:
        """Whether a false friend, or the end of an earlier cue's scope, keeps a meaning from an event."""
        before, is_ended = bisect_right(self.hits, event.first, key=lambda hit: hit.first), False
        for hit in reversed(self.hits[max(0, before - _FURTHEST) : before]):
            if any(cue.means == means for cue in hit.cues):
                return is_ended
            if not any(cue.means or cue.ends for cue in hit.cues) and event.first - hit.last <= _BESIDE:
                return True
            is_ended = is_ended or any(means in cue.ends and event.kind in cue.kinds for cue in hit.cues)
        return False

    def around(self, event: EventWords) -> set[str]:
        """The meanings of the cue that the event is a word of, as "admission" is of "on admission"."""
        before = bisect_right(self.hits, event.first, key=lambda hit: hit.first)
        hits = self.hits[max(0, before - 1) : before]
        return {cue.means for hit in hits if event.last <= hit.last for cue in hit.cues}

    def between(self, first: int, last: int) -> set[str]:
        """The meanings of the cues that start among these words."""
        start = bisect_left(self.hits, max(first, last - _FURTHEST), key=lambda hit: hit.first)
        end = bisect_left(self.hits, last, key=lambda hit: hit.first)
        return {cue.means for hit in self.hits[start:end] for cue in hit.cues}

    def _walk(
        self, event: EventWords, outwards: Iterable[int], away: str, found: dict[str, Trigger]
    ) -> set[str]:
        """Adds the cues on one side, and gives the meanings that could not reach the event from a lead-in."""
        ended: set[str] = set()
        by_semicolon: set[str] = set()
        for index in outwards:
            hit = self.hits[index]
            distance = max(0, event.first - hit.last, hit.first - event.last)
            if distance > _FURTHEST:
                break
            if hit.first <= event.first and event.last <= hit.last:
                ended.update(*(cue.ends for cue in hit.cues))
                continue  # the event is the cue's own word
            if self._is_closed_off(hit, event):
                continue
            for cue in hit.cues:
                if not cue.means or cue.looks == away or event.kind not in cue.kinds or cue.means in ended:
                    continue
                reaches = hit.heads_a_list or (distance <= cue.reach and cue.means not in by_semicolon)
                if reaches and (cue.means not in found or distance < found[cue.means].distance):
                    words = self._sentence.quote(hit.first, hit.last)
                    found[cue.means] = Trigger(words, distance, hit.heads_a_list, cue.who)
            if hit.last <= event.first or hit.first >= event.last:
                stops = by_semicolon if self._sentence.word(hit.first) == ";" else ended
                stops.update(*(cue.ends for cue in hit.cues if event.kind in cue.kinds))
        return ended

    def _is_closed_off(self, hit: CueMatch, event: EventWords) -> bool:
        """A cue in brackets says nothing of what follows them: "Lipitor (not taking), aspirin".

        Nor does "which is on hold" speak of any but the last drug of a list.
        """
        sentence = self._sentence
        if (
            event.kind is EventKind.MEDICATION
            and sentence.words[hit.first - 1 : hit.first + 1] in _OF_THE_LAST
        ):
            later = (sentence.events[index] for index in sentence.events_within(event.last, hit.first))
            if any(each.kind is event.kind and sentence.word(each.first - 1) != "(" for each in later):
                return True
        between = sentence.words[hit.last : event.first]
        return between.count(")") > between.count("(") and "(" in self._sentence.words[: hit.first]

    def _facing(self, hit: CueMatch) -> CueMatch:
        """A phrase that can look either way prefers its object: "held aspirin", "aspirin held"."""
        sentence, cues = self._sentence, hit.cues
        if hit.heads_a_list or not any(cue.means for cue in cues):
            return hit
        if sentence.word(hit.first - 1) not in _BEFORE_AN_ORDER:
            cues = [cue for cue in cues if not cue.opening]
        if sentence.word(hit.last) not in _AFTER_AN_ANSWER or sentence.word(hit.first - 1) == ",":
            cues = [cue for cue in cues if not cue.closing]
        opens_a_name = any(event.first == hit.first and event.last > hit.last for event in sentence.events)
        if opens_a_name or sentence.word(hit.first - 1) in cue_words("function"):  # "reduced kidney function"
            cues = [cue for cue in cues if not cue.passive]
        ahead = {cue.means for cue in cues if cue.looks == "ahead"}
        for cue in [cue for cue in cues if cue.looks == "back" and cue.means in ahead]:
            following = self._events(hit.last, hit.last + 6, cue)
            if following and _NO_OBJECT_PAST.isdisjoint(sentence.words[hit.last : following[0].first]):
                cues = [other for other in cues if other != cue]
            elif self._events(hit.first - cue.reach, hit.first, cue):
                cues = [other for other in cues if (other.means, other.looks) != (cue.means, "ahead")]
        return hit if cues is hit.cues else hit._replace(cues=cues)

    def _events(self, first: int, last: int, cue: Cue) -> list[EventWords]:
        events = (self._sentence.events[index] for index in self._sentence.events_within(first, last))
        return [event for event in events if event.kind in cue.kinds]


def _matches(sentence: Sentence, families: tuple[Family, ...]) -> list[CueMatch]:
    """The sentence's cues in order. Those of a heading count only if they are titles."""
    words, titles = sentence.words, []
    is_all_title = sentence.is_heading or is_title(sentence)
    if is_all_title or ":" in words:
        titles = [
            CueMatch(first, last + (sentence.word(last) == ":"), cues, heads_a_list=True)
            for first, last, cues in _cue_matcher(families, "titles").find(words)
            if is_all_title or (sentence.word(last) == ":" and not _follows_an_event(sentence, first))
        ]
    if is_all_title:
        return titles
    if ":" not in words:
        return [CueMatch(*found) for found in _cue_matcher(families, "phrases").find(words)]
    taken, others = {at for title in titles for at in range(title.first, title.last)}, []
    for first, last, cues in _cue_matcher(families, "phrases").find(words):
        if taken.isdisjoint(range(first, last)):
            looks_ahead = any(cue.means and cue.looks == "ahead" for cue in cues)
            colon = _colon_of(sentence, first, last) if looks_ahead else None
            others.append(CueMatch(first, last, cues, heads_a_list=colon is not None))
            taken.update([] if colon is None else [colon])
    return sorted([*titles, *others], key=lambda hit: hit.first)


def _colon_of(sentence: Sentence, first: int, last: int) -> int | None:
    """The colon with which a cue opens a list, as in "negative for the following:"."""
    words = sentence.words[last : last + _LONGEST_TITLE + 1]
    is_an_answer = sentence.words[first:last] == ["none"]  # "Complications: none  Diagnosis:"
    if ":" not in words or is_an_answer or _follows_an_event(sentence, first):
        return None
    between = words[: words.index(":")]
    names_nothing = "following" in between or not sentence.events_within(last, last + len(between))
    return last + len(between) if names_nothing and all(map(str.isalpha, between)) else None


def _follows_an_event(sentence: Sentence, at: int) -> bool:
    """ "Aspirin stopped: bleeding" heads no list."""
    near = sentence.events_within(at - 6, at)
    return bool(near) and sentence.events[near[-1]].last == at
