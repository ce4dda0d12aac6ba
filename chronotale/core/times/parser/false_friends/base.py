"""The registry of checks. Each is for one shape of phrase, and a phrase is dropped if a check holds."""

import re
from collections.abc import Callable
from functools import lru_cache

from chronotale.core.times.parser.context import Context
from chronotale.core.times.scate.periods import Length, Node

Check = Callable[[Context, Node], bool]

_CHECKS: list[tuple[re.Pattern[str], Check]] = []
_HEDGE = re.compile(
    r"^(?:(?:about|around|approx\w*\.?|roughly|nearly|almost|circa|more than|up to) |[~<>] ?)"
)


def false_friend(*shapes: str) -> Callable[[Check], Check]:
    """A shape is a regular expression for the whole phrase, in lower case and without its hedge."""

    def register(check: Check) -> Check:
        _CHECKS.append((re.compile("|".join(shapes)), check))
        return check

    return register


def is_false_friend(context: Context, tree: Node) -> bool:
    return _inside_a_word(context, tree) or any(check(context, tree) for check in _checks_for(context.said))


@lru_cache(maxsize=4096)
def _checks_for(said: str) -> list[Check]:
    shape = _HEDGE.sub("", said)
    return [check for pattern, check in _CHECKS if pattern.fullmatch(shape)]


def _inside_a_word(context: Context, tree: Node) -> bool:
    """As in B12 and 5mg. An x may join a frequency to a length, as in q8hx10d."""
    text, (start, end) = context.segmentation.text, context.span
    lead, trail = text[start - 1 : start], text[end : end + 1]
    if lead.isalnum() and text[start].isalnum():
        return not (isinstance(tree, Length) and lead in "xX")
    return text[end - 1].isalnum() and trail.isalnum() and trail not in "xX"
