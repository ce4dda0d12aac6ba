"""An event's name in full: its words, with the site, side and grade that stand beside them."""

import re
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

from chronotale.core.concepts.terms import term_matcher, word_list
from chronotale.core.mentions import Span
from chronotale.core.records import EventKind
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence, TimeWords

_LONGEST_MODIFIER = 8  # words
_INTO_A_SITE = frozenset(["in", "at", "on", "over", "to", "involving"])
_ARTICLES = frozenset(["the", "his", "her", "their", "a", "an"])
_ADJECTIVE = re.compile(
    r"[a-z]{3,}(?:ial|ical|eal|nal|ral|tal|[^n]ic|enic|onic|ary|ory|ous|ular|oid|rile|ized|ised)"
)
_GRADED = rf"(?i:(?:{'|'.join(sorted(cue_words('graded')))})\ (?:\d|[iv]{{1,3}})[a-c]?)"
# What a list of words cannot cover: a vertebra, an ordinal, a stage, and shorthand for a side or a lobe.
_PRECEDING = re.compile(
    rf"""(?<![\w/.-])(?:[CTLS]\d\d?(?:[-/][CTLS]?\d\d?)? | \d\d?(?:st|nd|rd|th) | {_GRADED}
    | (?i:non|b/l|bilat|acute[- ]on) | [LR][UML][LQE])[ -]$""",
    re.VERBOSE,
)
_GRADE = re.compile(rf"(?:,? (?:now )?{_GRADED}| \d[ab])\b(?![/.-]\d)")
# People without the illness are sent to these too.
_ITS_CARE = re.compile(r"(?i) (?:self[- ]management(?: plan)?|education|teaching|monitoring)\b")
_SIDE = re.compile(
    r"(?<![\w/.-])(?<!\d )\(?(?:(?P<left>Lt?)|(?P<right>Rt?)|(?P<bilateral>[Bb]/[Ll]))\)?(?=[ -][A-Za-z]{2})"
)
_NO_SIDE = re.compile(r"[LR]-(?!sided)|R wave")  # as in "L-dopa"


class Name(NamedTuple):
    text: str
    first: int
    last: int  # exclusive


def names(sentence: Sentence) -> list[Name]:
    """A name for each of the sentence's events."""
    if not sentence.events:
        return []
    sites = {
        at
        for start, end, _ in term_matcher("sites", "sides").find(sentence.words)
        for at in range(start, end)
    }
    marked: list[EventWords | TimeWords] = [*sentence.events, *sentence.times]
    taken = {at for words in marked for at in range(words.first, words.last)}
    found = []
    for event, (first, last) in zip(sentence.events, _joined(sentence), strict=True):
        first = _start_of_name(sentence, event.kind, first, sites, taken)
        last = _end_of_name(sentence, event.kind, last, taken)
        if event.kind is not EventKind.MEDICATION:
            last = _end_of_site(sentence, event.kind, last, sites, taken)
        text = sentence.quote(first, last)
        found.append(
            Name(text if event.kind is EventKind.MEDICATION else _with_sides_spelled(text), first, last)
        )
    return found


