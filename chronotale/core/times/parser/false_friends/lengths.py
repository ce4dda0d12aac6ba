"""Units of time in rates, lab values, present ages and other words."""

import re

from chronotale.core.times.parser.context import Context
from chronotale.core.times.parser.false_friends.base import false_friend
from chronotale.core.times.parser.tense import tense_of
from chronotale.core.times.scate.operators import Age, Origin, Shift, Tense
from chronotale.core.times.scate.periods import Frequency, Length, Node
from chronotale.core.times.scate.trees import origin_of

_A_CYCLE_DAY = re.compile(r"\bC\d+ ?D\d+(?:,| and| &|, and| ?D\d+)* $")
_AN_AGE = re.compile(r"[ -]*(?:olds?|older|younger|of age|young|(?:fe)?male|girl|boy|man|woman)\b")


@false_friend(r"(?:an?|one|another|per|every|each|half a) (?:\w+ )?(?:second|quarter)", "a minute")
@false_friend(r"(?:two|three)[ -]quarters", "quarters|seconds")
def not_a_unit(context: Context, tree: Node) -> bool:
    """As in "a second dose", "a minute amount" and "a quarter of the lung"."""
    if context.said in ("every quarter", "each quarter"):
        return context.precedes("of hour -")
    return not context.follows("Throughout in after") or context.precedes_noun or context.precedes("of -")


@false_friend(r".*\d ?-?(?:seconds?|secs?)\.?")
def lab_value_in_seconds(context: Context, tree: Node) -> bool:
    """As in "prothrombin time 14.3 seconds"."""
    return isinstance(tree, Length) and not (
        context.follows("Throughout after") or context.precedes("Lasting")
    )


@false_friend(
    r"(?:.* times ?)?(?:per |an? |/|every )(?:second|sec|minute|min|hour|hr)\.?", r"\d+/(?:min|hr?)"
)
def rate(context: Context, tree: Node) -> bool:
    """As in "18 breaths per minute" and "$18 an hour"."""
    counted = context.follows("Measure respirations") or context.follows("$", 2)
    return counted or (isinstance(tree, Frequency) and not context.said.startswith("every"))


@false_friend(r"\d+ ?-?(?:h|hr|hrs|hours?)\.?")
def collected_over(context: Context, tree: Node) -> bool:
    """As in "0.37 g/24 h" and "24-hour urine"."""
    return context.follows("/ per") or context.precedes("urine urinary")


@false_friend(r"[\d.-]+ ?-?[dhwym°]\.?")
def not_a_letter_unit(context: Context, tree: Node) -> bool:
    """As in "2D echo", "3 h/o", "5 w/ assist", "45 y male" and "walked 10 m"."""
    if re.match(r"/|\.?o\b|-?[A-Z]\b|-dimer|&", context.right):
        return True
    if context.follows("room bed floor ward unit figure fig table walked walks walk walking", 2):
        return True
    if context.follows("Throughout after in Visit") or context.precedes("course history hx"):
        return False
    return bool(re.fullmatch(r"[234]-?[dD]|.*[DHWYyMm°]\.?", context.text))


@false_friend(r"[\d.]+ ?hr\.?")
def heart_rate(context: Context, tree: Node) -> bool:
    """As in "T 98.6 HR 80"."""
    return context.text.endswith("HR") and (context.next[:1].isdigit() or context.precedes(":"))


@false_friend(
    r"(?:[dhwy]|nights?|mo|min|hr|days|weeks|months|wks?)\.? ?[-#:]? ?\d.*", r"(?:day|week|month) ?[-:] ?\d+"
)
def not_a_count_of_days(context: Context, tree: Node) -> bool:
    """As in "vitamin D-3" and "D5 half normal"."""
    if context.follows("vitamin vit"):
        return True
    if origin_of(tree) in (Origin.CYCLE, Origin.TRANSPLANT) or _A_CYCLE_DAY.search(context.left):
        return False
    if "/" in context.text or context.precedes("="):
        return context.precedes("ns saline")
    countable = context.said.startswith(("days", "weeks", "d ")) and ":" not in context.text
    return not (countable and context.follows("on from between at during by"))


@false_friend(r"(?:day|week|month) (?:[-+]? ?\d.*|[a-z]+)")
def schedule_then_number(context: Context, tree: Node) -> bool:
    """As in "twice a day 2 puffs"."""
    return context.follows("a per each every / one")


