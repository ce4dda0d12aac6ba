"""What context adds to a tree: a tense, an anchor, and whether a length locates a time or measures one."""

import re
from dataclasses import replace
from itertools import takewhile

from chronotale.core.mentions import Span
from chronotale.core.text.sections import SectionKind
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.tense import tense_of, tense_of_date
from chronotale.core.times.scate.operators import (
    NOW,
    UNSAID,
    After,
    Age,
    Anchor,
    Last,
    Nearest,
    Next,
    Nth,
    NthFromEnd,
    Origin,
    Shift,
    Step,
    Tense,
    This,
    TwoDigitYear,
)
from chronotale.core.times.scate.periods import (
    CalendarInterval,
    Frequency,
    Length,
    Node,
    Number,
    Part,
    Period,
    Word,
)
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import grain_of, mapped, origin_of

_SIGNED_DAY = re.compile(r"\b(?:day|d) ?\+ ?\d|\bday -\d", re.IGNORECASE)
_PARITY = re.compile(r"\bG\d+ ?P\d+\W+(?:at|@) $")
_YEARS_AHEAD = {Tense.PAST: 1, Tense.UNKNOWN: 5, Tense.FUTURE: 20}


def disambiguate(tree: Node, context: Context, *, dated: bool = False) -> tuple[Node, bool]:
    """The tree as its context has it, and whether DATE against DURATION was ambiguous.

    `dated` says that the sentence has already named a point in time.
    """
    if isinstance(tree, Frequency):
        return tree, False
    tense = tense_of(context)
    tree = Nearest(tree.span, tree) if isinstance(tree, Part) else tree
    tree = _anchored(mapped(tree, lambda node: _tensed(node, tense, context)), tense, context)
    match tree:
        case Age():
            return tree, False
        case Length():
            return _length(tree, tense, context)
        case This(of=CalendarInterval(unit=Unit.YEAR) as year) if _is_told_by_its_end(context):
            return Period(year.span, year.unit, modifier=year.modifier), False
        case Shift() if origin_of(tree) is Origin.EVENT and _measures_a_gap(context, dated):
            return as_stretch(tree), False
        case Shift() if origin_of(tree) is not Origin.LIFE and not context.text[-1].isdigit():
            certain = context.said.endswith("ago")
            return tree if certain or not _is_stretch(context) else as_stretch(tree), not certain
        case Step(of=CalendarInterval() as unit):
            return replace(tree, of=period_or_calendar(unit, context)), unit.unit > Unit.DAY
        case Step(of=Length()) | Nth(of=Length()):
            is_subject = not context.before and context.precedes("is are was were has have will")
            return tree, not (is_subject or isinstance(tree, NthFromEnd))
    return tree, False


def period_or_calendar(of: CalendarInterval, context: Context) -> Period | CalendarInterval:
    """A week of the calendar in "last week", and the seven days up to now in "over the last week"."""
    first, *rest = context.said.split()
    if not rest or first not in words("the past last next this") or of.unit is Unit.QUARTER:
        return of
    throughout = context.follows("Throughout") and (first == "the" or not context.follows("for"))
    within = context.follows("in") and first == "the"
    past = "past" in (first, *rest) and first != "this"
    return Period(of.span, of.unit) if throughout or within or past or of.unit < Unit.DAY else of


def _is_told_by_its_end(context: Context) -> bool:
    """ "The year ended June 30" is no year of the calendar."""
    return context.precedes("ended ending") and context.follows("for in during of")


def as_stretch(shift: Shift) -> Step:
    return (Next if shift.sign > 0 else Last)(shift.span, shift.interval, shift.of)


def cue(context: Context) -> Span:
    """The word before the phrase, which is SCATE's operator in "in six months"."""
    end = context.span.start - (len(context.left) - len(context.left.rstrip()))
    return Span(max(0, end - len(context.previous)), end)


def is_gestation(length: Length, context: Context) -> bool:
    pregnant = context.near("Pregnancy", 8, 4) or bool(_PARITY.search(context.left))
    return length.periods[0][1].of is Unit.WEEK and pregnant