def _joined(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Each event's words. Two of a kind side by side, as "duplex" and "ultrasound", are parts of one name."""
    events = sentence.events
    cuts = [at for at in range(1, len(events)) if not _are_one_name(sentence, events[at - 1], events[at])]
    for start, end in pairwise([0, *cuts, len(events)]):
        for event in events[start:end]:
            yield (
                (events[start].first, events[end - 1].last) if end - start <= 3 else (event.first, event.last)
            )


def _are_one_name(sentence: Sentence, left: EventWords, right: EventWords) -> bool:
    gap = sentence.text[left.guess.span.end : right.guess.span.start]
    return left.kind is right.kind is not EventKind.MEDICATION and gap in (" ", "-", "'s ", "’s ")


def _start_of_name(sentence: Sentence, kind: EventKind, start: int, sites: set[int], taken: set[int]) -> int:
    first = start
    while first > max(0, start - _LONGEST_MODIFIER):
        offset = sentence.spans[first].start
        if _is_hyphen(sentence, first - 1) and sentence.word(first - 2).isalpha():
            first -= 2  # "non-small cell" is not "small cell", whatever else "non" may be part of
        elif _is_a_compound(sentence, first - 3, kind, taken):
            first -= 3
        elif first - 1 in taken or "\n" in sentence.text[sentence.spans[first - 1].end : offset]:
            break
        elif found := _PRECEDING.search(sentence.text, max(sentence.spans[0].start, offset - 16), offset):
            first = sentence.locate(Span(*found.span()))[0]
        elif _describes(sentence, first - 1, sites) or (first == start and _is_its_subject(sentence, first)):
            first -= 1
        elif first in sites and sentence.word(first - 1) in ("and", "+", "/") and first - 2 in sites - taken:
            first -= 2  # "lip and tongue swelling"
        else:
            return _start_of_side(sentence, first)
    return first


def _is_a_compound(sentence: Sentence, at: int, kind: EventKind, taken: set[int]) -> bool:
    """As in "non-ST elevation", and in "steroid-induced diabetes", whose drug is an event too."""
    if not (_is_hyphen(sentence, at + 1) and sentence.word(at).isalpha() and sentence.word(at + 2).isalpha()):
        return False
    is_free = taken.isdisjoint([at + 2] if kind is EventKind.PROBLEM else [at, at + 2])
    is_beside = sentence.text[sentence.spans[at + 2].end : sentence.spans[at + 3].start] == " "
    return is_free and is_beside and sentence.word(at + 2) not in ("old", "up", "ve", "out", "post")


def _is_its_subject(sentence: Sentence, head: int) -> bool:
    """Whether the word before "prophylaxis" or "deficiency" says of what."""
    word = sentence.word(head - 1)
    is_a_noun = word.isalpha() and word not in cue_words("function") and not word.endswith(("ed", "s"))
    return is_a_noun and sentence.word(head) in cue_words("heads")


def _start_of_side(sentence: Sentence, first: int) -> int:
    """Back over the "L" of "L knee pain", or the "(R)" of "(R) hip"."""
    for at in range(max(0, first - 3), first):
        side = _SIDE.match(sentence.text, sentence.spans[at].start)
        if side and side.end() + 1 == sentence.spans[first].start:
            return at
    return first


def _describes(sentence: Sentence, at: int, sites: set[int]) -> bool:
    word = sentence.words[at]
    if at in sites or word in word_list("qualifiers"):
        return True
    return bool(_ADJECTIVE.fullmatch(word)) and word not in word_list("no_adjective")


def _is_hyphen(sentence: Sentence, at: int) -> bool:
    """Whether a dash joins two words, with no space beside it."""
    spans = sentence.spans
    return (
        0 < at < len(spans) - 1
        and sentence.words[at] == "-"
        and (spans[at - 1].end, spans[at].end) == (spans[at].start, spans[at + 1].start)
    )


def _end_of_name(sentence: Sentence, kind: EventKind, last: int, taken: set[int]) -> int:
    """Past the "prophylaxis" of "DVT prophylaxis", the "disc" of "herniated disc", and a stage."""
    following = sentence.word(last)
    if kind is EventKind.PROBLEM and (care := _ITS_CARE.match(sentence.text, sentence.spans[last - 1].end)):
        return sentence.locate(Span(*care.span()))[1]
    if following in cue_words("heads") and last not in taken:
        last += 1
    elif kind is EventKind.MEDICATION:
        return last + (following in cue_words("releases"))
    elif (
        _is_hyphen(sentence, last)
        and sentence.word(last + 1).isalpha()
        and not sentence.word(last + 1).endswith(("ed", "ve"))
    ):
        last += 2 if last + 1 not in taken else 0
    if kind is EventKind.PROBLEM and (grade := _GRADE.match(sentence.text, sentence.spans[last - 1].end)):
        end = sentence.locate(Span(*grade.span()))[1]
        is_the_next_ones = sentence.word(last) == "," and end in taken  # "gout, type 2 diabetes"
        return last if is_the_next_ones else end
    return last


def _end_of_site(sentence: Sentence, kind: EventKind, last: int, sites: set[int], taken: set[int]) -> int:
    """Past the "of the 4th and 5th metatarsals" of a fracture, and the ", left eye" of a cataract."""
    lead = sentence.word(last)
    if lead == "bilaterally":
        return last + 1
    if kind is EventKind.TEST and last in sites - taken and sentence.quote(last - 1, last).isupper():
        return next(at for at in count(last) if at not in sites - taken)  # "MRI brain"
    if lead in (",", "(", "-") and kind is not EventKind.TEST:
        end = next(at for at in count(last + 1) if not _is_of_a_site(sentence, at, sites - taken))
        closed = sentence.word(end) in ("", ".", ",", ";", ")") and not sites.isdisjoint(range(last + 1, end))
        return end + (lead == "(" and sentence.word(end) == ")") if closed else last
    if lead != "of" and lead not in _INTO_A_SITE:
        return last
    start = last + 1 + (sentence.word(last + 1) in _ARTICLES)
    # "Removal of stent" takes in another event, which "episode of syncope" would only repeat.
    others = taken if kind is EventKind.PROBLEM or lead != "of" else set()
    end = _end_of_noun_phrase(sentence, start, sites, others)
    is_a_site = not sites.isdisjoint(range(start, end)) or _SIDE.search(
        sentence.quote(start, end) if start < end else ""
    )
    return end if start < end and (lead == "of" or is_a_site) else last


def _is_of_a_site(sentence: Sentence, at: int, sites: set[int]) -> bool:
    return at in sites or sentence.word(at) in word_list("qualifiers")


def _end_of_noun_phrase(sentence: Sentence, start: int, sites: set[int], others: set[int]) -> int:
    timed = {at for time in sentence.times_within(start, start + 12) for at in range(time.first, time.last)}
    at = end = start
    while at < min(start + 12, len(sentence.words)) and at not in timed and (at not in others or at in sites):
        word, offset = sentence.words[at], sentence.spans[at].start
        if found := _PRECEDING.match(sentence.text[offset : offset + 16].partition(" ")[0] + " "):
            at = sentence.locate(Span(offset, offset + found.end() - 1))[1]
            end = at
        elif word == "and" and at > start:
            follows = sentence.word(at + 1)
            goes_on = at + 1 in sites or follows[:1].isdigit() or _ADJECTIVE.fullmatch(sentence.word(at - 1))
            if not goes_on or not others.isdisjoint(range(at + 1, at + 4)):
                break
            at += 1
        elif _is_hyphen(sentence, at):
            at += 1
        elif word.isalpha() and word not in cue_words("function") and not word.endswith(("ed", "ly")):
            at = end = at + 1
        else:
            break
    return end


def _with_sides_spelled(name: str) -> str:
    """A letter is easily lost, and no search for "left" would find it."""
    return _SIDE.sub(
        lambda side: side[0] if _NO_SIDE.match(name, side.start()) else str(side.lastgroup), name
    )
