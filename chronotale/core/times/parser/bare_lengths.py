"""Whether a bare length measures a stretch, locates a time ("RTC 2 weeks") or is a rate ("a day")."""

import re
from itertools import takewhile

from chronotale.core.mentions import Span
from chronotale.core.text.sections import SectionKind
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.scate.operators import (
    NOW,
    UNSAID,
    After,
    Anchor,
    Next,
    Origin,
    Tense,
)
from chronotale.core.times.scate.periods import (
    Frequency,
    Length,
    Node,
)
from chronotale.core.times.scate.resolved_times import Unit

_PARITY = re.compile(r"\bG\d+ ?P\d+\W+(?:at|@) $")


def read_length(length: Length, tense: Tense, context: Context) -> tuple[Node, bool]:
    """The tree for a length in its context, and whether DATE against DURATION was ambiguous."""
    if _is_rate(context):
        return Frequency(length.span, length), False
    if context.said == "one day" and context.follows("will would could may might"):
        return Next(length.span, NOW), False
    if _books_a_visit(length, tense, context):
        return After(cue(context), NOW, length), False
    if not length.counted:
        return length, not (context.precedes("of") or context.follows("within") or _can_only_measure(context))
    if context.follows("in") and not context.precedes("of duration") and not _is_elapsed(tense, context):
        return After(cue(context), NOW, length), True
    if context.follows("after") and not context.precedes("of as"):
        return After(cue(context), Anchor(UNSAID, Origin.NARRATIVE), length), True
    if (context.follows("at by") or _names_a_visit(length, context)) and not is_gestation(length, context):
        return After(cue(context), Anchor(UNSAID, Origin.START), length), True
    return length, not _can_only_measure(context)


def _can_only_measure(context: Context) -> bool:
    """As in "x 7 days", "a ten-year plan" and "she has 14 days to appeal"."""
    attributive = "-" in context.text and context.text[-1] != "s" and context.precedes_noun
    ordered = context.follows("hold plan take continue complete give", 3) and not context.follows(
        "Preposition"
    )
    return (
        context.follows("x")
        or (attributive and not context.follows("at after on by", 3))
        or (context.precedes("of") and context.follows("on of with"))
        or (context.precedes("to") and context.follows("has have had given", 2))
        or (context.follows("in") and _is_a_record(context))
        or ordered
        or context.said.endswith("long")
        or (context.precedes("as") and context.follows("after"))
    )


def _is_rate(context: Context) -> bool:
    """True of "two packs a day", and not of "for a day"."""
    if not context.said.startswith(("a ", "an ")) or context.said.count(" ") > 1:
        return False
    return _follows_a_count(context) and not context.follows("Throughout Function than about")


def _follows_a_count(context: Context, skip: int = 0) -> bool:
    """Whether a number and what it counts come just before."""
    counted, *numbers = context.before[skip : skip + 4] or [""]
    return counted.isalpha() and any(word[0].isdigit() or word in words("Amount a") for word in numbers)


def _is_elapsed(tense: Tense, context: Context) -> bool:
    """A stretch in "resolved in two days" and "no seizure in a year", and a point in "return in two days"."""
    if context.follows("if", 10):
        return False
    if (
        context.near("Habit", 6, 2)
        or context.follows("Resolves", 4)
        or context.follows("max maximum exceed", 7)
    ):
        return True
    if tense is Tense.FUTURE or context.follows("Visit", 5):
        return False
    if _is_a_record(context):
        return True
    plural = context.before[1:] and context.before[1].endswith("s")
    return tense is Tense.PAST or context.follows("Never", 7) or bool(plural and _follows_a_count(context, 1))


def _is_a_record(context: Context) -> bool:
    """As in "the highest in years" and "her third fall in a month", but not "a third dose in a month"."""
    if context.follows("Superlative", 7) or context.before[1:3] == ["time", "any"]:
        return True
    return context.follows("second third fourth fifth", 5) and not context.follows("Given", 4)


def _names_a_visit(length: Length, context: Context) -> bool:
    """As in "the 3-month follow-up"."""
    visit = context.precedes("follow followup f/u visit checkup mark", 2)
    if context.follows("at", 4):
        return visit
    if context.follows("a") and context.precedes("visit") and length.unit <= Unit.DAY:
        return False  # "a two-day visit" lasts that long
    return visit and not context.said.endswith("s") and not context.follows("Throughout after in of", 3)


def _books_a_visit(length: Length, tense: Tense, context: Context) -> bool:
    """As in "RTC 2 weeks", "repeat CBC 1 wk" and "Follow-up: Dr. Roe, 2 weeks"."""
    if tense is Tense.PAST or not length.counted or context.precedes("of course history hx"):
        return False
    if context.follows("if median mean average", 4):
        return False
    if context.follows("x") and context.follows("Visit", 2):
        return True
    if context.labelled("Visit") or (context.labelled("up") and context.follows("follow", 4)):
        return not context.follows("of")
    if not context.before or context.follows(", : -"):
        return context.section.kind is SectionKind.FOLLOW_UP
    if context.follows("Preposition Determiner") or (context.precedes_noun and not context.precedes("prn")):
        return False
    return length.unit >= Unit.DAY and _ends_an_order(context)


def _ends_an_order(context: Context) -> bool:
    """Whether a short clause that opens with "f/u" or "repeat" leads up to the phrase."""
    clause = list(takewhile(lambda word: word not in words("and then , ; : ("), context.before))
    plain = len(clause) <= 8 and words("Throughout of if has have is are").isdisjoint(clause)
    return plain and not words("Visit Again").isdisjoint(clause[-2:])


def cue(context: Context) -> Span:
    """The word before the phrase, which is SCATE's operator in "in six months"."""
    end = context.span.start - (len(context.left) - len(context.left.rstrip()))
    return Span(max(0, end - len(context.previous)), end)


def is_gestation(length: Length, context: Context) -> bool:
    pregnant = context.near("Pregnancy", 8, 4) or bool(_PARITY.search(context.left))
    return length.periods[0][1].of is Unit.WEEK and pregnant
