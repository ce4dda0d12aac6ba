"""Numbers that are doses, codes, scores and pressures."""

import re

from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.false_friends.base import false_friend
from chronotale.core.times.parser.tense import tense_of
from chronotale.core.times.scate.operators import Tense, TwoDigitYear, Year
from chronotale.core.times.scate.periods import Frequency, Length, Node, Part, TimeList

_TIED_ON_THE_LEFT = re.compile(r"(?:[^\W_][-/]|\d\) ?|\d{3} )$")
_TIED_ON_THE_RIGHT = re.compile(r"[-/]\d|-[A-Z]| \d{4}\b")
_AFTER_A_CLOCK = re.compile(r"\b(?:0\d{3}|\d\d?:\d\d|1[0-8][03]0) ?(?:to|until|and|,) $")
_IN_A_LIST_OF_MONTHS = re.compile(r"\b(?:in|during)\s+(?:\d\d?/\d\d(?:,? and|,)\s+)*$", re.IGNORECASE)
_OPENS_A_RANGE = re.compile(r" ?(?:-+>?|→) ?(?:\d\d?/(?P<day>\d\d?)\b|present|current|\))")
_EQUALS_A_DAY = re.compile(r"(?i)(?:d|day) ?\d+ ?= ?$")
_SCALES = (2, 3, 4, 5, 6, 10)


def _numbers(context: Context) -> list[str]:
    return re.findall(r"\d+", context.text)


@false_friend(r".*\d")
def measure(context: Context, tree: Node) -> bool:
    """As in "May 5 mg", "2000 units" and "$1999"."""
    following = context.after[1] if context.precedes("- /") and context.after[1:] else context.next
    unit = following.partition("/")[0]
    if isinstance(tree, Frequency) or len(_numbers(context)) > 2 or ":" in context.text:
        return unit in words("mg mcg % mmhg")
    amount = context.text.isdigit() or context.text in ("1/2", "1/4", "3/4")
    signed = context.follows("$ £ € = < > ±") and not _EQUALS_A_DAY.search(context.left[-12:])
    return signed or unit in words("Measure MaybeMeasure" if amount else "Measure")


@false_friend(r"[\d/.-]+")
def code(context: Context, tree: Node) -> bool:
    """As in "room 2014", "S19-2004", "(555) 123-2010" and "1998 Maple Street"."""
    if len(_numbers(context)) == 3:
        return context.labelled("Code")
    tied = _TIED_ON_THE_LEFT.search(context.left[-4:]) or _TIED_ON_THE_RIGHT.match(context.right)
    if tied and not context.follows("pre post mid", 2):
        return True
    return context.labelled("Code MaybeCode") or (context.text.isdigit() and context.precedes("Street", 2))


@false_friend(r"\d\d?/\d\d?")
def cell_count(context: Context, tree: Node) -> bool:
    """As in the karyotype "46,XY[16/20]"."""
    return context.left.endswith("[") and context.right.startswith("]")


@false_friend(r"\d{8}")
def record_number(context: Context, tree: Node) -> bool:
    """20240305 is a date after "on", or on a line of its own."""
    return bool(context.before) and not (context.follows("Dating") or context.labelled("date dob"))


@false_friend(r"\d{4}")
def year_or_clock(context: Context, tree: Node) -> bool:
    """The same digits are a clock time in "at 1930", a year in "in 1930", and neither in "platelets 1930"."""
    if context.labelled("Lab") or context.precedes("Measure"):
        return True
    if isinstance(tree, Year):
        usual = 1900 <= tree.value <= 2060 or (tree.value > 2100 and _is_shifted(context))
        return context.follows("at @") or not (usual or context.follows("in since"))
    if context.follows("at @") or _AFTER_A_CLOCK.search(context.left[-16:]):
        return False
    padded, round_ = context.text[-4] == "0", context.text.endswith(("00", "15", "30", "45"))
    if padded:
        cued = context.follows("Dating") or context.labelled("Timed")
        return bool(context.before) and not cued and context.text.isdigit()
    cued = context.follows("until by since") or not context.text.isdigit() or context.precedes(":")
    return not (cued and round_ and not "1900" <= context.text[-4:] <= "2030" and not context.precedes_noun)


def _is_shifted(context: Context) -> bool:
    """Whether the note has MIMIC's masks, and so its years in the 2100s."""
    around = context.segmentation.text[max(0, context.span.start - 2000) : context.span.end + 2000]
    return "___" in around or "[**" in around


@false_friend(r"\d{4} ?(?:hours|hrs|hr|h)")
def clock_not_hours(context: Context, tree: Node) -> bool:
    """As in "at 1400 hours"."""
    return isinstance(tree, Length) and (context.text[0] == "0" or not context.follows("for over of"))


@false_friend(r"\d\d?:\d\d")
def ratio(context: Context, tree: Node) -> bool:
    """As in "ANA 1:40"."""
    return context.near("Titre", 5, 2) and context.text.lstrip("<> ").startswith("1:")


@false_friend(r".*clock")
def position_on_a_dial(context: Context, tree: Node) -> bool:
    """As in "a mass at 2 o'clock"."""
    return context.near("Site", 6, 4)


@false_friend(r"\d\d?[/.-]\d\d?[/.-]\d\d")
def three_scores(context: Context, tree: Node) -> bool:
    """As in "Apgars 8/9/10" and "section 5.3.24"."""
    if context.follows("OnDay from"):
        return False
    outline = "." in context.text and len(context.text) < 8 and not context.labelled("date dob")
    return outline or (context.labelled("Score") and not context.labelled("pain headache"))


