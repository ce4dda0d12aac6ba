"""What context adds to a tree: a tense, an anchor, and whether a length locates a time or measures one."""

import re
from dataclasses import replace

from chronotale.core.text.sections import SectionKind
from chronotale.core.times.parser.bare_lengths import read_length
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.tense import tense_of, tense_of_date
from chronotale.core.times.scate.operators import (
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
            return read_length(tree, tense, context)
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
