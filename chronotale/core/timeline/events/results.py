"""A test's results, each with its value and unit: in prose, in a list, or along a row of a table."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from chronotale.core.mentions import Span
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.labels import Name
from chronotale.core.timeline.events.sentences import Sentence

NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*\.?\d+)"

_FURTHEST = 12  # words before a result
_UNIT = r"""%|°\s?[CF]?|degrees(?:\s(?:fahrenheit|celsius|[CF]\b))?|(?-i:[CF])\b|(?:mm|cm)\s?(?:Hg|H2O)
    |(?:(?:[x×*]\s?)?10\s?[\^*E]?\s?[369³⁶⁹]|10\^?12|[x×]\s?10\^?12|cells|copies|beats|breaths|mm|ml|(?-i:K|M)|)
     (?:\s?/\s?(?:[mdµμun]?l|mm3|mm³|cmm|hpf|h|hr|min|minute|1\.73\s?m[2²]?)(?![a-z]))+
    |(?:beats|breaths)\sper\sminute
    |(?:(?:mc|[mnpµμuk])?(?:g|mol|eq|i?u|osm)|units?|cm|mm|ml|fl|bpm|kpa|pounds|lbs?|sec(?:onds)?|ms)(?![a-z])
     (?:\s?/\s?(?:kg|m2|m²|g|mol|mmol|24\s?h|[mdµμu]?l|h|hr|min|day)(?![a-z]))*"""
_RESULT = re.compile(
    rf"""(?P<limit>(?:[<>≤≥]=?|(?:less|greater|more)\ than|below|above)\s?)?
    (?P<number>[-−]?{NUMBER})(?P<second>\s?/\s?{NUMBER}|[-–:]{NUMBER}|\+)?(?![\d/]\d|\.\d|-[a-z]{{2}})
    (?:\s?\(?(?-i:[HL]{{1,2}}|\*)\)?(?=\s+[a-z]+/))?(?:[\s|]*(?P<unit>{_UNIT}))?""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_WORDS = frozenset(
    ["normal", "negative", "positive", "abnormal", "unremarkable", "elevated", "low", "high"]
)
_CLAUSE_ENDS = frozenset(["", ".", ",", ";", ")", "and"])
_PARTS = frozenset([",", "and", "but", "to", "from", "then", "(", ">", "→", "|", "before"])
_FLAGS = frozenset(["h", "l", "*", "hh", "ll"])
_COLUMN = re.compile(r"\t|\||[ ][ ]")


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    first: int  # with `last`, the words that may say when it was found
    last: int
    value: float | None = None  # none for words, limits and pairs such as a blood pressure
    unit: str | None = None
    is_former: bool = False  # a later one follows it, as "7.4" follows in "fell from 9.1 to 7.4"


def results(sentence: Sentence, name: Name) -> list[Result]:
    """In the order in which they are written."""
    found: list[Result] = []
    at = name.last
    while result := _next_result(sentence, at, is_first=not found):
        found.append(result)
        at = result.last
    if not found:
        return _in_words(sentence, name.last)
    # Each result owns the words up to where the next one's phrase starts.
    starts = [name.last, *(_start_of_phrase(sentence, a.last, b.first) for a, b in pairwise(found))]
    ends = [*starts[1:], _start_of_phrase(sentence, at, min(at + _FURTHEST, len(sentence.words)))]
    if not any(result.is_former for result in found):
        found[:-1] = (replace(result, is_former=True) for result in found[:-1])
    unit = next((result.unit for result in found if result.unit), None)
    return [
        replace(
            result,
            text=result.text
            if result.unit or not unit
            else f"{result.text}{'' if unit == '%' else ' '}{unit}",
            first=first,
            last=last,
            unit=result.unit or unit,
        )
        for result, first, last in zip(found, starts, ends, strict=True)
    ]


def _next_result(sentence: Sentence, start: int, *, is_first: bool) -> Result | None:
    """The number that only a result's own kind of words part from `start`."""
    times = {time.first: time for time in sentence.times_within(start, start + 3 * _FURTHEST)}
    at, passed, is_timed = start, list[str](), False
    while at < len(sentence.words) and len(passed) <= _FURTHEST:
        word = sentence.words[at]
        if at in times:
            at, is_timed = times[at].last, True
        elif word == "(" and (end := _end_of_remark(sentence, at, is_first=is_first)):
            at = end
        elif match := _number_at(sentence, at):
            last = sentence.locate(Span(*match.span()))[1]
            if not match["unit"] and sentence.word(last) in cue_words("counted"):
                return None
            if is_first:
                is_its = {"and", "but"}.isdisjoint(passed) and (passed[:1] != [","] or bool(match["unit"]))
            else:
                in_a_row = _COLUMN.search(sentence.text, sentence.spans[start - 1].end, match.start())
                is_timed = is_timed or not {"admission", "discharge"}.isdisjoint(passed)
                is_its = is_timed or not cue_words("to_another_result").isdisjoint(passed)
                is_its = (
                    (is_its or bool(in_a_row))
                    and not (match["limit"] and in_a_row)
                    and not (match["second"] or "").startswith(("-", "–"))
                )
            return _result(match, at, last, is_former="from" in passed[-2:]) if is_its else None
        elif word in cue_words("to_a_result") or (word in _FLAGS and not is_first):
            passed.append(word)
            at += 1
        else:
            return None
    return None


def _number_at(sentence: Sentence, at: int) -> re.Match[str] | None:
    start = sentence.spans[at].start
    # The dash of "K-4.1" is no minus, nor is the tip of "->" a limit.
    if sentence.words[at] in ("-", "−", ">") and not sentence.text[start - 1].isspace():
        return None
    return _RESULT.match(sentence.text, start, sentence.spans[-1].end)


def _end_of_remark(sentence: Sentence, at: int, *, is_first: bool) -> int | None:
    """Past a short form, a flag or a normal range in brackets. Other brackets may hold a result."""
    inside = sentence.words[at + 1 : at + 2 * _FURTHEST]
    if ")" not in inside:
        return None
    inside = inside[: inside.index(")")]
    holds_one = (is_first and inside[:1] != [] and inside[0][0] in "0123456789<>") or "from" in inside[:2]
    return None if holds_one and "-" not in inside[:2] else at + len(inside) + 2


def _result(match: re.Match[str], first: int, last: int, *, is_former: bool) -> Result:
    is_plain = not (match["limit"] or match["second"])
    value = float(match["number"].replace(",", "").replace("−", "-")) if is_plain else None
    unit = " ".join(match["unit"].split()) if match["unit"] else None
    number = match.string[match.start() : match.end("second") if match["second"] else match.end("number")]
    joined = unit is None or match.start("unit") == match.start() + len(number)
    return Result(f"{number}{'' if joined else ' '}{unit or ''}", first, last, value, unit, is_former)


def _start_of_phrase(sentence: Sentence, first: int, last: int) -> int:
    timed = {at for time in sentence.times_within(first, last) for at in range(time.first, time.last)}
    is_dated = sentence.word(first) in ("(", "|") and first + 1 in timed  # "2.1 (3 March)"
    parts = (at for at in range(first + is_dated, last) if sentence.words[at] in _PARTS and at not in timed)
    return next(parts, last)


def _in_words(sentence: Sentence, start: int) -> list[Result]:
    at = start + (sentence.word(start) in ("was", "were", "is", "are", ":", "-"))
    if sentence.word(at) in _IN_WORDS and sentence.word(at + 1) in _CLAUSE_ENDS:
        return [Result(sentence.quote(at, at + 1), start, at + 1)]
    return []
