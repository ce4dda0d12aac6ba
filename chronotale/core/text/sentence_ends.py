"""Where a note's sentences end. A line's end is one too, unless the margin put it there."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from chronotale.core.mentions import Span

_STOP = re.compile(r"""(?P<stop>[.!?]["'”’)\]]{0,3}+)(?=\s)|\r\n?|\n""")
_NEXT = re.compile(r"\s{0,80}+(\S?)")
_NEVER_LAST = re.compile(
    r"(?:\b(?:Dr|Drs|Mr|Mrs|Ms|Prof|St|vs|e\.g|i\.e|approx|Fig|fig|cf|Gen|Sen|Rep|Gov|Lt|Col|DR|MR|MRS)"
    r"|\b(?:on|with|of) (?:p\.o|i\.v)|(?<![\w.°/+-])[A-Z]|(?:^|[\r\n:]|\.\s)[ \t]*\d\d?)$"
)
_LETTERED = re.compile(  # ends in a letter or in minutes, and is neither an initial nor a list's number
    r"(?:\b(?i:vitamin|hepatitis|hep|influenza|type|group|class|grade|stage|factor|troponin) [A-Z]|\d:\d\d)$"
)
_AN_INITIAL_THEN_A_SUBJECT = re.compile(
    r"(?: [A-Z]|\.[ov])\.\s+(?:He|She|They|We|It|The|There|This|His|Her|Patient)\b"
)
_QUERY = re.compile(r"(?:^|[\r\n:,;-])[ \t]*\?*$")  # the mark goes with what follows: "? appendicitis"
_ABBREVIATION = re.compile(
    r"(?:\b[a-z]|\b(?:ext|no|neg|pos|pt|mg|tab|caps?|hrs?|min|wks?|mos?|yrs?|etc|al|inc|corp|co"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thur?s?|fri|sat|sun))$",
    re.IGNORECASE,
)
_NEW_ITEM = re.compile(
    r"[ \t\xa0]{0,80}+(?:[\r\n]|[-*•#>|☐☑☒□■✓✔]|\[[ xX]?\]|\(?\d\d?[.)]\s"
    r"|[A-Z][\w/&'-]{0,24}+(?: [\w/&'-]{1,24}+){0,4}:(?!\d))"
)
_A_DRUG_AND_DOSE = re.compile(r"[a-z][A-Za-z-]{5,30} [\d.,]{1,7} ?(?:mg|mcg|units?)\b")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:a|an|the|of|on|in|at|to|for|by|with|and|or|from|since|until|was|were|is|are|has|had))[ \t]*$"
)
# A time goes on past the dot in "7 p.m. Monday", and past the line's end in "March" with "5" below it.
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\b"
_CLOCK_THEN_DAY = re.compile(rf"[ap]\.m\.\s(?:[ECMP][SD]T\b|GMT\b|[A-Z][a-z]+day\b|{_MONTH}\.? \d)")
_WANTS_A_NUMBER = re.compile(rf"\b(?:{_MONTH}|POD|HD|DOL|(?:hospital|operative) day)[ \t]*$")
_WRAPPED_WIDTH = 58  # a shorter line was ended by its writer, not by the margin
_WIDEST_MARGIN = 140  # a note with a longer line was not wrapped at all
_COLUMNS = re.compile(r"\S(?:\t| \| |   )[ \t]*+\S")


def sentence_ends(text: str, lists: Sequence[Span]) -> Iterator[int]:
    """`lists` are the stretches, in order, in which a short line is an item whatever its case."""
    line_start = 0
    is_wrapped = max(map(len, text.splitlines()), default=0) <= _WIDEST_MARGIN
    for match in _STOP.finditer(text):
        at, end = match.span()
        following = _NEXT.match(text, end)
        first = following[1] if following else ""
        near = max(0, at - 16)
        if not match["stop"]:
            line, line_start = Span(line_start, at), end
            short = at - line.start < _WRAPPED_WIDTH
            if first.islower():
                is_an_item = _is_within(lists, at) and (short or bool(_A_DRUG_AND_DOSE.match(text, end)))
                is_set_apart = not is_wrapped or text.startswith(("  ", "\t"), end)
                ended = is_an_item or (short and is_set_apart) or text[at - 1] == ":"
            else:
                ended = short or not is_wrapped or text[at - 1] == "."
            unfinished = _UNFINISHED.search(text, near, at) or (
                first.isdigit() and _WANTS_A_NUMBER.search(text, near, at)
            )
            if _NEW_ITEM.match(text, end) or (not unfinished and (ended or _COLUMNS.search(text, *line))):
                yield at
        elif match["stop"] == "?" and _QUERY.search(text, near, at):
            continue
        elif _NEVER_LAST.search(text, near, at) and not _LETTERED.search(text, near, at):
            if _AN_INITIAL_THEN_A_SUBJECT.match(text, max(0, at - 2)):
                yield end
        elif _ABBREVIATION.search(text, near, at):
            if first.isupper() and not _CLOCK_THEN_DAY.match(text, max(0, at - 3)):
                yield end
        else:
            yield end


def _is_within(stretches: Sequence[Span], offset: int) -> bool:
    index = bisect_right(stretches, offset, key=lambda stretch: stretch.start)
    return index > 0 and offset < stretches[index - 1].end
