"""An event's label: its words, with the site, side, dose and result that stand beside them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from chronotale.core.concepts.terms import term_matcher, word_list
from chronotale.core.records import EventKind
from chronotale.core.timeline.events.assertions import Claim
from chronotale.core.timeline.events.sentences import EventWords, Sentence, TimeWords

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)"
_PER = r"(?:\s?/\s?(?:kg|m2|m²|[mdµμu]?l|mm3|h|hr|min|day|dose))*"
_DOSE = re.compile(
    rf"""(?:\s\([\w -]{{1,25}}\))?[\s,(]{{1,3}}
    (?:(?:(?:was|is)\s)?(?:at|to|of|increased\sto|decreased\sto|reduced\sto)\s
    (?:a\sdose\sof\s)?)?(?P<value>{_NUMBER}(?:\s?(?:[-–/]|to)\s?{_NUMBER})?\s?
    (?:mg|mcg|[µμu]g|g|gm|grams?|milligrams?|ml|cc|units?|i?u|meq|puffs?|%)(?![a-z]){_PER})""",
    re.IGNORECASE | re.VERBOSE,
)
_DOSE_BEFORE = re.compile(rf"(?i)(?<![\w./-])({_NUMBER}\s?(?:mg|mcg|g|grams?|units?){_PER})\s(?:of\s)?$")
_RESULT = re.compile(
    rf"""(?:\s\([\w -]{{1,25}}\))?(?:\s(?:levels?|count|score|value))?\s?[:=(]?\s?
    (?:(?:was|were|is|are|of|at|(?:rose|fell|dropped|increased|decreased|improved|up|down)\sto)\s){{0,2}}
    (?:(?:elevated|low|high)\s(?:at|to)\s)?
    (?P<value>[<>≤≥]?\s?{_NUMBER}(?:\s?[-–/]\s?{_NUMBER})?(?![\d/:]|\.\d|-[a-z])
      (?:\s?(?:%|°\s?[CF]?|mm\s?Hg|(?:[mnpµμu]?(?:g|mol|eq|i?u)|kg|cm|bpm|pounds|lbs?)(?![a-z])){_PER})?
    |(?:normal|negative|positive|abnormal|unremarkable|elevated|low|high)\b(?=\s?(?:[.,;)]|and\b|$)))""",
    re.IGNORECASE | re.VERBOSE,
)
_INTO_A_SITE = frozenset(["of", "in", "at", "on", "over", "to"])
_ARTICLES = frozenset(["the", "his", "her", "their"])
_ADJECTIVE = re.compile(r"[a-z]{3,}(?:ial|ical|eal|nal|ral|tal|[^n]ic|enic|onic|ary|ory|ous|ular)")


def labels(sentence: Sentence, claims: list[Claim]) -> list[str]:
    """A label for each of the sentence's events."""
    sites = {
        at
        for start, end, _ in term_matcher("sites", "sides").find(sentence.words)
        for at in range(start, end)
    }
    marked: list[EventWords | TimeWords] = [*sentence.events, *sentence.times]
    taken = {at for words in marked for at in range(words.first, words.last)}
    found = []
    for event, (start, last), claim in zip(sentence.events, _names(sentence), claims, strict=True):
        first = start
        while first > max(0, start - 6) and first - 1 not in taken and _describes(sentence, first - 1, sites):
            first -= 1
        if event.kind is not EventKind.MEDICATION:
            last = _after_site(sentence, last, sites - taken)
        label = sentence.quote(first, last)
        if value := _value(sentence, event.kind, first, last):
            label += f" {value}"
        said_already = claim.remark == "allergy" and re.search(r"(?i)allerg|^nk|^none", label)
        found.append(f"{label} ({claim.remark})" if claim.remark and not said_already else label)
    return found


def _names(sentence: Sentence) -> Iterator[tuple[int, int]]:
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


def _describes(sentence: Sentence, at: int, sites: set[int]) -> bool:
    word = sentence.words[at]
    if at in sites or word in word_list("qualifiers"):
        return True
    return bool(_ADJECTIVE.fullmatch(word)) and word not in word_list("no_adjective")


def _after_site(sentence: Sentence, last: int, sites: set[int]) -> int:
    """Past the "in the left knee" of "pain in the left knee"."""
    if sentence.word(last) not in _INTO_A_SITE:
        return last
    at, end = last + 1 + (sentence.word(last + 1) in _ARTICLES), last
    while at in sites or sentence.word(at) in word_list("qualifiers"):
        at += 1
        end = at if at - 1 in sites else end
    return end


def _value(sentence: Sentence, kind: EventKind, first: int, last: int) -> str:
    if kind not in (EventKind.MEDICATION, EventKind.TEST):
        return ""
    start, end = sentence.spans[first].start, sentence.spans[last - 1].end
    match = (_DOSE if kind is EventKind.MEDICATION else _RESULT).match(
        sentence.text, end, sentence.spans[-1].end
    )
    if match and not any(
        t.mention.start < match.end() and match.start("value") < t.mention.end for t in sentence.times
    ):
        return " ".join(match["value"].split())
    before = kind is EventKind.MEDICATION and _DOSE_BEFORE.search(sentence.text, max(0, start - 30), start)
    return before[1] if before else ""