@false_friend(r".*(?:\bage[ds]?\b|old$|yo$|y/o$|of life$|\ds$|ties$).*", "when .*")
def present_age(context: Context, tree: Node) -> bool:
    """Who the patient is, as in "a 42-year-old", against when it happened, as in "at age 18"."""
    if not isinstance(tree, Age):
        return False
    if context.said.startswith(("when", "since")):
        return context.precedes("weeks months days pounds kg feet minutes hours")
    if context.said.startswith(("his", "her", "their")):
        return context.follows("Person is", 2)
    if context.follows("at since by from until till around before after about to between"):
        return context.follows("gestational", 2) or context.precedes("Person") or "-old" in context.said
    if context.follows("when", 4) or context.follows("died diagnosed dx onset"):
        return False
    if not context.said.startswith("age") or context.follows("Person Relative", 3):
        return True
    aside = context.follows("(") or (context.follows(",") and context.in_history)
    return not (aside or (context.said.startswith("aged") and tense_of(context) is Tense.PAST))


@false_friend(r".*(?:years?|yrs?|months?|mos?|weeks?|wks?|days?|y)\.?")
def part_of_an_age(context: Context, tree: Node) -> bool:
    """As in "62 years old", "age: 62 years" and "40 pack years"."""
    if not isinstance(tree, Length):
        return False
    aged = context.labelled("age aged ages") and not context.follows("gestational", 4)
    return aged or context.labelled("pack") or bool(_AN_AGE.match(context.right))


@false_friend(r"(?:minutes|hours|days|nights|weeks|months|years|decades|centuries|[a-z]{2,4}s)\.?")
def bare_plural(context: Context, tree: Node) -> bool:
    """A stretch in "for years" and "after weeks of pain", and none in "visiting hours"."""
    if context.said == "nights" and not context.follows("for"):
        return isinstance(tree, Length)
    if context.follows("the"):
        return isinstance(tree, Length) and not context.follows("over in through", 2)
    if context.precedes("of") and not context.precedes("age life operation service education school the", 2):
        return bool(context.before) and not (
            context.follows("Spent and despite") or context.previous.endswith("ed")
        )
    return isinstance(tree, Length) and not (
        context.follows("Spent") or context.before[:2] == ["of", "matter"]
    )


@false_friend(r"a while|some time|a (?:long|short) (?:time|while)")
def spend_some_time(context: Context, tree: Node) -> bool:
    return not context.follows("for in after")


@false_friend(r".* back")
def back_pain(context: Context, tree: Node) -> bool:
    """As in "3 days back pain"."""
    return context.precedes("pain ache -")


@false_friend(r".* (?:after|before|following|post|prior to)")
def stretch_then_preposition(context: Context, tree: Node) -> bool:
    """In "the last 2 months following an injury", the months belong to "last"."""
    return isinstance(tree, Shift) and context.follows("last past next first")


@false_friend(r".* an? (?:day|week|month|year)")
def count_then_offset(context: Context, tree: Node) -> bool:
    """As in "up from seven a year ago"."""
    return isinstance(tree, Frequency) and context.precedes("ago earlier later")


@false_friend(r"nights .*")
def nights_of_a_weekday(context: Context, tree: Node) -> bool:
    """As in "on Tuesday nights from March 30"."""
    return context.follows("Weekday")


@false_friend(r"(?:day|week|month) of .*")
def end_of_a_length(context: Context, tree: Node) -> bool:
    """In "within 1 week of discharge", the week belongs to the 1."""
    return context.previous.isdigit() or context.follows("a Amount")


@false_friend(r"\d\d? ?\+ ?\d")
def sum_not_gestation(context: Context, tree: Node) -> bool:
    """Weeks and days in "GA 28+3", and not in "Gleason 4+3"."""
    return not context.near("Pregnancy", 4, 2) or context.labelled("Score")


@false_friend(r"\d.* thereafter")
def end_of_a_schedule(context: Context, tree: Node) -> bool:
    """As in "then q. 6 h. thereafter"."""
    return context.labelled("q every")


@false_friend(r"last day", r"day \d+/\d+")
def end_of_a_course(context: Context, tree: Node) -> bool:
    """As in "last day 12/15", where the numbers are a date. Nobody calls yesterday "last day"."""
    return context.said == "last day" or context.follows("last final")