@false_friend(r"\d\d?/\d\d?")
def score_or_date(context: Context, tree: Node) -> bool:
    """A score in "pain 7/10", a day in "on 7/10", a month in "in 7/10", and three days in "a 3/7 history"."""
    if _is_shorthand(context):
        return not isinstance(tree, Length) or context.text == "24/7"
    if isinstance(tree, Length) or _is_score(context):
        return True
    return _is_month(context) != isinstance(tree, TwoDigitYear) or (
        isinstance(tree, Part) and not _is_day(context)
    )


def _is_shorthand(context: Context) -> bool:
    """Whether 3/7, 6/52 or 2/12 stands where a length of time would."""
    if not re.search(r"(?<!\d)[1-9]\d?/(?:7|12|24|40|52)$", context.text) or context.near("Acuity", 12, 4):
        return False
    if context.precedes("history hx h/o course duration gestation time") or not context.text[0].isdigit():
        return True
    if context.follows("for"):
        return not context.follows("Booked", 4)
    if context.follows("in"):
        tense = tense_of(context)
        return tense is Tense.FUTURE or (tense is Tense.UNKNOWN and not context.text.endswith("/12"))
    if context.text.endswith(("/52", "/40")):
        return not context.follows("on since") and not context.near("Score", 2, 1)
    return context.follows("Throughout") or (context.precedes("of") and not context.follows("Dating"))


def _is_score(context: Context) -> bool:
    first, second = _numbers(context)
    if context.follows("OnDay") or "0" in (first[0], second[0]):
        return context.precedes("Score") and not context.precedes("pain bp headache")
    if context.labelled("Score") or context.precedes("Score"):
        return True
    if int(first) > int(second):
        return False
    if first == "6" and context.near("Acuity", 20, 6):
        return True
    return int(second) in (*_SCALES, 12, 15, 20, 30) and (
        context.near("Score", 8, 4) or context.precedes("Counted")
    )


def _is_month(context: Context) -> bool:
    """Whether the second number is a year."""
    first, second = _numbers(context)
    if len(second) < 2 or int(first) > 12:
        return False
    if _IN_A_LIST_OF_MONTHS.search(context.left):
        return True
    if 1 <= int(second) <= 31:
        return context.in_history and not context.follows("OnDay")
    return first[0] == "0" or context.follows("Dating (") or context.in_history or context.follows("s/p", 6)


def _is_day(context: Context) -> bool:
    """With no "on" and no leading zero, a pair that could be a fraction needs a word that takes a date."""
    first, second = _numbers(context)
    if context.follows("OnDay") or "0" in (first[0], second[0]):
        return True
    if (until := _OPENS_A_RANGE.match(context.right)) and until["day"] != second:
        return True
    if _EQUALS_A_DAY.search(context.left[-12:]):
        return True
    if context.follows("a in +") or context.text == "1/2":
        return False
    fraction = first == second or int(first) > 12 or (int(first) < int(second) and int(second) in _SCALES)
    return (
        not fraction
        or context.labelled("Dated")
        or context.follows("Dated")
        or context.previous.endswith("ed")
        or context.precedes(":")
    )


@false_friend(r"(?:the |this )?(?:last|past|next) \d\d?/\d\d?")
def shorthand_not_day(context: Context, tree: Node) -> bool:
    """As in "the past 2/7", which is two days."""
    return isinstance(getattr(tree, "of", None), Part)


@false_friend(r"\d\d?-\d\d?")
def range_of_numbers(context: Context, tree: Node) -> bool:
    """A date in "on 9-13" and "extubated 09-13", and none in "10-12 glasses"."""
    padded = context.text[0] == "0" and len(context.text) == 5
    return not (padded or context.follows("on dated")) or (
        context.precedes_noun and context.next.endswith("s")
    )


@false_friend(r"\d\d?/\d\d?-\d\d?/\d\d?")
def range_of_scores(context: Context, tree: Node) -> bool:
    """As in "4/10-6/10"."""
    _, first, _, second = _numbers(context)
    return first == second or context.near("Score", 2, 1)


@false_friend(r"\[\*\*\d\d?-\d\d?\*\*\]")
def masked_range(context: Context, tree: Node) -> bool:
    """MIMIC took "2-3 times" and "8/10 pain" for dates."""
    return context.precedes("Measure Score days weeks months years hours minutes") and not context.follows(
        "on"
    )


@false_friend(r".*(?:,|and|&|\bat) (?:[\d.]+|[a-z]+)")
def count_of_things(context: Context, tree: Node) -> bool:
    """As in "on January 4 and 6 sutures were removed" and "tomorrow at 2 sites"."""
    bare = isinstance(tree, TimeList) or re.search(r"\bat \d\d?$", context.said)
    return bool(bare) and context.precedes_noun and not re.search(r"\d{4}$", context.said)


@false_friend(r"\d\d?(?:,| and| &) .*")
def number_before_a_date(context: Context, tree: Node) -> bool:
    """As in "bed 5 and 9 February"."""
    return isinstance(tree, TimeList) and not (
        context.follows("Dating : (") or context.previous.endswith("ed")
    )


@false_friend(r"[a-z]+\.? \d\d?, \d\d?")
def number_after_a_date(context: Context, tree: Node) -> bool:
    """Two days in "March 1, 15 and April 5", and one in "on March 1, 15 of them left"."""
    return isinstance(tree, TimeList) and not context.precedes("and & ,")