def _tensed(node: Node, tense: Tense, context: Context) -> Node:
    match node:
        case Nearest():
            return replace(node, tense=tense_of_date(node.part, context))
        case TwoDigitYear():
            born = context.follows("dob born birth birthdate", 3) or "d.o.b" in context.left[-12:].lower()
            return replace(node, years_ahead=0 if born else _YEARS_AHEAD[tense])
        case Part(either_half=True) if node.value <= 6 and (
            tense is Tense.FUTURE or "tomorrow" in context.said
        ):
            said_when = "night" in context.said or "morning" in context.said
            return node if said_when else replace(node, half=Word(UNSAID, "PM"))  # clinics run by day
    return node


def _anchored(tree: Node, tense: Tense, context: Context) -> Node:
    """Choose the anchor where the words alone leave two."""
    in_the_course = tense is Tense.PAST and context.section.kind is SectionKind.HOSPITAL_COURSE
    if isinstance(tree, This) and context.said == "this time" and in_the_course:
        return This(tree.span, Anchor(UNSAID, Origin.NARRATIVE), Period(tree.span, None))
    if not (isinstance(tree, Shift | Step | Nth) and isinstance(tree.interval, Anchor)):
        return tree
    if context.said in ("day 0", "d0", "day zero") and _is_among_signed_days(context):
        return After(
            tree.span, Anchor(UNSAID, Origin.TRANSPLANT), Period(tree.span, Unit.DAY, Number(tree.span, 0))
        )
    origin = tree.interval.origin
    if context.said.endswith(("before", "after")):
        if _names_an_event(context):
            origin = Origin.EVENT
        else:
            origin = Origin.NEARBY if tree.sign < 0 else Origin.NARRATIVE
    elif isinstance(tree, Nth) and origin is Origin.START and context.precedes("of"):
        origin = Origin.EVENT
    elif isinstance(tree, Next) and "next" in context.said:
        daily = not isinstance(tree.of, Length) and grain_of(tree.of) in (Unit.DAY, Unit.HOUR)
        named_day = isinstance(tree.of, Part) and tree.of.cycle > Unit.DAY
        if (daily and not named_day) or context.said.startswith("the"):
            origin = Origin.NARRATIVE if tense is Tense.PAST or (daily and not named_day) else Origin.NOW
    return tree if origin is tree.interval.origin else replace(tree, interval=Anchor(UNSAID, origin))


def _is_among_signed_days(context: Context) -> bool:
    start, end = context.span
    return bool(_SIGNED_DAY.search(context.segmentation.text, max(0, start - 1000), end + 1000))


def _names_an_event(context: Context) -> bool:
    """True of "it began two days after he fell", but not of "Two days after he was well again"."""
    if context.precedes("he she they"):
        return bool(context.before[1:])
    return context.next.isalpha() and not context.precedes("Subject Preposition Conjunction that this was is")


def _length(length: Length, tense: Tense, context: Context) -> tuple[Node, bool]:
    if _is_rate(context):
        return Frequency(length.span, length), False
    if context.said == "one day" and context.follows("will would could may might"):
        return Next(length.span, NOW), False
    if _books_a_visit(length, tense, context):
        return After(cue(context), NOW, length), False
    if not length.counted:
        return length, not (
            context.precedes("of") or context.follows("within") or context.said.endswith("long")
        )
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
    return (
        context.follows("x")
        or (attributive and not context.follows("at after on by", 3))
        or (context.precedes("of") and context.follows("on of with"))
        or (context.precedes("to") and context.follows("has have had given", 2))
        or (context.follows("in") and _is_a_record(context))
        or (
            context.follows("hold plan take continue complete give", 3) and not context.follows("Preposition")
        )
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
    """As in "the highest in four years" and "her third fall in a month", but not "a third dose in a month"."""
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


def _measures_a_gap(context: Context, dated: bool) -> bool:
    """In "she came on Friday, two months after her fall", the day is given and the months are the gap."""
    afterthought = dated and context.follows(",") and not context.precedes(",", 40)
    return (afterthought and not context.said.startswith("the")) or context.follows("comes", 2)


def _is_stretch(context: Context) -> bool:
    """In "for two weeks before admission" the stretch is meant, and not its start."""
    if context.follows("the") or context.said.startswith("the"):
        lead = context.before[context.follows("the") :][:1]
        return not words("Throughout in").isdisjoint(lead)
    return context.follows("Throughout")
