"""A drug's directions: its dose, route and frequency."""

import re

from chronotale.core.mentions import TimeType
from chronotale.core.records import EventKind
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.labels import Name
from chronotale.core.timeline.events.results import NUMBER
from chronotale.core.timeline.events.sentences import Sentence

_FURTHEST = 28  # words
_AMOUNT = rf"""{NUMBER}(?:\s?(?:[-–/]|to)\s?{NUMBER})?[\s-]?
    (?:mg|mcg|[µμu]g|g|gm|(?:micro|milli)?grams?|ml|cc|units?|i?u|meq|mmol|%)(?![a-z])
    (?:\s?/\s?(?:{NUMBER}\s?)?(?:kg|m2|m²|mg|mcg|[mdµμu]?l|h|hr|min|d|day|dose|actuation)\b)*"""
_DOSE = re.compile(rf"(?<![\w./-])(?P<new>to\s)?(?P<dose>{_AMOUNT})", re.IGNORECASE | re.VERBOSE)
_DOSE_BEFORE = re.compile(rf"(?<![\w./-])({_AMOUNT})\s(?:of\s)?$", re.IGNORECASE | re.VERBOSE)
_BARE_DOSE = re.compile(rf"\s({NUMBER}(?:/{NUMBER})?)(?=\s)")  # "Lasix 40 daily"
# One tablet goes without saying.
_COUNT = re.compile(
    r"""(?<![\w./-])(?:(?:[2-9]|[01]\.5|1/2|[12]\s?(?:-|to)\s?[2-4]|(?:one\ (?:to|or)\ )?two|three|half(?:\ a)?)
    \s(?:tab|cap|pill)|(?:\d|[12]-[2-4]|one|two)\s(?:puff|spray|drop)
    |(?<=tablets\ )(?:two|three|[23])(?=\ (?:by|po|p\.o)\b))\w*""",
    re.IGNORECASE | re.VERBOSE,
)
_BY_MOUTH = re.compile(r"(?i)\b(?:by mouth|p\.o\b\.?|i\.[vm]\b\.?)")
_AS_NEEDED = re.compile(r"(?i)\b(?:prn\b|p\.r\.n\b\.?|(?:as|when) (?:needed|required))")
_TIME_LEADS = frozenset(["at", "in"])


def directions(sentence: Sentence, name: Name) -> str:
    """As in "40 mg PO twice daily", or as much of that as the note gives."""
    first = _past_a_brand(sentence, name.last)
    last = _end_of_directions(sentence, first)
    before = _DOSE_BEFORE.search(
        sentence.text, max(0, sentence.spans[name.first].start - 30), sentence.spans[name.first].start
    )
    if first >= last:
        return before[1] if before else ""
    text, start, end = sentence.text, sentence.spans[first - 1].end, sentence.spans[last - 1].end
    frequency = _frequency(sentence, first, last)
    doses = list(_DOSE.finditer(text, start, end))
    if doses:  # in "from 20 mg to 40 mg", the dose is the new one
        dose = next((found for found in doses[1:2] if found["new"]), doses[0])["dose"]
        dose = dose.rpartition(" to ")[2] if "from" in sentence.words[first:last] else dose
    else:
        bare = before or (
            frequency and not sentence.times_within(first, first + 1) and _BARE_DOSE.match(text, start, end)
        )
        dose = bare[1] if bare else ""
    count, needed = (pattern.search(text, start, end) for pattern in (_COUNT, _AS_NEEDED))
    if count and count.start() == start + 1 and not doses:
        dose = ""
    parts = [dose, count and count[0], _route(sentence, first, last), frequency, needed and needed[0]]
    return " ".join(" ".join(part for part in parts if part).split())


def _past_a_brand(sentence: Sentence, at: int) -> int:
    """The directions after "amlodipine (Norvasc)" are those of both names."""
    if sentence.word(at) == ")":
        return at + 1
    inside = sentence.words[at + 1 : at + 8]
    if (
        sentence.word(at) == "("
        and ")" in inside
        and not any(map(str.isdigit, inside[: inside.index(")")][:1]))
    ):
        return at + inside.index(")") + 2
    return at


def _end_of_directions(sentence: Sentence, first: int) -> int:
    last = min(first + _FURTHEST, len(sentence.words))
    timed = {at for time in sentence.times_within(first, last) for at in range(time.first, time.last)}
    for index in sentence.events_within(first, last):
        event = sentence.events[index]
        is_a_unit = (
            sentence.word(event.first - 1)[:1].isdigit()
            and event.last - event.first == 1
            and len(sentence.words[event.first]) <= 3
        )
        if (
            not is_a_unit
            and event.first not in timed
            and sentence.words[event.first] not in cue_words("routes")
        ):
            last = event.first
            if event.kind is EventKind.MEDICATION:  # what stands just before it is its own
                commas = [at for at in range(first, last) if sentence.words[at] == ","]
                last = commas[-1] if commas else last
            break
    ends = (
        at
        for at in range(first, last)
        if sentence.words[at] in cue_words("after_directions") and at not in timed
    )
    return next(ends, last)


def _route(sentence: Sentence, first: int, last: int) -> str:
    if found := _BY_MOUTH.search(sentence.text, sentence.spans[first].start, sentence.spans[last - 1].end):
        return found[0]
    routes = (at for at in range(last - 1, first - 1, -1) if sentence.words[at] in cue_words("routes"))
    return next((sentence.quote(at, at + 1) for at in routes), "")


def _frequency(sentence: Sentence, first: int, last: int) -> str:
    for time in sentence.times_within(first, last):
        if time.mention.type is TimeType.SET:
            return sentence.quote(time.first - (sentence.word(time.first - 1) in _TIME_LEADS), time.last)
    return ""
