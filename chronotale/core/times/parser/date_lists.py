"""A date vouches for the others in its list: the 3/4 of "on 2/18, 3/4 and 3/18" is no fraction."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable

from chronotale.core.mentions import Span
from chronotale.core.text.sections import Segmentation
from chronotale.core.times.parser.chart_parser import Match
from chronotale.core.times.parser.context import Context
from chronotale.core.times.scate.periods import CalendarField, Node, Part, TimeList
from chronotale.core.times.scate.trees import walk

LIST_GAP = re.compile(
    r"\s*(?:,|,?\s*(?:and|or|&)|(?P<range>to|through|thru|until|till|[-–]+>?|→))\s*(?:on\s+)?"
)
_OF_A_DATE = {CalendarField.MONTH, CalendarField.DAY}


def with_listed_dates(
    found: list[Match], doubted: Iterable[Match], segmentation: Segmentation
) -> list[Match]:
    """The phrases of a sentence in reading order, with each doubted date that is listed beside its like."""
    found = sorted(found, key=lambda match: match.start)
    dates = [match for match in doubted if isinstance(match.value, Part) and match.value.field in _OF_A_DATE]
    forwards = sorted(dates, key=lambda match: (match.start, -match.end))
    backwards = sorted(dates, key=lambda match: (-match.end, match.start))
    for date in (*forwards, *backwards):
        at = bisect_left(found, date.start, key=lambda match: match.start)
        beside = found[max(0, at - 1) : at + 1]
        if any(other.start < date.end and date.start < other.end for other in beside):
            continue
        context = Context(segmentation, Span(date.start, date.end))
        if any(_vouches(other, date, context) for other in beside):
            insort(found, date, key=lambda match: match.start)
    return found


def _vouches(other: Match, date: Match, context: Context) -> bool:
    text = context.segmentation.text
    if not (_fields(date.value) <= _fields(other.value) and _is_written_as_a_date(date, other, text)):
        return False
    if LIST_GAP.fullmatch(text, min(other.end, date.end), max(other.start, date.start)):
        return not _counts_something(context)
    # A run of results, as in "2.1 (6/8), 1.4 (6/10)"
    same_month = "/" in context.text and text.startswith(context.text.partition("/")[0] + "/", other.start)
    return same_month and context.follows("( ;") and not context.near("Score Counted", 12, 2)


def _is_written_as_a_date(date: Match, other: Match, text: str) -> bool:
    if "/" in text[date.start : date.end]:
        return "/" in text[other.start : other.end]
    if date.value.field is CalendarField.DAY:
        return text[date.end - 3].isdigit()  # not "on the 4th, the second was worse"
    return text[date.start].isupper()


def _fields(tree: Node) -> set[CalendarField]:
    tree = tree.members[0][1] if isinstance(tree, TimeList) else tree
    return {node.field for node in walk(tree) if isinstance(node, Part)}


def _counts_something(context: Context) -> bool:
    scored = context.labelled("Score Code") or context.follows("Acuity", 12)
    return scored or context.precedes_noun or context.precedes("Measure Counted")
