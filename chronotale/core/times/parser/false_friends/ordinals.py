"""Ordinals that rank something, as in "the 7th rib", against days of the month, as in "on the 7th"."""

import re

from chronotale.core.times.parser.context import Context, is_noun, words, words_in
from chronotale.core.times.parser.false_friends.base import false_friend
from chronotale.core.times.scate.periods import CalendarField, Node, Part
from chronotale.core.times.scate.trees import walk

_ORDINAL = (
    r"(?:\d+(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?"
    r"(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)th))"
)
_MORE_ORDINALS = re.compile(rf"(?:\s*(?:,|,?\s*(?:and|or|&)|to|through|-|/)\s*(?:the\s+)?{_ORDINAL}\b)*")
_RANKED = re.compile(rf"\b{_ORDINAL}[ -]([a-z]+)")
# Few things that are counted reach it, so "after the 2nd" is a rank and "after the 12th" a day.
_HIGH_RANK = 10


def _lone_day(tree: Node) -> Part | None:
    """The day of the month in a phrase that names no month."""
    parts = {node.field: node for node in walk(tree) if isinstance(node, Part)}
    return None if CalendarField.MONTH in parts else parts.get(CalendarField.DAY)


def _past_the_ordinals(context: Context) -> list[str]:
    """The words after "the 4th and 5th", for the first of them."""
    return words_in(_MORE_ORDINALS.sub("", context.right.lower(), count=1))


@false_friend(rf"(?:.* )?{_ORDINAL}")
def ranks_a_noun(context: Context, tree: Node) -> bool:
    """As in "the 4th and 5th metatarsals", "3rd-degree" and "the 3rd of four doses"."""
    if not _lone_day(tree) or context.said.startswith(tuple(words("Weekday"))):
        return False
    first, second, *_ = *_past_the_ordinals(context), "", ""
    if first == "of" or (first == "-" and not context.right.startswith(" ")):
        return True
    # In "On the 2nd CT showed a bleed", the verb needs the noun for its subject.
    is_subject = len(context.before) == 1 and (second in words("Did") or second.endswith("ed"))
    return is_noun(first) and not is_subject


@false_friend(rf"(?:the )?{_ORDINAL}")
def noun_left_out(context: Context, tree: Node) -> bool:
    """As in "it failed on the first pass and went in on the second". A day needs a word that leads to it."""
    if not (day := _lone_day(tree)):
        return False
    digits = context.text[-3].isdigit()
    happened = context.follows("on") and "".join(context.before[1:2]).endswith("ed")
    if digits and (happened or context.follows("since until till")):
        return False
    if any(map(is_noun, _RANKED.findall(context.left.lower()))) and day.value < _HIGH_RANK:
        return True
    if context.follows("OnDay") or (context.follows("for") and context.follows("Booked", 3)):
        return False
    in_a_range = context.precedes("to until till through and") and context.follows("from between")
    likely = day.value >= _HIGH_RANK or (in_a_range and digits)
    return not (likely and context.follows("Dating around")) or context.follows("Ranked", 8)


@false_friend(rf"the {_ORDINAL} (?:morning|afternoon|evening|night)")
def ranks_a_day_part(context: Context, tree: Node) -> bool:
    """As in "the first morning urine"."""
    return bool((day := _lone_day(tree)) and day.value < _HIGH_RANK)
